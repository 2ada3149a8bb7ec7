"""What is waiting in a tenant, and for how long."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.jobs import Queue
from ticketplan.store.database import Transaction

EVENTS = "events"
PILES = ("approvals", "parked", "quarantined", "unanswered")


class Pile(NamedTuple):
    waiting: int = 0
    seconds: float | None = None
    """How long the oldest has waited. None if there is none, or nobody can tell."""
    reason: str | None = None

    def plus(self, other: "Pile") -> "Pile":
        ages = [pile.seconds for pile in (self, other) if pile.seconds is not None]
        return Pile(self.waiting + other.waiting, max(ages, default=None), self.reason or other.reason)


@dataclass
class Backlog:
    queues: dict[str, Pile]
    """Work in Postgres, whether or not its message is out. Add `in_broker` to the events."""
    approvals: Pile
    parked: Pile
    quarantined: Pile
    unanswered: Pile
    """Tickets whose customer waits for a person."""


def backlog(transaction: Transaction) -> Backlog:
    queues = {EVENTS: Pile(*transaction.row("backlog.inbox"))} | {queue.value: Pile() for queue in Queue}
    queues |= {row.queue: Pile(*row[1:]) for row in transaction.rows("backlog.work")}
    others = (
        Pile(*transaction.row(name))
        for name in ("backlog.approvals", "backlog.parked", "backlog.quarantined", "backlog.unanswered")
    )
    return Backlog(queues, *others)


def forgotten(transaction: Transaction) -> int:
    """How many unanswered tickets are neither being worked nor on a person's list."""
    return transaction.value(int, "backlog.forgotten")


def quarantined(transaction: Transaction) -> int:
    return transaction.value(int, "backlog.quarantined")


def is_delayed(transaction: Transaction) -> bool:
    return any(row.reason for row in transaction.rows("backlog.work"))


def note_heard(transaction: Transaction, sources: list[str]) -> None:
    transaction.rows("backlog.heard", names=sources)


def last_heard(transaction: Transaction) -> dict[str, datetime]:
    return dict(transaction.rows("backlog.sources"))
