"""Accepted events, and the quarantine for those that cannot be accepted."""

import hashlib
import uuid
from collections.abc import Sequence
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
