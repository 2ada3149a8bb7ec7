"""Long lists of events. Folding costs far more than storing, so the gateway only stores them, and ingest folds them."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

import structlog

from consumers.accepting import Arrival, fold_in, why_refused, without_repeats
from consumers.desk import Desk
from consumers.metrics import meters
from store import events
from store.database import Database, Transaction
from tickets.errors import Outage
from tickets.events import parse_event

log = structlog.get_logger()

BATCH = 200

_LAST_PLACE = 2**63 - 1


def put(desk: Desk, tenant: str, arrivals: Sequence[Arrival]) -> set[str]:
    """Once this returns, the events are committed. Gives the keys of those that were new."""
    unique = without_repeats(arrivals)
    desk.register_helpdesks(tenant)
    with desk.database.transaction(tenant) as transaction:
        new = events.accept(transaction, [(one.event, one.raw) for one in unique.values()])
        transaction.rows("inbox.put", ids=[key for key in unique if key in new])
    meters().count_events(accepted=len(new), duplicate=len(arrivals) - len(new))
    return new


def tenants_with_some(database: Database) -> set[str]:
    with database.transaction("") as transaction:
        return {row.tenant_id for row in transaction.rows("inbox.tenants")}


def fold_next(desk: Desk, tenant: str) -> bool:
    """True if more may wait. Raises Outage."""
    try:
        return len(fold_in(desk, tenant, partial(_take, first=0, last=_LAST_PLACE))) == BATCH
    except Outage:
        raise
    except Exception:
        with desk.database.transaction(tenant) as transaction:
            places = [row.place for row in transaction.rows("inbox.next", limit=BATCH)]
    for place in places:
        _fold_alone(desk, tenant, place)
    return True


def _take(transaction: Transaction, first: int, last: int) -> list[Arrival]:
    arrivals = []
    for row in transaction.rows("inbox.take", first=first, last=last, limit=BATCH):
        # Without its bytes, its ticket was erased meanwhile.
        if row.raw is not None:
            event = parse_event(row.raw)
            # One that states no time must not pass for newer than what was posted after it.
            if event.time is None:
                event.time = row.received_at + timedelta(microseconds=row.number)
                event.model_fields_set.discard("time")
            arrivals.append(Arrival(event, row.raw))
    return arrivals


def _fold_alone(desk: Desk, tenant: str, place: int) -> None:
    try:
        fold_in(desk, tenant, partial(_take, first=place, last=place))
        return
    except Outage:
        raise
    except Exception as error:
        reason = why_refused(error)
    with desk.database.transaction(tenant) as transaction:
        for row in transaction.rows("inbox.take", first=place, last=place, limit=1):
            transaction.rows("inbox.forget", id=row.id)
            events.quarantine(transaction, row.raw, "a list of events", reason, live=True)
            meters().count_events(quarantined=1)
            log.warning("event_quarantined", tenant=tenant, id=events.quarantine_key(row.raw))
