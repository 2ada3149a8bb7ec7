"""Events that are accepted, and still to be folded into their tickets."""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ticketplan.domain.customers import record_key
from ticketplan.domain.events import Created, Event, Merged, Message
from ticketplan.domain.fold import requester_of
from ticketplan.domain.keys import key_of
from ticketplan.store.database import Database, Transaction, as_json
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


class Claim(NamedTuple):
    place: int
    attempts: int
    ticket_id: str | None


def tenants_with_some(database: Database) -> set[str]:
    return set(database.run("", lambda transaction: transaction.column("inbox.tenants")))


def span(transaction: Transaction) -> tuple[int | None, int | None]:
    """The first and the last place that is taken."""
    return transaction.typed(lambda first, last: (first, last), "erasure.unfolded")[0]


def claim(transaction: Transaction, limit: int, most_bytes: int, lease: timedelta) -> list[Claim]:
    """The oldest, in their order. It counts an attempt for each."""
    return sorted(transaction.typed(Claim, "inbox.claim", limit=limit, bytes=most_bytes, lease=lease))


def release(transaction: Transaction, places: list[int], *, uncounted: int) -> None:
    transaction.rows("inbox.let_go", places=places, forgiven=uncounted)


def take(transaction: Transaction, places: list[int], *, forget: bool = False) -> list[tuple[bytes, datetime]]:
    """The bytes of each and when it came. With `forget`, they count as new when they come again."""
    # Without its bytes, its ticket was erased meanwhile.
    rows = [row for row in transaction.rows("inbox.take", places=places) if row.raw is not None]
    for row in rows if forget else ():
        transaction.rows("inbox.forget", id=row.id)
    return [(row.raw, row.received_at + timedelta(microseconds=row.number)) for row in rows]
