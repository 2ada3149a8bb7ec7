"""The clock's slow duties, checkpoints and retention. They have a thread of their own, so the tick never waits."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import structlog

from audit.erasure import Eraser
from audit.signing import Signed, Signer
from consumers.lifetime import describe
from consumers.metrics import meters
from consumers.restores import set_aside_lost
from store import lineage, tenants
from store.database import Database
from tickets.errors import Outage, TicketplanError

log = structlog.get_logger()

RETENTION_EVERY = 3600.0
_SOON = 2.0
_AFTER_FAILURE = 30.0
_IDLE_PAUSE = 0.1
_TIME_TO_STOP = 5.0


@dataclass
class Chore:
    name: str
    every: float
    pieces: Callable[[str], Iterator[object]]
    """One tenant's share, pausing after each short transaction."""
    is_frequent: bool = False
    due: float = float("-inf")
    running: dict[str, Iterator[object]] = field(default_factory=dict)


def checkpoints(signer: Signer, every: float) -> Chore:
    def pieces(tenant: str) -> Iterator[object]:
        signed = Signed()
        set_aside_lost(signer.database, signer.folder, tenant)
        yield from signer.pieces(tenant, signed)
        if signed.refused:
            meters().chore_failures.labels("checkpoints").inc()
            log.error(
                "chains_not_signed", tenant=tenant, count=len(signed.refused), tickets=sorted(signed.refused)[:20]
            )

    return Chore("checkpoints", every, pieces)


def first_checkpoints(signer: Signer) -> Chore:
    """Until a log has one, it cannot be verified, so that one does not wait for its turn."""
    begun: set[str] = set()

    def pieces(tenant: str) -> Iterator[object]:
        if tenant in begun:
            return
        with signer.database.transaction(tenant) as transaction:
            state = transaction.row("checkpoints.beginning")
        if state.signed or state.written:
            begun.add(tenant)
        if state.written and not state.signed:
            yield from checkpoints(signer, 0).pieces(tenant)

    return Chore("checkpoints", _SOON, pieces, is_frequent=True)


def restores(database: Database) -> Chore:
    """Effects look before each write. But every ticket that is opened before a failover is noted stays in doubt."""

    def pieces(tenant: str) -> Iterator[object]:
        # It is one look for the whole database.
        if tenant == tenants.DEFAULT_TENANT:
            with database.transaction(tenant) as transaction:
                sign = lineage.notice(transaction)
            if sign:
                log.warning("restore_noticed", reason=sign)
            yield sign

    return Chore("restores", _SOON, pieces, is_frequent=True)


def retention(database: Database, days: float) -> Chore:
    def pieces(tenant: str) -> Iterator[object]:
        eraser = Eraser(database, tenant, by="ticketplan", reason=f"no activity for {days:g} days")
        yield from eraser.older_than(timedelta(days=days))
        if eraser.tickets or eraser.quarantined:
            log.info("retention_applied", tenant=tenant, tickets=eraser.tickets, quarantined=eraser.quarantined)

    return Chore("retention", RETENTION_EVERY, pieces)


class Chores:
    """Takes one piece of each chore for each tenant in turn, so that a backlog in one holds up no other."""

    def __init__(self, database: Database, chores: Sequence[Chore], now: Callable[[], float] = time.monotonic) -> None:
        self._database = database
        self._chores = chores
        self._now = now

    def turn(self) -> bool:
        """Says whether there is more to do at once. It never raises."""
        for chore in self._chores:
            if self._now() >= chore.due:
                chore.due = self._now() + chore.every
                with self._surviving(chore, None):
                    for schedule in tenants.schedules(self._database):
                        chore.running.setdefault(schedule.tenant, chore.pieces(schedule.tenant))
            for tenant in list(chore.running):
                pieces = chore.running.pop(tenant)
                with self._surviving(chore, tenant):
                    if next(pieces, self) is not self:
                        chore.running[tenant] = pieces
        return any(chore.running for chore in self._chores)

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
    def _surviving(self, chore: Chore, tenant: str | None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # The next round comes at once, so a short outage would count as a chore that keeps failing.
            if isinstance(error, Outage) and chore.is_frequent:
                return
            reason = str(error) if isinstance(error, TicketplanError) else describe(error)
            meters().chore_failures.labels(chore.name).inc()
            log.error(f"{chore.name}_failed", tenant=tenant, reason=reason)
            chore.due = min(chore.due, self._now() + _AFTER_FAILURE)
