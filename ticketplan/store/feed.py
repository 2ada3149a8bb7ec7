"""Follows what has been committed, with a cursor that skips nothing and that no open transaction can hold up.

Transaction ids do not commit in order, so the cursor is a snapshot: it says of every id whether it had committed.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from ticketplan.domain.jobs import Delivery, ReadReply
from ticketplan.store.database import Transaction, as_keys

_WRITTEN = re.compile(r"[0-9]{1,18}(\.[0-9]{1,18}){0,1000}")


class Horizon(NamedTuple):
    """Has every transaction below `below`, but those that were still `running`."""

    below: int
    running: frozenset[int] = frozenset()

    def __str__(self) -> str:
        return ".".join(map(str, [self.below, *sorted(self.below - one for one in self.running)]))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError."""
        below, *behind = map(int, text.split(".")) if _WRITTEN.fullmatch(text) else (-1,)
        if below < 0 or not all(0 < gap <= below for gap in behind):
            raise ValueError("not a horizon")
        return cls(below, frozenset(below - gap for gap in behind))

    def cut(self, below: int) -> "Horizon":
        return Horizon(below, frozenset(one for one in self.running if one < below)) if below < self.below else self


START = Horizon(0)


def now(transaction: Transaction) -> Horizon:
    _, below, running = transaction.row("feed.now").snapshot.split(":")
    return Horizon(int(below), frozenset(map(int, filter(None, running.split(",")))))


def between(since: Horizon, until: Horizon) -> dict[str, Any]:
    """The parameters of a statement on what `until` has and `since` has not."""
    late, running = (as_keys(map(str, ids)) for ids in (since.running - until.running, until.running))
    return {"since": str(since.below), "below": str(until.below), "late": late, "running": running}


def toward(transaction: Transaction, since: Horizon, goal: Horizon, most: int) -> Horizon:
    """A horizon about `most` records on, or else `goal`. It never has a ticket's record without the earlier ones."""
    row = transaction.row("feed.cut", most=most, **between(since, goal))
    until = goal.cut(int(row.txid) + 1) if row else goal
    # A transaction can get its id, wait for a ticket's lock, and then write after one with a higher id.
    while until != goal and (
        earlier := transaction.row("feed.overtaken", goal=str(goal.below), **between(since, until)).txid
    ):
        until = goal.cut(int(earlier) + 1)
    return until


def note_writing(transaction: Transaction, notice: ReadReply) -> None:
    if transaction.row("feed.hold_work", ticket=notice.ticket, id=notice.work):
        transaction.rows("feed.note", ticket=notice.ticket, kind="writing", body=notice.written, at=notice.answered)


def note_delay(transaction: Transaction, delivery: Delivery, words: str) -> None:
    """Only the first time that this work is put off."""
    work = transaction.row("feed.hold_work", ticket=delivery.row, id=delivery.work)
    if work and work.delayed_since is None:
        transaction.rows("feed.note", ticket=delivery.ticket, kind="delay", body=words, at=None)


def being_written(transaction: Transaction, ticket: str) -> str:
    """The draft so far, if one is being written."""
    return "".join(transaction.column("feed.writing", ticket=ticket))


class Record(NamedTuple):
    ticket: str
    seq: int
    txid: str
    body: str


class Note(NamedTuple):
    ticket: str
    seq: int
    number: int
    kind: str
    body: str
    made_at: datetime
    source: str
    subject: str


def read(
    transaction: Transaction, since: Horizon, until: Horizon, keys: Sequence[str] | None, limit: int
) -> tuple[list[Record], list[Note]]:
    """The records come by ticket and in order. With `keys`, it reads of those tickets alone."""
    bounds = between(since, until) | {"tickets": None if keys is None else as_keys(keys), "limit": limit}
    records = transaction.rows("feed.records" if keys is None else "feed.records_of", **bounds)
    return sorted(map(Record._make, records)), transaction.typed(Note, "feed.notes", **bounds)


def texts(transaction: Transaction, places: Sequence[tuple[str, int]]) -> dict[tuple[str, int], str | None]:
    """The text that is attached to each record, by its ticket and number."""
    return {(row.ticket, row.seq): row.text for row in _at(transaction, "feed.texts", places)}


def plans_before(transaction: Transaction, places: Sequence[tuple[str, int]]) -> list[tuple[str, str]]:
    """The ticket and the body of the records that say how far each plan had come before that record."""
    return [(row.ticket, row.body) for row in _at(transaction, "feed.plans", places)]


def _at(transaction: Transaction, statement: str, places: Sequence[tuple[str, int]]) -> list[Any]:
    tickets, seqs = as_keys(ticket for ticket, _ in places), as_keys(str(seq) for _, seq in places)
    return transaction.rows(statement, tickets=tickets, seqs=seqs) if places else []
