"""The tickets that wait for room, and the duplicates that wait for news of their original."""

from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.store.database import Transaction


class Waiting(NamedTuple):
    queue: WaitQueue
    tickets: int
    since: datetime


def summary(transaction: Transaction) -> list[Waiting]:
    return [Waiting(WaitQueue.from_text(text), *rest) for text, *rest in transaction.rows("places.summary")]


def occupied(transaction: Transaction) -> dict[str, WaitQueue]:
    """By key, the one with the most urgent ticket first."""
    return {key: WaitQueue.from_text(text) for key, text in transaction.rows("places.lines")}


def next_in(transaction: Transaction, queue_key: str, room: int, limit: int, run: str | None) -> list[str]:
    return transaction.column("places.next", line=queue_key, room=room, limit=limit, run=run)


def leave(transaction: Transaction, keys: list[str]) -> None:
    transaction.rows("places.clear", ids=keys)


def untold_duplicates(transaction: Transaction, limit: int, run: str | None) -> list[str]:
    return transaction.column("links.untold", limit=limit, run=run)


def take_news(transaction: Transaction, keys: list[str]) -> list[tuple[str, bool, str]]:
    """For each duplicate: its key, whether its original is solved, and the original's id. Each is given once."""
    return transaction.rows("links.tell", ids=keys)
