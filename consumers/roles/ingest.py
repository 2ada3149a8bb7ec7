"""The ingest role: takes events from the queues and the inbox, and quarantines those that cannot be accepted."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import TypeVar

import structlog

from consumers import inbox
from consumers.accepting import Arrival, accept, why_refused
from consumers.batches import by_ticket_size
from consumers.brokers.base import MOST_READ, IncomingEvent
from consumers.desk import Desk
from consumers.lifetime import Lifetime, describe
from consumers.metrics import meters
from store import events, tenants
from store.database import Transaction
from tickets.errors import BadEvent
from tickets.events import parse_event
from tickets.keys import key_of

log = structlog.get_logger()

T = TypeVar("T")

_NO_RUN = str(uuid.UUID(int=0))
_LOOK_FOR_TENANTS_EVERY = 0.5


def release_quarantined(desk: Desk, tenant: str, key: str, *, retry: bool) -> bool:
    """Take an event out of quarantine, to try it again or to drop it. False if it is not there."""
    with desk.database.transaction(tenant) as transaction:
        row = transaction.row("events.in_quarantine", id=key)
    if row and retry:
        accept(desk, tenant, [Arrival(parse_event(row.raw), row.raw, None if row.live else _NO_RUN)])
    with desk.database.transaction(tenant) as transaction:
        transaction.rows("events.leave_quarantine", id=key)
    return row is not None


class Ingest:
    def __init__(self, desk: Desk, lifetime: Lifetime) -> None:
        self._desk = desk
        self._lifetime = lifetime
        self._tenants: list[str] = []
        self._tenants_until = 0.0
        self._behind: set[str] = set()

    def turn(self) -> None:
        if time.monotonic() >= self._tenants_until:
            self._tenants = [schedule.tenant for schedule in tenants.schedules(self._desk.database)]
            for tenant in self._tenants:
                self._desk.register_helpdesks(tenant)
            self._behind = inbox.tenants_with_some(self._desk.database)
            self._tenants_until = time.monotonic() + _LOOK_FOR_TENANTS_EVERY
        self._behind = {tenant for tenant in self._behind if inbox.fold_next(self._desk, tenant)}
        received = self._desk.broker.receive_events(self._tenants, wait=0.01 if self._behind else 0.5)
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
        self._desk.broker.acknowledge()

    def _accept_together(self, tenant: str, arrivals: list[Arrival]) -> None:
        split = partial(by_ticket_size, self._desk.database, tenant, arrivals, _ticket_of)
        for some in self._lifetime.patiently(split):
            if self._failure(tenant, some):
                for arrival in some:
                    self._accept_alone(tenant, arrival)

    def _accept_counted(self, incoming: IncomingEvent) -> None:
        """Counted first, and before it is even parsed, since an event that kills the process cannot count itself."""
        tenant, key = incoming.tenant, events.quarantine_key(incoming.raw)
        attempt = self._in_transaction(tenant, lambda it: it.row("deliveries.begin_attempt", id=key).attempts)
        if attempt > inbox.TRIES_ALONE:
            # The count stays, so that a death among its neighbours gives it no further tries.
            self._quarantine(tenant, incoming.raw, incoming.run, inbox.KILLS_INGEST)
            return
        arrival = self._parsed(incoming)
        accepted = arrival is not None and self._accept_alone(tenant, arrival)
        self._in_transaction(tenant, lambda it: it.rows("deliveries.end_attempts", id=key, accepted=accepted))

    def _parsed(self, incoming: IncomingEvent) -> Arrival | None:
        try:
            return Arrival(parse_event(incoming.raw), incoming.raw, incoming.run and _as_uuid(incoming.run))
        except Exception as error:
            cut = f"the event has {MOST_READ:,} bytes or more, of which no more are kept; shorten its text"
            reason = cut if len(incoming.raw) >= MOST_READ else why_refused(error)
            self._quarantine(incoming.tenant, incoming.raw, incoming.run, reason)
            return None

    def _accept_alone(self, tenant: str, arrival: Arrival) -> bool:
        for _ in range(inbox.TRIES_ALONE):
            failure = self._failure(tenant, [arrival])
            if failure is None:
                return True
        self._quarantine(tenant, arrival.raw, arrival.run, str(failure))
        return False

    def _failure(self, tenant: str, arrivals: Sequence[Arrival]) -> str | None:
        try:
            self._lifetime.patiently(lambda: accept(self._desk, tenant, arrivals))
        except BadEvent as error:
            return str(error)
        except Exception as error:
            meters().failures.labels("ingest").inc()
            log.error("ingest_failed", tenant=tenant, events=len(arrivals), error=describe(error))
            return why_refused(error)
        return None

    def _quarantine(self, tenant: str, raw: bytes, run: str | None, reason: str) -> None:
        origin = "ticketplan run" if run else self._desk.config.events_queue(tenant)
        self._in_transaction(tenant, lambda it: events.quarantine(it, raw, origin, reason, live=not run))
        meters().count_events(quarantined=1)
        log.warning("event_quarantined", tenant=tenant, id=events.quarantine_key(raw))

    def _in_transaction(self, tenant: str, statement: Callable[[Transaction], T]) -> T:
        return self._lifetime.patiently(partial(self._desk.database.run, tenant, statement))


def _ticket_of(arrival: Arrival) -> str:
    return key_of(arrival.event.source, arrival.event.subject)


def _as_uuid(run: str) -> str:
    try:
        return str(uuid.UUID(run))
    except ValueError:
        return _NO_RUN
