"""Accepted events, and the quarantine for those that cannot be accepted."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.events import Event
from ticketplan.domain.keys import key_of
from ticketplan.domain.sanitiser import clean_text
from ticketplan.store.database import Transaction, as_keys


def event_key(event: Event) -> str:
    return key_of(event.source, event.id)


def quarantine_key(raw: bytes) -> str:
    return str(uuid.UUID(hashlib.sha256(raw).hexdigest()[:32]))


class Accepted(NamedTuple):
    new: set[str]
    behind: set[str]
    """The new ones whose tickets have earlier events that are still to be folded."""


def accept(transaction: Transaction, events: Sequence[tuple[Event, bytes]], *, live: bool = True) -> Accepted:
    """Store the bytes. An event is also new if it comes live and only a dry run has brought it before."""
    by_key = {event_key(event): (key_of(event.source, event.subject), raw) for event, raw in events}

    def store(statement: str, keys: Sequence[str]) -> dict[str, bool]:
        about = {"tickets": as_keys(by_key[key][0] for key in keys), "raws": [by_key[key][1] for key in keys]}
        return dict(transaction.rows(statement, ids=as_keys(keys), live=live, **about)) if keys else {}

    new = store("events.accept", list(by_key))
    new |= store("events.make_live", [key for key in by_key if live and key not in new])
    return Accepted(set(new), {key for key, behind in new.items() if behind})


def quarantine(transaction: Transaction, raw: bytes, origin: str, reason: str, *, live: bool) -> None:
    """Without `live`, a retry is a dry run."""
    told = {"origin": clean_text(origin), "reason": clean_text(reason)}
    transaction.rows("events.quarantine", id=quarantine_key(raw), raw=raw, live=live, **told)


def is_known(transaction: Transaction, key: str) -> bool:
    return bool(transaction.rows("events.known", ids=as_keys([key])))


def stored(transaction: Transaction, keys: list[str], *, live: bool) -> dict[str, bytes]:
    """With `live`, not those that only a dry run has brought."""
    return dict(transaction.rows("events.stored", ids=keys, live=live))


def move(transaction: Transaction, event: Event, ticket: str) -> None:
    """To the ticket on which it landed, so that erasing that ticket finds the bytes."""
    transaction.rows("events.move", id=event_key(event), ticket=ticket)


def begin_attempt(transaction: Transaction, key: str) -> int:
    """The number of this attempt to take in the bytes that have this quarantine key."""
    return transaction.value(int, "deliveries.begin_attempt", id=key)


def end_attempts(transaction: Transaction, key: str, *, accepted: bool) -> None:
    transaction.rows("deliveries.end_attempts", id=key, accepted=accepted)


class Quarantined(NamedTuple):
    received_at: datetime
    id: str
    origin: str
    reason: str
    size: int
    start: bytes


def all_quarantined(transaction: Transaction) -> Iterator[Quarantined]:
    return (Quarantined(**row._asdict()) for row in transaction.stream("events.quarantined"))


def in_quarantine(transaction: Transaction, key: str) -> tuple[bytes, bool] | None:
    """Its bytes, and whether it came live."""
    return transaction.first(lambda raw, live: (raw, live), "events.in_quarantine", id=key)


def leave_quarantine(transaction: Transaction, key: str) -> None:
    transaction.rows("events.leave_quarantine", id=key)
