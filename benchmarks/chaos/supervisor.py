"""Runs one process for each role, and starts another as soon as it dies."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.chaos.safeguards import SAFEGUARDS
from tests.support import forking
from ticketplan.embedded.process import die_with_parent

ROLES = ("ingest", "nlp", "decide", "actions", "effects", "clock", "gateway")

_ROOT = Path(__file__).parents[2]
_SERVER_AWAY = 2  # The exit status of a worker that finds one away at its start.
_CHILD_LOST = "WorkerLostError"  # Celery's word for a child that died in a task.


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
    def __init__(self, settings: dict[str, str], logs: Path, without: Sequence[str]) -> None:
        self.cold = False
        """Whether to start a worker as an operator would. A fork saves the time of its imports."""
        self._settings, self._logs, self._without = settings, logs, without
        self._crashed: list[Worker] = []
        self._workers: dict[str, Worker] = {}
        self._relieved: list[Worker] = []
        self._started: list[Worker] = []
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
        for worker in self._started:
            if worker.process.poll() is None:
                worker.signal(signal.SIGKILL)
                worker.process.wait()
        self._thread.shutdown()

    def all_ready(self) -> bool:
        if self._watching.done():
            self._watching.result()
        return all(map(self._greeting, ROLES))

    def crashes(self) -> list[str]:
        """The logs of the workers that ended unasked or badly, or that lost a child."""
        crashed = self._crashed + [one for one in self._relieved if one.process.poll() not in (0, -signal.SIGTERM)]
        return [one.log.name for one in self._started if one in crashed or _CHILD_LOST in one.log.read_text()]

    def gateway_url(self) -> str | None:
        return (greeting := self._greeting("gateway")) and json.loads(greeting)["url"]

    def kill(self, role: str) -> None:
        with self._lock:
            self._workers[role].killed = True
            self._workers[role].signal(signal.SIGKILL)

    @contextmanager
    def all_killed(self) -> Iterator[None]:
        with self._lock:
            for worker in self._workers.values():
                worker.killed = True
                worker.signal(signal.SIGKILL)
            yield

    def command(self, *arguments: str, **settings: str) -> list[dict]:
        """Runs it as an operator would, and gives what it printed."""
        environment = self._environment("command", settings)
        done = forking.run([*self._program("command"), *arguments, "--json"], env=environment, cwd=_ROOT)
        if done.returncode:
            raise CannotStart(f"`{' '.join(arguments)}` ended with {done.returncode}: {done.stderr[-1000:].strip()}")
        return [json.loads(line) for line in done.stdout.splitlines()]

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
        elif role not in self._has_run:
            raise CannotStart(f"{role} did not start: {worker.log.read_text()[-1000:].strip()}")
        if not worker.killed and (worker.greeting() or worker.process.returncode != _SERVER_AWAY):
            self._crashed.append(worker)

    def _program(self, role: str) -> tuple[str, ...]:
        removed = ",".join(name for name in self._without if role in SAFEGUARDS[name].roles)
        return (*forking.PATCHED, removed) if removed else forking.WARM

    def _start(self, role: str) -> Worker:
        arguments = ["serve", "--port", "0", "--json"] if role == "gateway" else ["worker", role]
        program, path = self._program(role), self._logs / f"{len(self._started) + 1:03}-{role}.log"
        with path.open("wb") as log:
            how = {
                "env": self._environment(role, {}),
                "cwd": _ROOT,
                "stdin": subprocess.DEVNULL,
                "start_new_session": True,
            }
            if self.cold:
                how["preexec_fn"] = die_with_parent(signal.SIGKILL)
            self._started.append(Worker(forking.popen([*program, *arguments], stdout=log, stderr=log, **how), path))
        return self._started[-1]

    def _environment(self, role: str, more: dict[str, str]) -> dict[str, str]:
        # The settings of the caller's own installation must not reach these workers.
        kept = {name: value for name, value in os.environ.items() if not name.startswith("TICKETPLAN_")}
        kept["PYTHONPATH"] = str(_ROOT)
        settings = self._settings | {"database_url": f"{self._settings['database_url']}?application_name={role}"} | more
        if role == "nlp":
            del settings["database_url"]
        return kept | {f"TICKETPLAN_{name.upper()}": value for name, value in settings.items()}
