"""The inbox: accepted events, and the quarantine for those that cannot be accepted."""

import hashlib
import uuid
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from store.database import Transaction, as_keys
from tickets.cleaning import clean_text
from tickets.events import Event
from tickets.keys import key_of


class Terms(NamedTuple):
    """How an event's ticket is worked: whether writes go out, and by which policy if not the published one."""

    live: bool = True
    policy: str | None = None


def event_key(event: Event) -> str:
    return key_of(event.source, event.id)


def quarantine_key(raw: bytes) -> str:
    return str(uuid.UUID(hashlib.sha256(raw).hexdigest()[:32]))


def accept(transaction: Transaction, events: Sequence[tuple[Event, bytes]]) -> set[str]:
    """Store the bytes, and give the keys of the events that are new."""
    rows = transaction.rows(
        "events.accept",
        ids=as_keys(event_key(event) for event, _ in events),
        tickets=as_keys(key_of(event.source, event.subject) for event, _ in events),
        raws=[raw for _, raw in events],
    )
    return {row.id for row in rows}


def quarantine(transaction: Transaction, raw: bytes, origin: str, reason: str, *, live: bool) -> None:
    """Without `live`, a retry is a dry run."""
    told = {"origin": clean_text(origin), "reason": clean_text(reason)}
    transaction.rows("events.quarantine", id=quarantine_key(raw), raw=raw, live=live, **told)


def start_run(transaction: Transaction, terms: Terms) -> str:
    run = str(uuid.uuid4())
    transaction.rows("events.start_run", id=run, live=terms.live, policy=terms.policy)
    return run


def terms_of(transaction: Transaction, runs: Iterable[str]) -> dict[str, Terms]:
    ids = list(runs)
    return {row.id: Terms(row.live, row.policy) for row in transaction.rows("events.runs", ids=ids)} if ids else {}
