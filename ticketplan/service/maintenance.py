"""The clock's slow duties, checkpoints and retention. They have a thread of their own, so the tick never waits."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import structlog

from ticketplan.audit.chain.signer import Signed, Signer
from ticketplan.audit.erasure.eraser import Eraser
from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import OutageError, TicketplanError
from ticketplan.service.restores import set_aside_lost
from ticketplan.store import lineage, tenants, ticket_history
from ticketplan.store.database import Database
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

RETENTION_EVERY = 3600.0
_SOON = 2.0
_AFTER_FAILURE = 30.0
_IDLE_PAUSE = 0.1
_TIME_TO_STOP = 5.0


@dataclass
class MaintenanceTask:
    name: str
    every: float
    pieces: Callable[[str], Iterator[object]]
    """One tenant's share, pausing after each short transaction."""
    is_frequent: bool = False
    due: float = float("-inf")
    running: dict[str, Iterator[object]] = field(default_factory=dict)


def checkpoints(signer: Signer, every: float) -> MaintenanceTask:
    def pieces(tenant: str) -> Iterator[object]:
        signed = Signed()
        set_aside_lost(signer.database, signer.folder, tenant)
        yield from signer.pieces(tenant, signed)
        if signed.refused:
            meters().maintenance_task_failures.labels("checkpoints").inc()
            log.error(
                "chains_not_signed", tenant=tenant, count=len(signed.refused), tickets=sorted(signed.refused)[:20]
            )

    return MaintenanceTask("checkpoints", every, pieces)


def first_checkpoints(signer: Signer) -> MaintenanceTask:
    """Until a log has one, it cannot be verified, so that one does not wait for its turn."""
    begun: set[str] = set()

    def pieces(tenant: str) -> Iterator[object]:
        if tenant in begun:
            return
        with signer.database.transaction(tenant) as transaction:
            signed, written = ticket_history.beginning(transaction)
        if signed or written:
            begun.add(tenant)
        if written and not signed:
            yield from checkpoints(signer, 0).pieces(tenant)

    return MaintenanceTask("checkpoints", _SOON, pieces, is_frequent=True)


def restores(database: Database) -> MaintenanceTask:
    """Effects look before each write. But every ticket that is opened before a failover is noted stays in doubt."""

    def pieces(tenant: str) -> Iterator[object]:
        # It is one look for the whole database.
        if tenant == tenants.DEFAULT_TENANT:
            with database.transaction(tenant) as transaction:
                sign = lineage.notice(transaction)
            if sign:
                log.warning("restore_noticed", reason=sign)
            yield sign

    return MaintenanceTask("restores", _SOON, pieces, is_frequent=True)


def retention(database: Database, days: float) -> MaintenanceTask:
    def pieces(tenant: str) -> Iterator[object]:
        eraser = Eraser(database, tenant, by="ticketplan", reason=f"no activity for {days:g} days")
        yield from eraser.older_than(timedelta(days=days))
        if eraser.tickets or eraser.quarantined:
            log.info("retention_applied", tenant=tenant, tickets=eraser.tickets, quarantined=eraser.quarantined)

    return MaintenanceTask("retention", RETENTION_EVERY, pieces)


class Maintenance:
    """Takes one piece of each task for each tenant in turn, so that a backlog in one holds up no other."""

    def __init__(
        self, database: Database, maintenance: Sequence[MaintenanceTask], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._database = database
        self._maintenance = maintenance
        self._now = now

    def turn(self) -> bool:
        """Says whether there is more to do at once. It never raises."""
        for maintenance_task in self._maintenance:
            if self._now() >= maintenance_task.due:
                maintenance_task.due = self._now() + maintenance_task.every
                with self._surviving(maintenance_task, None):
                    for schedule in tenants.schedules(self._database):
                        maintenance_task.running.setdefault(schedule.tenant, maintenance_task.pieces(schedule.tenant))
            for tenant in list(maintenance_task.running):
                pieces = maintenance_task.running.pop(tenant)
                with self._surviving(maintenance_task, tenant):
                    if next(pieces, self) is not self:
                        maintenance_task.running[tenant] = pieces
        return any(maintenance_task.running for maintenance_task in self._maintenance)

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """The thread closes the database when it ends, so give it one of its own."""
        stop = threading.Event()

        def work() -> None:
            with closing(self._database):
                while not stop.wait(0 if self.turn() else _IDLE_PAUSE):
                    pass

        thread = threading.Thread(target=work, name="chores", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join(_TIME_TO_STOP)

    @contextmanager
    def _surviving(self, maintenance_task: MaintenanceTask, tenant: str | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # The next round comes at once, so a short outage would count as a task that keeps failing.
            if isinstance(error, OutageError) and maintenance_task.is_frequent:
                return
            reason = str(error) if isinstance(error, TicketplanError) else describe(error)
            meters().maintenance_task_failures.labels(maintenance_task.name).inc()
            log.error(f"{maintenance_task.name}_failed", tenant=tenant, reason=reason)
            maintenance_task.due = min(maintenance_task.due, self._now() + _AFTER_FAILURE)
