"""Splits a batch by bytes. A short message can point to a long ticket, and a stage holds all its tickets at once."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ticketplan.consumers.config import BATCH_BYTES
from ticketplan.store import tickets
from ticketplan.store.database import Database

T = TypeVar("T")

# So few are not worth a trip to the database.
_FEW = 4


def by_ticket_size(database: Database, tenant: str, items: Sequence[T], ticket: Callable[[T], str]) -> list[list[T]]:
    """In their order. `ticket` gives the key of an item's ticket. Raises OutageError."""
    if len(keys := set(map(ticket, items))) <= _FEW:
        return [list(items)] if items else []
    with database.transaction(tenant, by_key=True) as transaction:
        sizes = tickets.sizes(transaction, keys)
    batches: list[list[T]] = [[]]
    opened: set[str] = set()
    size = 0
    for item in items:
        if (key := ticket(item)) not in opened:
            if size >= BATCH_BYTES:
                batches.append([])
                opened, size = set(), 0
            opened.add(key)
            size += sizes.get(key, 0)
        batches[-1].append(item)
    return batches
