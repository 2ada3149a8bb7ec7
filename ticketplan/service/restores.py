"""Notices a restore or a failover before the next outside write.

Files that are put back as they were look to Postgres like a restart. Two things outside it remember more: the
broker, which is told of each write before it is made, and the outside copy of the checkpoints.
"""

import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import structlog
from pydantic import AwareDatetime, BaseModel, ValidationError

from ticketplan.audit.chain.files import LOST, OutsideCopy
from ticketplan.audit.chain.signer import first_lost
from ticketplan.consumers.brokers.base import Broker
from ticketplan.domain.errors import OutageError
from ticketplan.domain.keys import timestamp
from ticketplan.engine.context import TicketContext
from ticketplan.store import lineage
from ticketplan.store.database import Database, Transaction

log = structlog.get_logger()

_AHEAD = "the checkpoint folder is ahead of the database"


class LastWrite(BaseModel):
    tenant: str
    ticket: str
    recorded: str
    """The time in the audit record of its intent."""
    at: AwareDatetime


class RestoreWatch:
    def __init__(self, broker: Broker, checkpoints: Path | None = None) -> None:
        self._broker = broker
        self._checkpoints = checkpoints
        self._vouched_for: datetime | None = None
        """The start of the Postgres that was last held against the outside. Its files cannot change while it runs."""
        self._now: datetime | None = None

    def look(self, transaction: Transaction) -> None:
        """Call it before the transaction locks a ticket or reads the controls."""
        seen = lineage.look(transaction)
        self._now = seen.now
        if seen.read_only or (lineage.is_settled(seen) and seen.started == self._vouched_for):
            return
        # One at a time: RabbitMQ shows the last write to one reader only.
        lineage.lock(transaction)
        seen = lineage.look(transaction)
        if sign := lineage.notice(transaction):
            log.warning("restore_noticed", reason=sign)
        elif sign := self._lost_write(transaction, seen) or self._lost_checkpoints(transaction, seen):
            _note(transaction, sign)
        else:
            # Not sooner, since a transaction that has noted a restore may yet be rolled back.
            self._vouched_for = seen.started

    def announce(self, tenant: str, ctx: TicketContext) -> None:
        """Call it once the intent of a write is committed, and before the write is made."""
        assert self._now is not None
        write = LastWrite(tenant=tenant, ticket=ctx.ticket.key, recorded=timestamp(ctx.now), at=self._now)
        # Holding the call back now would leave its outcome unknown.
        with suppress(OutageError):
            self._broker.keep_last_write(write.model_dump_json().encode())

    def _lost_write(self, transaction: Transaction, seen: lineage.Lineage) -> str | None:
        try:
            write = LastWrite.model_validate_json(self._broker.last_write() or b"")
        except ValidationError:
            return None
        if _is_noted(seen, write.at):
            return None
        with lineage.as_tenant(transaction, write.tenant):
            found = lineage.has_record(transaction, write.ticket, write.recorded)
        return None if found else "the database lacks the last write that the broker was told of"

    def _lost_checkpoints(self, transaction: Transaction, seen: lineage.Lineage) -> str | None:
        if (folder := self._checkpoints) is None:
            return None
        ahead = [_is_news(transaction, seen, OutsideCopy(folder, name)) for name in lineage.each_tenant(transaction)]
        return _AHEAD if any(ahead) else None


def set_aside_lost(database: Database, folder: Path, tenant: str) -> None:
    """Lets signing go on. Verification tells of the lost checkpoints until someone accepts the restore."""
    copy = OutsideCopy(folder, tenant)
    with database.transaction(tenant) as transaction:
        if _lost_checkpoint(transaction, copy) is None:
            return
    with database.transaction(tenant) as transaction:
        lineage.lock(transaction)
        if _is_news(transaction, seen := lineage.look(transaction), copy):
            _note(transaction, _AHEAD)
    with database.transaction(tenant) as transaction:
        if _lost_checkpoint(transaction, copy) is not None:
            # If it cannot be renamed, the signer says so.
            with suppress(OSError):
                log.error("checkpoints_lost", tenant=tenant, kept_in=str(copy.set_aside(LOST, seen.now)))


def _is_news(transaction: Transaction, seen: lineage.Lineage, copy: OutsideCopy) -> bool:
    """Whether the folder tells of a restore that is not noted. What is older than the tenant is another database's."""
    if (line := _lost_checkpoint(transaction, copy)) is None:
        return False
    signed_at = _time_of(line)
    if signed_at and signed_at < lineage.tenant_made(transaction):
        return False
    return not _is_noted(seen, signed_at)


def _lost_checkpoint(transaction: Transaction, copy: OutsideCopy) -> str | None:
    try:
        return first_lost(copy, transaction)
    except OSError:
        return None  # Not every role may read the folder.


def _note(transaction: Transaction, sign: str) -> None:
    lineage.note_restore(transaction, "ticketplan", sign)
    log.warning("restore_noticed", reason=sign)


def _is_noted(seen: lineage.Lineage, lost_at: datetime | None) -> bool:
    return seen.restore_noted_at is not None and (lost_at is None or lost_at <= seen.restore_noted_at)


def _time_of(checkpoint: str) -> datetime | None:
    try:
        return datetime.fromisoformat(json.loads(checkpoint)["time"]).astimezone()
    except (ValueError, LookupError, TypeError):
        return None
