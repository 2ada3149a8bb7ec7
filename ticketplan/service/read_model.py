"""Keeps a tenant's cards in line with its tickets."""

import uuid
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from ticketplan.domain.read_model import card_of
from ticketplan.domain.ticket import Ticket
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import feed, terms
from ticketplan.store.database import Transaction, as_json, as_keys

RECORDS_AT_ONCE = 2000
TICKETS_AT_ONCE = 250

_NEWEST = datetime.max.replace(tzinfo=UTC), uuid.UUID(int=0)


def catch_up(uow_factory: UnitOfWorkFactory, tenant: str) -> bool:
    """One short transaction's worth, what has changed first. True if that was all."""
    with uow_factory.database.transaction(tenant) as transaction:
        transaction.rows("cards.lock")
        cursor, now = transaction.row("cards.cursor"), feed.now(transaction)
        since, unseen = (feed.Horizon.parse(cursor.horizon), cursor[1:]) if cursor else (now, _NEWEST)
        until = feed.toward(transaction, since, now, RECORDS_AT_ONCE)
        keys = [row.ticket for row in transaction.rows("feed.changed", **feed.between(since, until))]
        keys += [row.ticket for row in transaction.rows("cards.outrun")]
        if unseen[0] is not None:
            older = transaction.rows("cards.unseen", time=unseen[0], id=unseen[1], limit=TICKETS_AT_ONCE)
            keys += [row.id for row in older]
            unseen = older[-1] if len(older) == TICKETS_AT_ONCE else (None, None)
        if keys or not cursor or unseen != cursor[1:] or until != now:
            _make(uow_factory, transaction, set(keys))
            transaction.rows("cards.advance", horizon=str(until), time=unseen[0], id=unseen[1])
    return until == now and unseen[0] is None


def _make(uow_factory: UnitOfWorkFactory, transaction: Transaction, keys: set[str]) -> None:
    current, cards = terms.read(transaction), []
    for row in transaction.rows("cards.tickets", ids=as_keys(keys)):
        ticket = loaded_anyhow(row)
        policy = uow_factory.playbook(transaction, ticket.pinned_policy or current.policy).policy
        card = card_of(ticket, policy, current.now, helped=row.helped)
        cards.append(card | {"first_seen": row.first_seen, "updated_at": row.updated_at})
    transaction.rows("cards.save", rows=as_json(cards))


def loaded_anyhow(row: Any) -> Ticket:
    """A ticket that is parked because it cannot be loaded must still show."""
    try:
        return Ticket.model_validate_json(row.state)
    except ValidationError:
        return Ticket(source=row.source, subject=row.subject, parked="its state cannot be loaded")
