"""Each helpdesk's cursor, and the lease under which one clock at a time moves it."""

from datetime import datetime
from typing import NamedTuple

from ticketplan.store.database import Transaction


class Claim(NamedTuple):
    name: str
    lease: str
    cursor: str | None
    failures: int


class Progress(NamedTuple):
    polled_at: datetime | None
    next_at: datetime
    failures: int
    """In a row."""
    failure: str | None


def hurry(transaction: Transaction, name: str) -> None:
    """Have the connection polled now or, if a poll is under way, once more after it. A pause after a failure holds."""
    transaction.rows("polling.hurry", name=name)


def waiting(transaction: Transaction) -> set[str]:
    """The connections that are not due."""
    return {row.name for row in transaction.rows("polling.waiting")}


def claim(transaction: Transaction, name: str, since: datetime, seconds: float) -> Claim | None:
    """None if it is not due, or another clock has it. There is no cursor if `since` has moved back."""
    row = transaction.row("polling.claim", name=name, since=since, seconds=seconds)
    return Claim(name, row.lease, row.cursor, row.failures) if row else None


def renew(transaction: Transaction, held: Claim, seconds: float) -> None:
    transaction.rows("polling.renew", name=held.name, lease=held.lease, seconds=seconds)


def advance(transaction: Transaction, held: Claim, cursor: str, next_in: float) -> bool:
    """False if the lease has gone to another clock, whose cursor then stands."""
    return bool(transaction.row("polling.advance", name=held.name, lease=held.lease, cursor=cursor, seconds=next_in))


def fail(transaction: Transaction, held: Claim, reason: str, pause: float) -> None:
    transaction.rows("polling.fail", name=held.name, lease=held.lease, reason=reason, seconds=pause)


def progress(transaction: Transaction) -> dict[str, Progress]:
    return {row.name: Progress(*row[1:]) for row in transaction.rows("polling.all")}
