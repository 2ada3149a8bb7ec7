"""Events that are accepted, and still to be folded into their tickets."""

import uuid
from collections.abc import Sequence

from ticketplan.domain.customers import record_key
from ticketplan.domain.events import Created, Event, Merged, Message
from ticketplan.domain.fold import requester_of
from ticketplan.domain.keys import key_of
from ticketplan.store.database import Transaction, as_json
from ticketplan.store.events import event_key

ANYONE = str(uuid.UUID(int=0))
"""In place of a customer, for an event that may concern any ticket."""


def put(transaction: Transaction, events: Sequence[tuple[Event, bytes]]) -> None:
    rows = [
        {"id": event_key(event), "ticket": key_of(event.source, event.subject), "customer": _customer(event)}
        | {"size": len(raw), "is_message": isinstance(event.data, Message)}
        for event, raw in events
    ]
    if rows:
        transaction.rows("inbox.put", rows=as_json(rows), anyone=ANYONE)


def _customer(event: Event) -> str | None:
    """Whose other tickets it concerns."""
    if isinstance(event.data, Created) and event.data.requester:
        return record_key(requester_of(event.data))
    return ANYONE if isinstance(event.data, Merged) else None
