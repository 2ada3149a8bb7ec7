"""The ingest role: takes events from the queues and the inbox, and quarantines those that cannot be accepted."""

import time
import uuid
from collections import defaultdict
from collections.abc import Sequence

import structlog

from consumers import inbox
from consumers.accepting import Arrival, accept, why_refused
from consumers.brokers.base import IncomingEvent
from consumers.desk import Desk
from consumers.lifetime import Lifetime, describe
from consumers.metrics import meters
from store import events, tenants
from tickets.errors import BadEvent
from tickets.events import parse_event

log = structlog.get_logger()

_TRIES_ALONE = 3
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
        by_tenant = defaultdict(list)
        for incoming in self._desk.broker.receive_events(self._tenants, wait=0.01 if self._behind else 0.5):
            if arrival := self._parsed(incoming):
                by_tenant[incoming.tenant].append(arrival)
        for tenant, arrivals in sorted(by_tenant.items(), key=lambda item: len(item[1])):
            if self._failure(tenant, arrivals):
                for arrival in arrivals:
                    self._accept_alone(tenant, arrival)
        self._desk.broker.acknowledge()

    def _parsed(self, incoming: IncomingEvent) -> Arrival | None:
        try:
            return Arrival(parse_event(incoming.raw), incoming.raw, incoming.run and _as_uuid(incoming.run))
        except BadEvent as error:
            self._quarantine(incoming.tenant, incoming.raw, incoming.run, str(error))
            return None

    def _accept_alone(self, tenant: str, arrival: Arrival) -> None:
        for _ in range(_TRIES_ALONE):
            failure = self._failure(tenant, [arrival])
            if failure is None:
                return
        self._quarantine(tenant, arrival.raw, arrival.run, str(failure))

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

        def keep() -> None:
            with self._desk.database.transaction(tenant) as transaction:
                events.quarantine(transaction, raw, origin, reason, live=not run)

        self._lifetime.patiently(keep)
        meters().count_events(quarantined=1)
        log.warning("event_quarantined", tenant=tenant, id=events.quarantine_key(raw))


def _as_uuid(run: str) -> str:
    try:
        return str(uuid.UUID(run))
    except ValueError:
        return _NO_RUN
