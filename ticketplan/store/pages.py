"""Lists that go on from the last row that was shown. A row begins with its sort key."""

import uuid
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ticketplan.store.database import Transaction, as_keys
from ticketplan.store.events import Quarantined

After = tuple[datetime | None, uuid.UUID]
"""The time and the id of the last row that was shown."""

START: After = None, uuid.UUID(int=0)


class Listed(NamedTuple):
    first_seen: datetime
    id: str
    updated_at: datetime
    state: str


class Parked(NamedTuple):
    first_seen: datetime
    id: str
    source: str
    subject: str
    reason: str
    updated_at: datetime


class Message(NamedTuple):
    sent_at: datetime
    seq: int
    role: str
    public: bool
    body: str


class Record(NamedTuple):
    txid: str
    ticket: str
    seq: int
    body: str
    hash: str
    attachment: str | None


def bounds(after: After, limit: int) -> dict[str, object]:
    """The parameters of a statement that goes by time and id."""
    return {"time": after[0], "id": after[1], "limit": limit}


def tickets(
    transaction: Transaction,
    after: After,
    limit: int,
    *,
    standing: str | None,
    source: str | None,
    subject: str | None,
    asking: bool | None,
    needs_person: bool | None,
) -> list[Listed]:
    """The newest first."""
    filters = {
        "standing": standing,
        "source": source,
        "subject": subject,
        "asking": asking,
        "needs_person": needs_person,
    }
    return transaction.typed(Listed, "pages.tickets", **filters, **bounds(after, limit))


def asking(transaction: Transaction, after: After, limit: int) -> list[Listed]:
    return transaction.typed(Listed, "pages.asking", **bounds(after, limit))


def parked(transaction: Transaction, after: After, limit: int) -> list[Parked]:
    return transaction.typed(Parked, "pages.parked", **bounds(after, limit))


def all_parked(transaction: Transaction) -> list[Parked]:
    """Those that have waited longest first."""
    return sorted(
        transaction.typed(Parked, "pages.parked", time=None, id=START[1], limit=None), key=lambda one: one.updated_at
    )


def quarantine(transaction: Transaction, after: After, limit: int) -> list[Quarantined]:
    return transaction.typed(Quarantined, "pages.quarantine", **bounds(after, limit))


def messages(
    transaction: Transaction,
    ticket: str,
    after: tuple[datetime | None, int] = (None, 0),
    limit: int | None = None,
    *,
    private: bool,
) -> list[Message]:
    """Without `private`, only what the customer may see."""
    return transaction.typed(
        Message, "pages.messages", ticket=ticket, all=private, time=after[0], seq=after[1], limit=limit
    )


def replies(transaction: Transaction, tickets: Iterable[str]) -> dict[str, list[str]]:
    """By ticket, the texts that the agent has sent the customer, oldest first."""
    return dict(transaction.rows("pages.replies", ids=as_keys(tickets)))


def records(
    transaction: Transaction, ticket: str, after: int, limit: int, kind: str | None, *, text: bool
) -> list[Record]:
    return transaction.typed(Record, "pages.records", ticket=ticket, seq=after, kind=kind, text=text, limit=limit)


def all_records(
    transaction: Transaction, after: tuple[int, uuid.UUID, int], limit: int, kind: str | None, *, text: bool
) -> list[Record]:
    """Of all tickets, by transaction."""
    place = {"txid": str(after[0]), "ticket": after[1], "seq": after[2]}
    return transaction.typed(Record, "pages.feed", kind=kind, text=text, limit=limit, **place)
