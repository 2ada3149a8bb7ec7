"""Runs a stage over delivered work, so that a poison ticket is parked and takes no neighbour with it.

A first delivery runs in a batch, and is not counted: if it kills the process, the sweeper's copy says so. Every later
one runs alone and is counted before the work, since work that kills the process cannot count itself.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter
from typing import Generic, TypeVar

import structlog

from consumers import tracing
from consumers.batches import by_ticket_size
from consumers.desk import Desk, Session
from consumers.engine.case import Case
from consumers.engine.missions import delivering
from consumers.lifetime import Lifetime, describe
from consumers.metrics import meters
from consumers.watching import stage_of
from store import work
from store.database import Transaction
from tickets.errors import Outage
from tickets.work import Delivery, Queue

log = structlog.get_logger()

D = TypeVar("D", bound=Delivery)
T = TypeVar("T")
Claim = Callable[[Transaction, Delivery], int | None]

COUNTED_ATTEMPTS = 3
AFTER_FAILURE = timedelta(seconds=1)
AFTER_OUTAGE = timedelta(seconds=5)


def current_cases(session: Session, deliveries: Sequence[D], *, queued: bool = True) -> list[tuple[Case, D]]:
    """Lock the tickets, and leave out each delivery whose work was done or replaced meanwhile.

    `queued` says that the deliveries have just come from their queue.
    """
    cases = session.open(one.ticket for one in deliveries)
    current = [(case, one) for one in deliveries if (case := cases.get(one.ticket)) and _is_awaited(case, one)]
    for case, one in current:
        session.watch.delivery(case, one, queued=queued)
    return current


def _is_awaited(case: Case, delivery: Delivery) -> bool:
    return delivery.work == (case.ticket.beside.get(delivery.row) if delivery.side else case.ticket.work)


class Attempts(Generic[D]):
    def __init__(self, desk: Desk, lifetime: Lifetime, queue: Queue, stage: Callable[[str, list[D]], None]) -> None:
        self._desk = desk
        self._lifetime = lifetime
        self._queue = queue
        self._stage = stage
        self._next_progress = 0.0

    def run(self, deliveries: Iterable[D]) -> None:
        by_tenant: dict[str, dict[str, D]] = defaultdict(dict)
        for one in deliveries:
            by_tenant[one.tenant][one.work] = one
        # Small ones first, so that a quiet tenant does not wait for an import's share of the batch.
        for tenant, batch in sorted(by_tenant.items(), key=lambda item: len(item[1])):
            self._run_for(tenant, batch)
        if by_tenant:
            self.note_progress(max(one.sent for batch in by_tenant.values() for one in batch.values()))

    def _run_for(self, tenant: str, batch: dict[str, D]) -> None:
        together = [one for one in batch.values() if not one.again]
        alone = [one for one in batch.values() if one.again]
        split = partial(by_ticket_size, self._desk.database, tenant, together, attrgetter("ticket"))
        for some in self._lifetime.patiently(split):
            if not self._attempt(tenant, some):
                alone += some
        for one in alone:
            if self.count(one) and not self._attempt(tenant, [one]):
                self.delay([one], AFTER_FAILURE)

    def count(self, delivery: Delivery, claim: Claim = work.claim) -> bool:
        """Count an attempt, and say whether to make it."""
        attempt = self.in_transaction(delivery.tenant, lambda transaction: claim(transaction, delivery))
        if attempt is not None and attempt > COUNTED_ATTEMPTS:
            self._lifetime.patiently(lambda: self._park(delivery))
        return attempt is not None and attempt <= COUNTED_ATTEMPTS

    def delay(self, deliveries: Sequence[Delivery], by: timedelta, outage: str | None = None) -> None:
        for one in deliveries:
            self.in_transaction(one.tenant, partial(work.delay, delivery=one, by=by, outage=outage))

    def in_transaction(self, tenant: str, statement: Callable[[Transaction], T]) -> T:
        return self._lifetime.patiently(partial(self._desk.database.run, tenant, statement))

    def _attempt(self, tenant: str, deliveries: list[D]) -> bool:
        """False if the work itself failed."""
        started = time.time_ns()
        try:
            self._stage(tenant, deliveries)
        except Outage as outage:
            log.warning("outage", queue=self._queue, reason=str(outage))
            if len(deliveries) > 1:
                return False  # It may concern one ticket's policy only; alone, each finds out.
            self.delay(deliveries, AFTER_OUTAGE, str(outage))
        except Exception as error:
            # A batch that fails is tried again one by one, and only then is it known whose failure it was.
            if len(deliveries) == 1:
                [one], stage = deliveries, stage_of(self._queue)
                meters().failures.labels(stage).inc()
                tracing.record(stage, one.trace, started, tracing.about(tenant, one.ticket), describe(error))
                ids = tracing.ids(tenant, one.ticket, one.trace)
                log.error("work_failed", queue=self._queue, **ids, error=describe(error))
            else:
                log.warning("batch_failed", queue=self._queue, tenant=tenant, error=describe(error))
            return False
        return True

    def _park(self, delivery: Delivery) -> None:
        reason = f"its work on the {self._queue} queue failed again and again; the worker's log says where"
        try:
            with self._desk.session(delivery.tenant, self._queue) as session:
                for case, _ in current_cases(session, [delivery], queued=False):
                    if delivery.side:
                        delivering.give_up(case, delivery.side, reason)
                    else:
                        case.park(reason)
        except Outage:
            raise
        except Exception:
            with self._desk.database.transaction(delivery.tenant) as transaction:
                transaction.rows("tickets.park_unopened", ticket=delivery.row, id=delivery.work, reason=reason)
        ids = tracing.ids(delivery.tenant, delivery.ticket, delivery.trace)
        log.error("work_given_up" if delivery.side else "ticket_parked", queue=self._queue, **ids)

    def note_progress(self, sent: datetime) -> None:
        """Tells the sweeper that older messages have been overtaken. All workers write one row, so not often."""
        # A run's queues say nothing of the deployment's.
        if time.monotonic() >= self._next_progress and not self._desk.config.run:
            self.in_transaction("", partial(work.note_progress, queue=self._queue, sent=sent))
            self._next_progress = time.monotonic() + 1
