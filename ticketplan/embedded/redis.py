"""Runs the private Redis."""

import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from ticketplan.embedded.process import Server

SOCKET = "redis.sock"

_SETTINGS = {
    "port": 0,
    # Relative to its folder, whose whole path may be too long for a socket.
    "unixsocket": SOCKET,
    "unixsocketperm": 700,
    "appendonly": "yes",
    "aof-use-rdb-preamble": "no",  # A snapshot keeps a stream's deleted entries, and so erased text.
    "save": "",
    "maxmemory-policy": "noeviction",
    # Every start replays this file, so keep it short.
    "auto-aof-rewrite-min-size": "8mb",
    # It notices a signal only on a tick.
    "hz": 50,
    "hide-user-data-from-log": "yes",
}


class Redis(Server):
    name = "Redis"
    stop_signal = signal.SIGTERM
    # It may refuse SIGTERM, and what it has confirmed is already written.
    orphan_signal = signal.SIGKILL

    def launch(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        options = [part for name, value in (_SETTINGS | self.settings).items() for part in (f"--{name}", str(value))]
        self.process = self._spawn("redis-server", *options, cwd=self.folder)

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(1)
            try:
                connection.connect(str(self.folder / SOCKET))
                connection.sendall(b"PING\r\n")
                return connection.recv(64).startswith(b"+PONG")
            except OSError:
                return False

    def repair(self) -> str | None:
        journal = self.folder / "appendonlydir"
        if not journal.exists() or self._check_journal():
            return None
        if self._check_journal("--fix"):
            return "Redis's journal had a damaged end, which was cut off."
        # Accepted work is in Postgres, which sends it again.
        aside = Path(tempfile.mkdtemp(prefix="damaged-", dir=self.folder))
        journal.rename(aside / journal.name)
        return f"Redis's journal was damaged and is kept in {aside.absolute()}. Accepted events are safe in Postgres."

    def _check_journal(self, *options: str) -> bool:
        manifest = "appendonlydir/appendonly.aof.manifest"
        # Its report quotes the journal, so it stays out of the log.
        command = [str(self.bin / "redis-check-aof"), *options, manifest]
        return subprocess.run(command, input=b"y\n", cwd=self.folder, capture_output=True).returncode == 0
