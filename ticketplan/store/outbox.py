"""The work table. Postgres holds the work; a message only delivers it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ticketplan.domain.jobs import Delivery, Job, Outgoing, Queue
from ticketplan.store.database import Transaction


class InFlightLimit(NamedTuple):
    """A tenant's places in the queues."""

    cap: int
    freed: Queue | None = None
    """The queue in which each of the saved tickets has held one until now."""
    run: str | None = None
    """Set for the workers of a `ticketplan run`, which take no other work."""


def release(transaction: Transaction, queues: Iterable[Queue], cap: int, run: str | None = None) -> list[Outgoing]:
    names = [queue.value for queue in queues]
    return _outgoing(transaction, transaction.rows("work.release", queues=names, cap=cap, run=run))


def republish(transaction: Transaction, queue: Queue, before: datetime, run: str | None = None) -> list[Outgoing]:
    return _outgoing(transaction, transaction.rows("work.republish", queue=queue.value, before=before, run=run))


def republish_expired(transaction: Transaction, run: str | None = None) -> list[Outgoing]:
    """Calls whose worker has not reported in time. No message is out for them, so there is nothing to wait for."""
    return _outgoing(transaction, transaction.rows("work.expired", run=run))


def claim(transaction: Transaction, delivery: Delivery) -> int | None:
    """The number of this attempt, or None if the work is no longer wanted."""
    row = transaction.row("work.claim", ticket=delivery.row, id=delivery.work)
    return row.attempts if row else None


def claim_reading(transaction: Transaction, delivery: Delivery) -> int | None:
    """The same for the NLP service, where several copies of one request can start at once."""
    row = transaction.row("work.claim_reading", ticket=delivery.row, id=delivery.work, sent=delivery.sent)
    return row.attempts if row else None


def keep_alive(transaction: Transaction, delivery: Delivery, extra: timedelta) -> None:
    transaction.rows("work.keep_alive", ticket=delivery.row, id=delivery.work, extra=extra)


def delay(transaction: Transaction, delivery: Delivery, by: timedelta, outage: str | None = None) -> None:
    """Try again later. An outage is shown to whoever waits for the ticket, and uses up no attempt."""
    transaction.rows(
        "work.delay", ticket=delivery.row, id=delivery.work, by=by, reason=outage, forgive=outage is not None
    )


def note_progress(transaction: Transaction, queue: Queue, sent: datetime) -> None:
    transaction.rows("work.note_progress", queue=queue.value, sent=sent)


def progress(transaction: Transaction) -> dict[str, datetime]:
    return dict(transaction.rows("work.progress"))


def message(tenant: str, row: str, work: Job, sent: datetime, *, again: bool = False) -> Outgoing:
    """An asynchronous step's work is in a row of its own, and names its ticket in the payload."""
    names = {"tenant": tenant, "work": work.id, "sent": sent.isoformat(), "again": again}
    return Outgoing(work.queue, {"ticket": row} | work.payload | names)


def _outgoing(transaction: Transaction, rows: list[Any]) -> list[Outgoing]:
    return [
        message(transaction.tenant, ticket, Job(Queue(queue), payload, id=work), sent, again=again)
        for ticket, work, queue, payload, sent, again in sorted(rows, key=lambda row: row.alive_at)
    ]


class Busy(NamedTuple):
    ticket_id: str
    queue: str
    delay_reason: str | None


def at_work(transaction: Transaction, keys: list[str]) -> list[Busy]:
    return transaction.typed(Busy, "tickets.at_work", ids=keys)
