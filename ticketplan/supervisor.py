"""Runs every role as a process of its own, restarts one that dies, and leaves none behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from enum import StrEnum
from typing import IO, Self

from ticketplan.domain.errors import UsageError

SUPERVISED = "TICKETPLAN_SUPERVISED"

_RESTART_PAUSE = 1.0
_FAILED_STARTS = 5


class Role(StrEnum):
    NLP = "nlp"
    INGEST = "ingest"
    DECIDE = "decide"
    ACTIONS = "actions"
    EFFECTS = "effects"
    CLOCK = "clock"


class Supervisor:
    def __init__(
        self, database_url: str, broker_url: str, log: IO[bytes] | None, grace: float, **settings: str
    ) -> None:
        """`grace` is how many seconds calls in flight get to finish when the workers are stopped."""
        self._urls = {"TICKETPLAN_DATABASE_URL": database_url, "TICKETPLAN_BROKER_URL": broker_url} | settings
        self._log = log
        self.grace = grace
        self._workers: dict[Role, subprocess.Popen[bytes]] = {}
        self._started: dict[Role, float] = {}
        self._failed_starts = dict.fromkeys(Role, 0)

    def __enter__(self) -> Self:
        return self

    def hire(self, *roles: Role) -> None:
        """Start those that are not running yet."""
        for role in roles:
            if role not in self._workers:
                self._start(role)

    def __exit__(self, *_: object) -> None:
        try:
            for worker in self._workers.values():
                worker.terminate()
            # Only a call to the outside is worth waiting for. Whatever the others hold is delivered again.
            with suppress(KeyError, subprocess.TimeoutExpired):
                self._workers[Role.EFFECTS].wait(self.grace)
        finally:
            for worker in self._workers.values():
                _end(worker)

    def tend(self, *, give_up: bool = False) -> None:
        for role, worker in list(self._workers.items()):
            if worker.poll() is None or time.monotonic() < self._started[role] + _RESTART_PAUSE:
                continue
            self._failed_starts[role] = self._failed_starts[role] + 1 if worker.returncode in (1, 2) else 0
            if give_up and self._failed_starts[role] >= _FAILED_STARTS:
                raise UsageError(
                    f"The {role} worker cannot start. Its reason is in {getattr(self._log, 'name', 'the log')}."
                )
            _end(worker)
            self._start(role)

    def _start(self, role: Role) -> None:
        environment = os.environ | self._urls | {SUPERVISED: "1"}
        if role is Role.NLP:
            for name in [name for name in environment if name.startswith("PG") or name == "TICKETPLAN_DATABASE_URL"]:
                del environment[name]
        # -P, so that a folder named `store` or `audit` in the user's directory is not taken for ours.
        self._workers[role] = subprocess.Popen(
            [sys.executable, "-P", "-m", "ticketplan", "worker", role],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
            start_new_session=True,
        )
        self._started[role] = time.monotonic()


def follow_supervisor() -> None:
    """In a worker: end, with all children, when the pipe from the supervisor closes. It does even after kill -9."""
    pipe = os.dup(0)

    def watch() -> None:
        os.read(pipe, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def _end(worker: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)
    worker.wait()
    if worker.stdin:
        worker.stdin.close()
