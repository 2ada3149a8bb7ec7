"""The tasks that other agents have opened, each with its ticket and its owner."""

from datetime import datetime
from typing import Any, NamedTuple

from ticketplan.store.database import Transaction, as_json
from ticketplan.store.pages import After, bounds


class Task(NamedTuple):
    context: str
    ended: str | None
    verdict: dict[str, Any] | None
    source: str
    subject: str
    state: str
    seq: int
    changed_at: datetime


def begin(transaction: Transaction, ticket: str, context: str, owner: str) -> bool:
    """False if the context is another caller's."""
    transaction.rows("tasks.claim_context", context=context, owner=owner)
    if is_own := bool(transaction.rows("tasks.own_context", context=context, owner=owner)):
        transaction.rows("tasks.begin", ticket=ticket, context=context, owner=owner)
    return is_own


def read(transaction: Transaction, ticket: str, owner: str) -> Task | None:
    return transaction.first(Task, "tasks.read", ticket=ticket, owner=owner)


def said(transaction: Transaction, ticket: str, seq: int, limit: int) -> list[tuple[int, str, str, str | None]]:
    """The number, role, text and caller's id of the last messages that the customer may see, the oldest first."""
    return transaction.rows("tasks.said", ticket=ticket, seq=seq, limit=limit)[::-1]


def end(transaction: Transaction, ticket: str, task: Task, state: str, verdict: dict[str, Any]) -> bool:
    """False if the ticket has changed since `task` was read."""
    return bool(
        transaction.rows(
            "tasks.end", ticket=ticket, ended=state, seq=task.seq, at=task.changed_at, verdict=as_json(verdict)
        )
    )


def go_on(transaction: Transaction, ticket: str) -> None:
    transaction.rows("tasks.go_on", ticket=ticket)


def unended(transaction: Transaction, owner: str, context: str | None, limit: int) -> list[str]:
    return transaction.column("tasks.open", owner=owner, context=context, limit=limit)


def page(
    transaction: Transaction,
    owner: str,
    context: str | None,
    after: After,
    limit: int,
    *,
    ended: str | None,
    among: list[str],
    since: datetime | None,
) -> tuple[list[tuple[datetime, str, str]], int]:
    """The time, key and id of each, the last changed first, and how many there are on all pages.

    With `ended`, only those that ended in that state and those in `among`.
    """
    rows = transaction.rows(
        "tasks.list", owner=owner, context=context, state=ended, among=among, since=since, **bounds(after, limit)
    )
    return [row[:3] for row in rows if row.subject], rows[0].total
