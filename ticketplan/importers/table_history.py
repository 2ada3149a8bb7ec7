"""Decides what a row is to its ticket: the first, a repeat, a later state, or a clash of ids."""

import hashlib
import json
import sqlite3
from collections.abc import Callable
from typing import Any, NamedTuple

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event, parse_event

Json = dict[str, Any]


class RowEvents(NamedTuple):
    created: Json
    messages: list[Json]
    update: Callable[[], Json | None]
    """The row as a change at its time of update, if it has one. Its `id` is the helpdesk's count of changes, if any."""


def short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


class History:
    def __init__(self) -> None:
        # An unnamed SQLite database spills to a temporary file, which keeps memory flat.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, digest, origin, line, rows, first_update)")

    def close(self) -> None:
        self._seen.close()

    def events(self, reading: RowEvents, line: int) -> list[Event]:
        """Raises InvalidEventError."""
        raw = _encoded(reading.created)
        created, messages = parse_event(raw), [parse_event(_encoded(message)) for message in reading.messages]
        digest, data = hashlib.sha256(raw).digest()[:16], reading.created["data"]
        # What the rows of one ticket have in common.
        origin = short_hash([data.get("body"), reading.created.get("time") or data.get("title")])
        first = self._seen.execute("SELECT * FROM seen WHERE id = ?", (created.subject,)).fetchone()
        if first is None or first[1] == digest:
            try:
                update = _numbered(reading.update(), 0)
            except InvalidEventError:
                # A ticket of one row needs no time of update.
                update = None
            kept = (created.subject, digest, origin, line, update and _encoded(update))
            self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, 1, ?)", kept)
            # The row's status is newer than all its comments.
            if update and messages:
                messages.append(parse_event(_encoded(update | {"data": update["data"] | {"fields": {}}})))
            elif messages and data.get("status") in ("solved", "closed"):
                messages.append(parse_event(_encoded(_solved_last(reading, messages))))
            return [created, *messages]
        _, _, first_origin, first_line, rows, first_update = first
        update = _numbered(reading.update(), rows)
        if not (update and first_update) or origin != first_origin:
            # It would have the first row's event id, and be dropped later as a repeat of it.
            raise InvalidEventError(
                f"line {first_line} has the same id and other content; "
                "give each ticket its own id, or name another column with --id-column"
            )
        self._seen.execute("UPDATE seen SET rows = rows + 1 WHERE id = ?", (created.subject,))
        later, earlier = parse_event(_encoded(update)), parse_event(first_update)
        # Where the rows are not in order of time, the first one's state has to outlast this one's.
        return [*messages, later, *([earlier] if (later.time, later.id) < (earlier.time, earlier.id) else [])]


def _solved_last(reading: RowEvents, messages: list[Event]) -> Json:
    """For a row that does not say when it was solved. At the last comment's time, its id puts it after that."""
    created, last = reading.created, max(filter(None, (one.time for one in messages)), default=None)
    update = {"type": "ticket.updated", "id": f"{created['subject']}/solved/{len(messages):04}"}
    return created | update | {"time": last and last.isoformat(), "data": {"status": created["data"]["status"]}}


def _numbered(update: Json | None, position: int) -> Json | None:
    """Of changes in the same minute, the one with the greater id wins."""
    if update is None:
        return None
    return update | {"id": f"{update['subject']}/updated/{update['id'] or position:0>6}-{short_hash(update['data'])}"}


def _encoded(event: Json) -> bytes:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":")).encode()
