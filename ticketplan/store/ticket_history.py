"""What is read back from tickets' audit records outside the audit itself."""

import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from ticketplan.domain.ticket import Ticket
from ticketplan.store.database import Transaction


class Head(NamedTuple):
    records: int
    hash: str | None
    signed_seq: int | None
    signed_hash: str | None


def head(transaction: Transaction, ticket: str) -> Head:
    return transaction.typed(Head, "audit.head", ticket=ticket)[0]


def drafts(transaction: Transaction, ticket: Ticket) -> list[tuple[str, str | None]]:
    """The action and the text of each reply that was left as a draft since the customer last wrote."""
    return transaction.rows("audit.drafts", ticket=ticket.key, revision=ticket.text_revision)


def of_corrected(transaction: Transaction) -> Iterator[tuple[uuid.UUID, str, dict[str, Any], dict[str, Any] | None]]:
    """The ticket, kind, data and content of the events and corrections of each ticket that has had a correction."""
    return transaction.stream("audit.corrected")


def beginning(transaction: Transaction) -> tuple[bool, bool]:
    """Whether the tenant has any checkpoint, and whether it has any record."""
    return transaction.typed(lambda signed, written: (signed, written), "checkpoints.beginning")[0]
