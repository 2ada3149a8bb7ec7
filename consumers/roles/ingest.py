"""The ingest role: takes events from the queues and the inbox, and quarantines those that cannot be accepted."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

from ticketplan.consumers.brokers.base import MOST_READ, IncomingEvent
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.events import parse_event
from ticketplan.service import inbox
from ticketplan.service.batches import by_ticket_size
from ticketplan.service.ingestion import Arrival, accept, ticket_key
from ticketplan.service.quarantine import KILLS_INGEST, TRIES_ALONE, Refusal, accept_each, set_aside, why_refused
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import events, tenants
from ticketplan.store.database import Transaction
from ticketplan.store.inbox import tenants_with_some

T = TypeVar("T")

_NO_RUN = str(uuid.UUID(int=0))
_LOOK_FOR_TENANTS_EVERY = 0.5


def release_quarantined(uow_factory: UnitOfWorkFactory, tenant: str, key: str, *, retry: bool) -> bool:
    """Take an event out of quarantine, to try it again or to drop it. False if it is not there."""
    with uow_factory.database.transaction(tenant) as transaction:
        found = events.in_quarantine(transaction, key)
    if found and retry:
        raw, live = found
        accept(uow_factory, tenant, [Arrival(parse_event(raw), raw, None if live else _NO_RUN)])
    with uow_factory.database.transaction(tenant) as transaction:
        events.leave_quarantine(transaction, key)
    return found is not None


class Ingest:
    def __init__(self, uow_factory: UnitOfWorkFactory, worker_loop: WorkerLoop) -> None:
        self._uow_factory = uow_factory
        self._worker_loop = worker_loop
        self._tenants: list[str] = []
        self._tenants_until = 0.0
        self._behind: set[str] = set()

    def turn(self) -> None:
        if time.monotonic() >= self._tenants_until:
            self._tenants = [schedule.tenant for schedule in tenants.schedules(self._uow_factory.database)]
            for tenant in self._tenants:
                self._uow_factory.register_helpdesks(tenant)
            self._behind = tenants_with_some(self._uow_factory.database)
            self._tenants_until = time.monotonic() + _LOOK_FOR_TENANTS_EVERY
        self._behind = {tenant for tenant in self._behind if inbox.fold_next(self._uow_factory, tenant)}
        received = self._uow_factory.broker.receive_events(self._tenants, wait=0.01 if self._behind else 0.5)
        by_tenant = defaultdict(list)
        for incoming in received:
            by_tenant[incoming.tenant].append(incoming)
        for tenant, own in sorted(by_tenant.items(), key=lambda item: len(item[1])):
            for again, some in groupby(own, attrgetter("again")):
                if again:
                    for incoming in some:
                        self._accept_counted(incoming)
                else:
                    self._accept_together(tenant, list(filter(None, map(self._parsed, some))))
        self._uow_factory.broker.acknowledge()

    def _accept_together(self, tenant: str, arrivals: list[Arrival]) -> None:
        split = partial(by_ticket_size, self._uow_factory.database, tenant, arrivals, ticket_key)
        for some in self._worker_loop.retry_during_outage(split):
            self._accept(tenant, some)

    def _accept_counted(self, incoming: IncomingEvent) -> None:
        """Counted first, and before it is even parsed, since an event that kills the process cannot count itself."""
        tenant, key = incoming.tenant, events.quarantine_key(incoming.raw)
        attempt = self._in_transaction(tenant, lambda it: events.begin_attempt(it, key))
        if attempt > TRIES_ALONE:
            # The count stays, so that a death among its neighbours gives it no further tries.
            self._quarantine(tenant, incoming.raw, incoming.run, KILLS_INGEST)
            return
        arrival = self._parsed(incoming)
        accepted = arrival is not None and self._accept(tenant, [arrival])
        self._in_transaction(tenant, lambda it: events.end_attempts(it, key, accepted=accepted))

    def _parsed(self, incoming: IncomingEvent) -> Arrival | None:
        try:
            return Arrival(parse_event(incoming.raw), incoming.raw, incoming.run and _as_uuid(incoming.run))
        except Exception as error:
            cut = f"the event has {MOST_READ:,} bytes or more, of which no more are kept; shorten its text"
            reason = cut if len(incoming.raw) >= MOST_READ else why_refused(error)
            self._quarantine(incoming.tenant, incoming.raw, incoming.run, reason)
            return None

    def _accept(self, tenant: str, arrivals: Sequence[Arrival]) -> bool:
        """False if any had to be quarantined."""
        retry = self._worker_loop.retry_during_outage
        fates = accept_each(lambda some: retry(partial(accept, self._uow_factory, tenant, some)), tenant, arrivals)
        refused = [(one, fate) for one, fate in zip(arrivals, fates, strict=True) if isinstance(fate, Refusal)]
        for one, refusal in refused:
            self._quarantine(tenant, one.raw, one.run, refusal.reason)
        return not refused

    def _quarantine(self, tenant: str, raw: bytes, run: str | None, reason: str) -> None:
        origin = "ticketplan run" if run else self._uow_factory.config.events_queue(tenant)
        self._in_transaction(tenant, lambda it: set_aside(it, raw, origin, reason, live=not run))

    def _in_transaction(self, tenant: str, statement: Callable[[Transaction], T]) -> T:
        return self._worker_loop.retry_during_outage(partial(self._uow_factory.database.run, tenant, statement))


def _as_uuid(run: str) -> str:
    try:
        return str(uuid.UUID(run))
    except ValueError:
        return _NO_RUN
