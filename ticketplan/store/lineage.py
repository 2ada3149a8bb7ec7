"""Tells from the database itself whether it was restored or has failed over, and marks every tenant if so."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from ticketplan.store import controls
from ticketplan.store.database import Transaction

NOTED = "noted a restore from a backup"


class Lineage(NamedTuple):
    unseen: bool
    copied: bool | None
    timeline_change: float | None
    restore_noted_at: datetime | None
    now: datetime
    started: datetime
    read_only: bool


def look(transaction: Transaction) -> Lineage:
    return transaction.typed(Lineage, "lineage.look")[0]


def lock(transaction: Transaction) -> None:
    transaction.rows("lineage.lock")


def has_record(transaction: Transaction, ticket: str, time: str) -> bool:
    return transaction.value(bool, "lineage.has_record", ticket=ticket, time=time)


def tenant_made(transaction: Transaction) -> datetime:
    return transaction.value(datetime, "lineage.tenant_made")


def is_settled(seen: Lineage) -> bool:
    """Nothing can be noted on a standby, and nothing can be written from it."""
    return seen.read_only or not (seen.unseen or seen.copied or seen.timeline_change)


def notice(transaction: Transaction) -> str | None:
    """Says how the database was restored, if it has been and this is the first to see it."""
    if is_settled(look(transaction)):
        return None
    lock(transaction)
    if sign := _sign(transaction, look(transaction)):
        note_restore(transaction, "ticketplan", sign)
    else:
        transaction.rows("lineage.settle", restored_at=None)
    return sign


def note_restore(transaction: Transaction, by: str, note: str | None) -> datetime:
    """For all tenants in one commit, so that none is left unguarded."""
    lock(transaction)
    now = look(transaction).now
    for _ in each_tenant(transaction):
        current = controls.for_change(transaction)
        current.restored_at, current.caught_up = now, False
        controls.save(transaction, current, NOTED, by, note)
    transaction.rows("lineage.settle", restored_at=now)
    return now


def each_tenant(transaction: Transaction) -> Iterator[str]:
    """The transaction is each one's in turn. Go on to the end."""
    for row in transaction.rows("tenants.schedule"):
        with as_tenant(transaction, row.tenant_id):
            yield row.tenant_id


@contextmanager
def as_tenant(transaction: Transaction, tenant: str) -> Iterator[None]:
    """An error ends the transaction, so it needs no way back."""
    own, transaction.tenant = transaction.tenant, tenant
    transaction.rows("lineage.become")
    yield
    transaction.tenant = own
    transaction.rows("lineage.become")


def _sign(transaction: Transaction, seen: Lineage) -> str | None:
    copied, recovered = seen.copied, (seen.timeline_change or 0) > 0  # Only pg_upgrade lowers the timeline.
    if seen.unseen:
        past = [transaction.row("lineage.past", noted=NOTED) for _ in each_tenant(transaction)]
        copied = any(one.from_files or one.from_dump for one in past) and (
            past[0].from_files or not any(one.noted_since_dump for one in past)
        )
        recovered |= any(one.recovered for one in past) and not any(one.worked_since_start for one in past)
    if copied:
        return "the database is a copy, or was loaded from a dump"
    return "the database has failed over, or was recovered to a point in time" if recovered else None
