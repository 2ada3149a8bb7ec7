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

from ticketplan.consumers.worker_loop import WorkerLoop, describe
from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import Delivery, Queue
from ticketplan.engine.async_steps import child_jobs
from ticketplan.engine.context import TicketContext
from ticketplan.service.batches import by_ticket_size
from ticketplan.service.observer import stage_of
from ticketplan.service.unit_of_work import UnitOfWork, UnitOfWorkFactory
from ticketplan.store import outbox
from ticketplan.store.database import Transaction
from ticketplan.store.tickets import park_unopened
from ticketplan.telemetry import tracing
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

D = TypeVar("D", bound=Delivery)
T = TypeVar("T")
Claim = Callable[[Transaction, Delivery], int | None]

COUNTED_ATTEMPTS = 3
AFTER_FAILURE = timedelta(seconds=1)
AFTER_OUTAGE = timedelta(seconds=5)


def current_contexts(uow: UnitOfWork, deliveries: Sequence[D], *, queued: bool = True) -> list[tuple[TicketContext, D]]:
    """Lock the tickets, and leave out each delivery whose work was done or replaced meanwhile.

    `queued` says that the deliveries have just come from their queue.
    """
    contexts = uow.open(one.ticket for one in deliveries)
    current = [(ctx, one) for one in deliveries if (ctx := contexts.get(one.ticket)) and _is_awaited(ctx, one)]
    for ctx, one in current:
        uow.watch.delivery(ctx, one, queued=queued)
    return current


def _is_awaited(ctx: TicketContext, delivery: Delivery) -> bool:
    return delivery.work == (ctx.ticket.beside.get(delivery.row) if delivery.side else ctx.ticket.work)


class Attempts(Generic[D]):
    def __init__(
        self,
        uow_factory: UnitOfWorkFactory,
        worker_loop: WorkerLoop,
        queue: Queue,
        stage: Callable[[str, list[D]], None],
    ) -> None:
        self._uow_factory = uow_factory
        self._worker_loop = worker_loop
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
        split = partial(by_ticket_size, self._uow_factory.database, tenant, together, attrgetter("ticket"))
        for some in self._worker_loop.retry_during_outage(split):
            if not self._attempt(tenant, some):
                alone += some
        for one in alone:
            if self.count(one) and not self._attempt(tenant, [one]):
                self.delay([one], AFTER_FAILURE)

    def count(self, delivery: Delivery, claim: Claim = outbox.claim) -> bool:
        """Count an attempt, and say whether to make it."""
        attempt = self.in_transaction(delivery.tenant, lambda transaction: claim(transaction, delivery))
        if attempt is not None and attempt > COUNTED_ATTEMPTS:
            self._worker_loop.retry_during_outage(lambda: self._park(delivery))
        return attempt is not None and attempt <= COUNTED_ATTEMPTS

    def delay(self, deliveries: Sequence[Delivery], by: timedelta, outage: str | None = None) -> None:
        for one in deliveries:
            self.in_transaction(one.tenant, partial(outbox.delay, delivery=one, by=by, outage=outage))

    def in_transaction(self, tenant: str, statement: Callable[[Transaction], T]) -> T:
        return self._worker_loop.retry_during_outage(partial(self._uow_factory.database.run, tenant, statement))

    def _attempt(self, tenant: str, deliveries: list[D]) -> bool:
        """False if the work itself failed."""
        started = time.time_ns()
        try:
            self._stage(tenant, deliveries)
        except OutageError as outage:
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
            with self._uow_factory.begin(delivery.tenant, self._queue) as uow:
                for ctx, _ in current_contexts(uow, [delivery], queued=False):
                    if delivery.side:
                        child_jobs.give_up(ctx, delivery.side, reason)
                    else:
                        ctx.park(reason)
        except OutageError:
            raise
        except Exception:
            with self._uow_factory.database.transaction(delivery.tenant) as transaction:
                park_unopened(transaction, delivery, reason)
        ids = tracing.ids(delivery.tenant, delivery.ticket, delivery.trace)
        log.error("work_given_up" if delivery.side else "ticket_parked", queue=self._queue, **ids)

    def note_progress(self, sent: datetime) -> None:
        """Tells the sweeper that older messages have been overtaken. All workers write one row, so not often."""
        # A run's queues say nothing of the deployment's.
        if time.monotonic() >= self._next_progress and not self._uow_factory.config.run:
            self.in_transaction("", partial(outbox.note_progress, queue=self._queue, sent=sent))
            self._next_progress = time.monotonic() + 1
