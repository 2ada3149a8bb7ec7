"""A command's side of sharing the servers: the first in starts the supervisor, and the last out waits for it."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ticketplan.domain.errors import OutageError
from ticketplan.embedded.locks import Lock

_SLOW_SECONDS = 10
_START_SECONDS = 300
_STOP_SECONDS = 90
_POLL_SECONDS = 0.005


@contextmanager
def use_servers(folder: Path, prefix: Path, say: Callable[[str], None]) -> Iterator[None]:
    supervisor = _Supervisor(folder, prefix)
    with Lock(folder, "door") as door, Lock(folder, "users") as users, Lock(folder, "running") as running:
        door.take()
        users.take(shared=True)
        door.release()
        try:
            _wait_until_ready(folder, supervisor, say)
            yield
        finally:
            door.take()
            users.release()
            # A lock that cannot even be shared is the supervisor's, which has seen everyone go.
            if users.could_take() or not users.could_take(shared=True):
                deadline = time.monotonic() + _STOP_SECONDS
                while not running.could_take() and time.monotonic() < deadline:
                    time.sleep(_POLL_SECONDS)
                supervisor.reap(patience=1)
            else:
                supervisor.reap(patience=0)
            door.release()


class _Supervisor:
    """The supervisor process, if it was this command that started it."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        self._folder = folder
        self._prefix = prefix
        self._log = folder / "keeper.log"
        self._process: subprocess.Popen[bytes] | None = None

    def start_if_nothing_runs(self) -> None:
        if self._process:
            if self._process.poll() is not None:
                reason = (self.said() or [f"their supervisor was stopped (status {self._process.returncode})"])[-1]
                raise OutageError(f"cannot start the embedded servers: {reason}")
            return
        with Lock(self._folder, "running") as running:
            if not running.try_take():
                return
            arguments = [str(self._folder), str(self._prefix), str(running.fd)]
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "ticketplan.embedded.server_supervisor", *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[running.fd],
                    start_new_session=True,
                )

    def said(self) -> list[str]:
        return self._log.read_text(errors="replace").splitlines() if self._process else []

    def reap(self, patience: float) -> None:
        if not self._process:
            return
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            threading.Thread(target=self._process.wait, daemon=True).start()


def _wait_until_ready(folder: Path, supervisor: _Supervisor, say: Callable[[str], None]) -> None:
    began = time.monotonic()
    told = False
    with Lock(folder, "ready") as ready:
        while ready.could_take(shared=True):
            supervisor.start_if_nothing_runs()
            waited = time.monotonic() - began
            if waited > _START_SECONDS:
                raise OutageError(
                    f"the embedded servers were not ready within {_START_SECONDS} s; see the logs in {folder}"
                )
            if waited > _SLOW_SECONDS and not told:
                say(f"Still waiting for Postgres and Redis; their logs are in {folder}")
                told = True
            time.sleep(_POLL_SECONDS)
    for line in supervisor.said():
        say(line)
