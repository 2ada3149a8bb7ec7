"""Reads the events between two horizons. Their order there is fixed, so any replica can go on from any of them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic_core import from_json

from ticketplan.domain.keys import timestamp
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.stream.events import CHANGE, Event, Progress, has_text, of_note
from ticketplan.store import feed
from ticketplan.store.database import Transaction
from ticketplan.store.feed import Horizon

RECORDS_AT_ONCE = 1000
_MOST_RECORDS = 100_000

Place = tuple[str, int, int, int]
"""The ticket's key, the record, the note after it or 0, and which of its events."""

_PLACE = re.compile(r"([0-9a-f-]{36})\.([0-9]{1,10})\.([0-9]{1,18})\.([0-9]{1,4})")


class Cursor(NamedTuple):
    """All before `since` has been sent, and of what lies between that and `until`, all up to `place`."""

    since: Horizon
    until: Horizon | None = None
    place: Place | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            if "_" not in text:
                return cls(Horizon.parse(text))
            since, until, place = text.split("_")
            if found := _PLACE.fullmatch(place):
                numbers = int(found[2]), int(found[3]), int(found[4])
                return cls(Horizon.parse(since), Horizon.parse(until), (found[1], *numbers))
        except ValueError:
            pass
        raise Problem(422, "Last-Event-ID: give the id of the last event that you got, unchanged, or 0 for all.")


class Frame(NamedTuple):
    place: Place
    source: str
    is_change: bool
    content: bytes


@dataclass(frozen=True)
class Span:
    until: Horizon
    by_ticket: dict[str, list[Frame]]
    """By the ticket's id in its source."""
    frames: list[Frame]


def read(transaction: Transaction, since: Horizon, until: Horizon, keys: Sequence[str] | None = None) -> Span:
    """With `keys`, of those tickets alone."""
    rows, notes = feed.read(transaction, since, until, keys, _MOST_RECORDS)
    if len(rows) == _MOST_RECORDS:
        raise Problem(410, "That is too much to read at once. Go on from an id that this same stream gave you.")
    found = [*_of_records(transaction, rows), *map(_of_note, notes)]
    span = Span(until, defaultdict(list), [])
    for place, event in sorted(found, key=lambda pair: pair[0]):
        name = f"{since}_{until}_{'.'.join(map(str, place))}"
        # As ASCII, since some readers end a line at characters that JSON allows raw.
        content = f"id: {name}\nevent: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
        span.frames.append(frame := Frame(place, event["source"], event["type"] == CHANGE, content))
        span.by_ticket[event["ticket"]].append(frame)
    return span


def _of_note(row: feed.Note) -> tuple[Place, Event]:
    about = {"ticket": row.subject, "source": row.source, "time": timestamp(row.made_at)}
    return (row.ticket, row.seq, row.number, 0), of_note(row.kind, row.body) | about


def _of_records(transaction: Transaction, rows: Sequence[feed.Record]) -> Iterator[tuple[Place, Event]]:
    records = [from_json(row.body) for row in rows]
    plans = _plans_before(transaction, rows)
    spoken = [(row.ticket, row.seq) for row, record in zip(rows, records, strict=True) if has_text(record)]
    texts = feed.texts(transaction, spoken)
    for row, record, following in zip(rows, records, [*rows[1:], None], strict=False):
        events = plans[row.ticket].take(record, texts.get((row.ticket, row.seq)))
        if following is None or (following.ticket, following.txid) != (row.ticket, row.txid):
            events += plans[row.ticket].commit()
        about = {key: record[key] for key in ("ticket", "source", "time", "seq")}
        for part, event in enumerate(events):
            yield (row.ticket, row.seq, 0, part), event | about


def _plans_before(transaction: Transaction, rows: Sequence[feed.Record]) -> dict[str, Progress]:
    plans: dict[str, Progress] = defaultdict(Progress)
    firsts = {row.ticket: row.seq for row in reversed(rows)}
    for ticket, body in feed.plans_before(transaction, [(key, seq) for key, seq in firsts.items() if seq > 1]):
        plans[ticket].take(from_json(body))
        plans[ticket].commit()
    return plans
