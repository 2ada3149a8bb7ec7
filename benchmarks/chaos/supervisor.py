"""Runs one process for each role, and starts another as soon as it dies."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.chaos.safeguards import SAFEGUARDS
from tests.support import forking
from ticketplan.embedded.process import die_with_parent

ROLES = ("ingest", "nlp", "decide", "actions", "effects", "clock", "gateway")

_ROOT = Path(__file__).parents[2]


class CannotStart(Exception):
    pass


class Worker:
    def __init__(self, process, log: Path) -> None:
        self.process, self.log = process, log
        self.killed = False
        self._greeting: str | None = None

    def greeting(self) -> str | None:
        """The line with which it says that it is ready."""
        if self._greeting is None:
            lines = self.log.read_text().split("\n")[:-1]
            self._greeting = next((one for one in lines if "worker_ready" in one or one.startswith('{"url"')), None)
        return self._greeting

    def signal(self, number: int) -> None:
        """To its children too."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)


class Supervisor:
    def __init__(self, settings: dict[str, str], logs: Path, without: Sequence[str], *, fork: bool) -> None:
        self.crashes: list[str] = []
        """The logs of workers that had been ready, and ended unasked."""
        self._settings, self._logs, self._without, self._fork = settings, logs, without, fork
        self._workers: dict[str, Worker] = {}
        self._relieved: list[Worker] = []
        self._started = 0
        self._has_run: set[str] = set()
        self._lock, self._stop = threading.Lock(), threading.Event()

    def __enter__(self):
        # A worker dies with the thread that started it, so this one starts them all.
        self._thread = ThreadPoolExecutor(1)
        self._watching = self._thread.submit(self._watch)
        return self

    def __exit__(self, *_) -> None:
        self._stop.set()
        self._watching.exception()
        for worker in [*self._workers.values(), *self._relieved]:
            if worker.process.poll() is None:
                worker.signal(signal.SIGKILL)
                worker.process.wait()
        self._thread.shutdown()

    def all_ready(self) -> bool:
        if self._watching.done():
            self._watching.result()
        return all(map(self._greeting, ROLES))

    def gateway_url(self) -> str | None:
        return (greeting := self._greeting("gateway")) and json.loads(greeting)["url"]

    def kill(self, role: str) -> None:
        with self._lock:
            self._workers[role].killed = True
            self._workers[role].signal(signal.SIGKILL)

    def freeze(self, role: str) -> Worker:
        """Another process takes the role meanwhile."""
        with self._lock:
            worker = self._workers.pop(role)
            worker.signal(signal.SIGSTOP)
            self._relieved.append(worker)
        return worker

    def _greeting(self, role: str) -> str | None:
        worker = self._workers.get(role)
        return worker.greeting() if worker and not worker.killed else None

    def _watch(self) -> None:
        while not self._stop.wait(0.02):
            for role in ROLES:
                with self._lock:
                    worker = self._workers.get(role)
                    if worker is None or worker.process.poll() is not None:
                        if worker:
                            self._bury(role, worker)
                        self._workers[role] = self._start(role)

    def _bury(self, role: str, worker: Worker) -> None:
        worker.signal(signal.SIGKILL)
        if worker.greeting():
            self._has_run.add(role)
            self.crashes += [] if worker.killed else [worker.log.name]
        # Later on, a worker that finds a server away at its start is right to give up.
        elif role not in self._has_run:
            raise CannotStart(f"{role} did not start: {worker.log.read_text()[-1000:].strip()}")

    def _start(self, role: str) -> Worker:
        self._started += 1
        arguments = ["serve", "--port", "0", "--json"] if role == "gateway" else ["worker", role]
        removed = ",".join(name for name in self._without if SAFEGUARDS[name].role == role)
        program = (sys.executable, "-m", "benchmarks.chaos.safeguards", removed) if removed else forking.WARM
        path = self._logs / f"{self._started:03}-{role}.log"
        with path.open("wb") as log:
            how = {"env": self._environment(role), "cwd": _ROOT, "stdin": subprocess.DEVNULL, "start_new_session": True}
            if removed or not self._fork:
                how["preexec_fn"] = die_with_parent(signal.SIGKILL)
            return Worker(forking.popen([*program, *arguments], stdout=log, stderr=log, **how), path)

    def _environment(self, role: str) -> dict[str, str]:
        # The settings of the caller's own installation must not reach these workers.
        kept = {name: value for name, value in os.environ.items() if not name.startswith("TICKETPLAN_")}
        settings = self._settings | {"database_url": f"{self._settings['database_url']}?application_name={role}"}
        if role == "nlp":
            del settings["database_url"]
        return kept | {f"TICKETPLAN_{name.upper()}": value for name, value in settings.items()}
