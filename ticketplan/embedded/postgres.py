"""Creates and runs the private Postgres."""

import os
import shutil
import signal
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ticketplan.embedded.account import USER, account, hand_over
from ticketplan.embedded.process import Server, StartFailed

ROLE = DATABASE = "ticketplan"
PORT = 5432  # only names the socket
SOCKET = f"data/.s.PGSQL.{PORT}"

_TIME_IN_CONTROL_FILE = 24  # ControlFileData.time, in Postgres's src/include/catalog/pg_control.h
_SECONDS_TO_WRITE = 3

_SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    # Relative to the data folder, whose whole path may be too long for a socket.
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "max_connections": 200,
    "shared_buffers": "128MB",
    "max_wal_size": "512MB",
    "wal_recycle": "off",  # A recycled file of the log would keep erased text.
    "io_method": "sync",
    "jit": "off",
    "timezone": "UTC",
    # A failed statement and its details can hold a customer's text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class Postgres(Server):
    name = "Postgres"
    stop_signal = orphan_signal = signal.SIGINT  # its "fast" shutdown, which waits for no client

    def launch(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        # In this order, since a change of owner looks like a copy.
        settings = _SETTINGS | {"ticketplan.copy": self._name_of_copy()} | self.settings
        hand_over(self.folder)
        data = self.folder / "data"
        if not data.exists():
            self._create()
        # After a power cut, the process id in these may be someone else's.
        for stale in (data / "postmaster.pid", *data.glob(".s.PGSQL.*")):
            stale.unlink(missing_ok=True)
        options = [f"--{name}={value}" for name, value in settings.items()]
        with self._reachable() as (folder, how):
            self.process = self._spawn("postgres", "-D", f"{folder}/data", *options, **how)

    def is_ready(self) -> bool:
        try:
            # The line that pg_ctl waits for.
            return (self.folder / "data" / "postmaster.pid").read_bytes().splitlines()[7].strip() == b"ready"
        except (FileNotFoundError, IndexError):
            return False

    def _name_of_copy(self) -> str:
        """Empty at first. It changes whenever anything but Postgres has put the files here, as in a restore."""
        control, name = self.folder / "data" / "global" / "pg_control", self.log.with_suffix(".copy")
        with suppress(FileNotFoundError, struct.error):
            # The file holds the time at which Postgres wrote it. A copy has a later ctime, whatever else it keeps.
            [written], found = struct.unpack_from("=q", control.read_bytes(), _TIME_IN_CONTROL_FILE), control.stat()
            if found.st_ctime > written + (_SECONDS_TO_WRITE if found.st_ctime_ns == found.st_mtime_ns else 0):
                with name.open("w") as file:
                    print(found.st_ctime_ns, file=file, flush=True)
                    os.fsync(file.fileno())
        return name.read_text().strip() if name.exists() else ""

    def _create(self) -> None:
        """Made under another name first, so that a half-made data folder is never taken for a whole one."""
        new = self.folder / "new"
        shutil.rmtree(new, ignore_errors=True)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run("initdb", f"--username={ROLE}", "--auth=trust", "--no-sync", "--no-instructions", *locale)
        self._run("postgres", "--single", "-F", "--exit_on_error=on", "postgres", sql=f"CREATE DATABASE {DATABASE}\n")
        self._run("initdb", "--sync-only")
        new.rename(self.folder / "data")
        fd = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)

    def _run(self, program: str, mode: str, *arguments: str, sql: str = "") -> None:
        with self._reachable() as (folder, how):
            process = self._spawn(program, mode, "-D", f"{folder}/new", *arguments, stdin=subprocess.PIPE, **how)
        process.communicate(sql.encode())
        if process.returncode:
            raise self.failure()

    @contextmanager
    def _reachable(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """A path to the folder that works for Postgres's account, and how to start a process that uses it."""
        if sys.platform != "linux":
            yield self.folder.absolute(), {"cwd": "/", **account()}
            return
        # Through an open folder it need not pass the parents, which may be closed to it, as /root is.
        fd = os.open(self.folder, os.O_RDONLY)
        try:
            yield Path(f"/proc/self/fd/{fd}"), {"cwd": "/", "pass_fds": [fd], **account()}
        except PermissionError:
            who = f"the user {USER}, as whom Postgres runs," if account() else "you"
            raise StartFailed(
                f"{who} cannot run the programs in {self.bin}; set TICKETPLAN_CACHE_DIR to a folder that all may read"
            ) from None
        finally:
            os.close(fd)
