"""Reads the audit log. Records are written with their ticket, by `tickets.save`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from ticketplan.store.database import Transaction


class StoredRecord(NamedTuple):
    body: str
    hash: str
    attachment: str | None


def of_ticket(transaction: Transaction, key: str) -> list[StoredRecord]:
    return transaction.rows("audit.of_ticket", ticket=key)


def records(transaction: Transaction, *, with_text: bool) -> Iterator[StoredRecord]:
    return transaction.stream("audit.all", text=with_text)


def recent_decisions(transaction: Transaction, tickets: int) -> tuple[dict[str, str], list[StoredRecord]]:
    """The documents of the policies that made them, by hash, and the decisions of the newest tickets."""
    rows = transaction.rows("audit.recent_decisions", tickets=tickets)
    hashes = sorted({row.policy for row in rows})
    return {policy: transaction.row("policies.document", hash=policy).document for policy in hashes}, rows


def policy_documents(transaction: Transaction) -> Iterator[tuple[str, str]]:
    """Each stored policy's hash and document."""
    return ((row.hash, row.document) for row in transaction.stream("policies.all"))


def heads(transaction: Transaction) -> Iterator[dict[str, Any]]:
    """They come from the tickets' rows, not from the records, so a lost record shows."""
    return (
        {"source": row.source, "ticket": row.subject, "records": row.audit_seq, "hash": row.audit_head}
        for row in transaction.stream("audit.heads")
    )


def began(transaction: Transaction) -> datetime:
    return transaction.value(datetime, "audit.began")


def states_opened_between(
    transaction: Transaction, source: str | None, since: str | None, until: str | None
) -> Iterator[str]:
    return (row.state for row in transaction.stream("tickets.opened_between", source=source, since=since, until=until))
