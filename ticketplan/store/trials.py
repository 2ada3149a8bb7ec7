"""Where the NLP service's answer about a text of no ticket waits for whoever asked."""

from datetime import datetime

from ticketplan.domain.jobs import ReadReply
from ticketplan.store.database import Transaction


def begin(transaction: Transaction, key: str) -> datetime:
    return transaction.value(datetime, "trials.begin", id=key)


def answer(transaction: Transaction, reply: ReadReply) -> None:
    transaction.rows("trials.answer", id=reply.work, answer=reply.model_dump_json())


def collect(transaction: Transaction, key: str) -> ReadReply | None:
    """None while there is no answer. One is given once, and then forgotten."""
    row = transaction.row("trials.collect", id=key)
    return ReadReply.model_validate_json(row.answer) if row else None
