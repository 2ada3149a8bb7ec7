"""Has workers at hand, and shows their progress, while a command waits for its tickets."""

import math
import time
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from ticketplan.cli.output import progress_bar, say
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.supervisor import Role, Supervisor

if TYPE_CHECKING:
    from ticketplan.file_run import Progress, Spool
    from ticketplan.installation import Installation
    from ticketplan.planner.policy.model import Policy

_CALL_GRACE = 10.0
_LOG_BYTES = 5 * 1024 * 1024


def check_workers_can_start(here: "Installation", policy: "Policy | None" = None) -> None:
    """Whatever would stop a worker is said here, in one line, before any ticket is sent."""
    from ticketplan.checkpoints import signer
    from ticketplan.connection_file import load_connections
    from ticketplan.domain.rulebook import Rulebook
    from ticketplan.nlp.startup import prepare

    here.check_durable()
    load_connections(here.settings)
    signer(here.settings, here.database)
    if policy is None or Rulebook(policy).reads_text:
        prepare(here.settings.nlp, say)


class Waiting(ExitStack):
    """Shows progress, and starts the workers the first time that there is something to wait for."""

    def __init__(
        self,
        here: "Installation",
        spool: "Spool",
        *,
        workers: bool,
        timeout: float | None,
        run: str | None = None,
        quiet: bool = False,
    ) -> None:
        """With `run`, the workers have queues of their own, and work only that run's tickets."""
        from rich.progress import BarColumn, MofNCompleteColumn, SpinnerColumn, TimeElapsedColumn

        super().__init__()
        self._here, self._spool, self._workers = here, spool, workers
        self._run = run
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._supervisor: Supervisor | None = None
        self._next_line = math.inf if quiet else 0.0
        columns = SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = progress_bar(*columns) if quiet else self.enter_context(progress_bar(*columns))
        self._task = self._bar.add_task("Starting", total=len(spool.tickets))

    def __call__(self, progress: "Progress") -> None:
        from ticketplan.domain.jobs import Queue
        from ticketplan.presence import workers_are_up

        if self._deadline is not None and time.monotonic() > self._deadline:
            raise UsageError("The tickets were not all at rest in time. Nothing is lost: the same command goes on.")
        if self._supervisor:
            self._supervisor.tend(give_up=True)
            # Many policies make no call, and this worker is the slowest to start and to stop.
            with suppress(OutageError):
                if self._queues.depth(Queue.EFFECTS):
                    self._supervisor.hire(Role.EFFECTS)
        elif self._workers and not workers_are_up(self._here.settings.home):
            self._start_supervisor()
        if progress.accepted < self._spool.events:
            doing, done, total = "Taking in events", progress.accepted, self._spool.events
        else:
            doing, done, total = "Working tickets", progress.at_rest, len(self._spool.tickets)
        self._bar.update(self._task, description=doing, completed=done, total=total)
        if self._bar.disable and time.monotonic() > self._next_line:
            say(f"{doing}: {done:,} of {total:,}")
            self._next_line = time.monotonic() + 5

    def _start_supervisor(self) -> None:
        from ticketplan.checkpoints import worker_environment
        from ticketplan.consumers.brokers.factory import open_broker

        home = self._here.settings.home
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = home / "workers.log"
        if path.exists() and path.stat().st_size > _LOG_BYTES:
            path.replace(path.with_suffix(".log.1"))
        log = self.enter_context(path.open("ab"))
        urls, signing = (self._here.database_url, self._here.broker_url), worker_environment(self._here.settings)
        self._supervisor = self.enter_context(
            Supervisor(*urls, log, _CALL_GRACE, **signing, TICKETPLAN_RUN=self._run or "")
        )
        config = self._here.broker.config.model_copy(update={"run": self._run})
        self._queues = self.enter_context(closing(open_broker(config)))
        self._supervisor.hire(
            *(role for role in Role if role is not Role.EFFECTS and not (self._run and role is Role.INGEST))
        )
        self.callback(self._hurry, self._supervisor)

    def _hurry(self, supervisor: Supervisor) -> None:
        """With no work out, there is no call to wait for."""
        from ticketplan.store.tenants import schedules

        with suppress(OutageError):
            if not any(schedule.alive_at for schedule in schedules(self._here.database)):
                supervisor.grace = 0
