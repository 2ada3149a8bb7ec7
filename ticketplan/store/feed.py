"""Follows what has been committed, with a cursor that skips nothing and that no open transaction can hold up.

Transaction ids do not commit in order, so the cursor is a snapshot: it says of every id whether it had committed.
"""

import re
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
