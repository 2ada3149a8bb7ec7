"""The work table. Postgres holds the work; a message only delivers it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from store.database import Transaction
from tickets.work import Delivery, Outgoing, Queue


def release(transaction: Transaction, queues: Iterable[Queue], cap: int) -> list[Outgoing]:
    return _outgoing(transaction, transaction.rows("work.release", queues=[queue.value for queue in queues], cap=cap))


def republish(transaction: Transaction, queue: Queue, before: datetime) -> list[Outgoing]:
    return _outgoing(transaction, transaction.rows("work.republish", queue=queue.value, before=before))


def claim(transaction: Transaction, delivery: Delivery) -> int | None:
    """The number of this attempt, or None if the work is no longer wanted."""
    row = transaction.row("work.claim", ticket=delivery.ticket, id=delivery.work)
    return row.attempts if row else None


def claim_reading(transaction: Transaction, delivery: Delivery) -> int | None:
    """The same for the NLP service, where several copies of one request can start at once."""
    row = transaction.row("work.claim_reading", ticket=delivery.ticket, id=delivery.work, sent=delivery.sent)
    return row.attempts if row else None


def keep_alive(transaction: Transaction, delivery: Delivery, extra: timedelta) -> None:
    transaction.rows("work.keep_alive", ticket=delivery.ticket, id=delivery.work, extra=extra)


def delay(transaction: Transaction, delivery: Delivery, by: timedelta, outage: str | None = None) -> None:
    """Try again later. An outage is shown to whoever waits for the ticket, and uses up no attempt."""
    transaction.rows(
        "work.delay", ticket=delivery.ticket, id=delivery.work, by=by, reason=outage, forgive=outage is not None
    )


def note_progress(transaction: Transaction, queue: Queue, sent: datetime) -> None:
    transaction.rows("work.note_progress", queue=queue.value, sent=sent)


def progress(transaction: Transaction) -> dict[str, datetime]:
    return dict(transaction.rows("work.progress"))


def _outgoing(transaction: Transaction, rows: list[Any]) -> list[Outgoing]:
    return [
        Outgoing(
            Queue(row.queue),
            row.payload
            | {"tenant": transaction.tenant, "ticket": row.ticket_id, "work": row.id}
            | {"sent": row.alive_at.isoformat(), "again": row.again},
        )
        for row in sorted(rows, key=lambda row: row.alive_at)
    ]
