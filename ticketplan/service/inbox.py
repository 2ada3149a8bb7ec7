"""Long lists of events. Folding costs far more than storing, so the gateway only stores them, and ingest folds them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from ticketplan.consumers.config import BATCH_BYTES
from ticketplan.domain.errors import OutageError
from ticketplan.domain.events import parse_event
from ticketplan.service.batches import by_ticket_size
from ticketplan.service.ingestion import Arrival, fold_in, store
from ticketplan.service.quarantine import KILLS_INGEST, TRIES_ALONE, set_aside, why_refused
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import events, inbox
from ticketplan.store.database import Transaction
from ticketplan.telemetry.metrics import meters

BATCH = 200

# From claiming events to locking them. While they are being folded, the lock keeps other workers off.
_LEASE = timedelta(seconds=2)


def put(uow_factory: UnitOfWorkFactory, tenant: str, arrivals: Sequence[Arrival]) -> set[str]:
    """Once this returns, the events are committed. Gives the keys of those that were new."""
    uow_factory.register_helpdesks(tenant)
    with uow_factory.database.transaction(tenant) as transaction:
        new, _ = store(transaction, arrivals)
        inbox.put(transaction, [(one.event, one.raw) for one in new])
    meters().count_events(accepted=len(new), duplicate=len(arrivals) - len(new))
    return {events.event_key(one.event) for one in new}


def fold_next(uow_factory: UnitOfWorkFactory, tenant: str) -> bool:
    """True if more may wait. Raises OutageError.

    An attempt is counted before the work, since an event that kills the process cannot count itself.
    """
    with uow_factory.database.transaction(tenant) as transaction:
        claimed = inbox.claim(transaction, BATCH, BATCH_BYTES, _LEASE)
    places = [row.place for row in claimed]
    if claimed and claimed[0].attempts > 1 + TRIES_ALONE:
        _quarantine(uow_factory, tenant, places, KILLS_INGEST)
        return True
    try:
        for some in by_ticket_size(uow_factory.database, tenant, claimed, lambda row: row.ticket_id or inbox.ANYONE):
            fold_in(uow_factory, tenant, partial(_take, places=[row.place for row in some]))
    except OutageError:
        with suppress(OutageError):
            uow_factory.database.run(tenant, partial(inbox.release, places=places, uncounted=1))
        raise
    except Exception as error:
        if claimed[0].attempts > 1:
            _quarantine(uow_factory, tenant, places, why_refused(error))
        else:
            uow_factory.database.run(tenant, partial(inbox.release, places=places, uncounted=0))
    return bool(claimed)


def _take(transaction: Transaction, places: list[int]) -> list[Arrival]:
    return [Arrival(parse_event(raw), raw, time=time) for raw, time in inbox.take(transaction, places)]


def _quarantine(uow_factory: UnitOfWorkFactory, tenant: str, places: list[int], reason: str) -> None:
    with uow_factory.database.transaction(tenant) as transaction:
        for raw, _ in inbox.take(transaction, places, forget=True):
            set_aside(transaction, raw, "a list of events", reason)
