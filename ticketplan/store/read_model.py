"""A card for each ticket, kept in line with it, from which lists, searches and counts are read."""

import uuid
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime
from typing import NamedTuple

from ticketplan.domain.read_model import card_of, search_patterns
from ticketplan.planner.policy.model import Policy
from ticketplan.store import feed, terms
from ticketplan.store.database import Transaction, as_json, as_keys
from ticketplan.store.pages import After, bounds
from ticketplan.store.tickets import loaded_anyhow

RECORDS_AT_ONCE = 2000
TICKETS_AT_ONCE = 250
FILTERS = ("standing", "status", "priority", "team", "assignee", "tag", "source", "reason")

_NEWEST = datetime.max.replace(tzinfo=UTC), uuid.UUID(int=0)


def catch_up(transaction: Transaction, policy_of: Callable[[str], Policy]) -> bool:
    """One short transaction's worth, what has changed first. True if that was all.

    `policy_of` gives the policy that has a hash.
    """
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
        _make(transaction, policy_of, set(keys))
        transaction.rows("cards.advance", horizon=str(until), time=unseen[0], id=unseen[1])
    return until == now and unseen[0] is None


def _make(transaction: Transaction, policy_of: Callable[[str], Policy], keys: set[str]) -> None:
    current, cards = terms.read(transaction), []
    for row in transaction.rows("cards.tickets", ids=as_keys(keys)):
        ticket = loaded_anyhow(row.source, row.subject, row.state)
        policy = policy_of(ticket.pinned_policy or current.policy)
        card = card_of(ticket, policy, current.now, helped=row.helped)
        cards.append(card | {"first_seen": row.first_seen, "updated_at": row.updated_at})
    transaction.rows("cards.save", rows=as_json(cards))


class Card(NamedTuple):
    first_seen: datetime
    key: str
    updated_at: datetime
    due_at: datetime | None
    standing: str
    status: str
    priority: str
    source: str
    team: str | None
    assignee: str | None
    needs: list[str] | None
    tags: list[str]
    subject: str
    title: str
    requester: str | None


class InboxCard(NamedTuple):
    key: str
    subject: str
    source: str
    title: str
    priority: str
    requester: str | None
    due_at: datetime | None
    updated_at: datetime
    state: str


def search(
    transaction: Transaction, words: str, filters: Mapping[str, str | None], after: After, limit: int
) -> list[Card]:
    """The newest first. Of `filters`, only the names in FILTERS count."""
    given = {name: filters.get(name) for name in FILTERS}
    return transaction.typed(Card, "cards.list", words=search_patterns(words), **given, **bounds(after, limit))


def teams(transaction: Transaction) -> list[str]:
    return transaction.column("cards.teams")


def inbox(transaction: Transaction, need: str | None, limit: int, skip: int) -> list[InboxCard]:
    """The most urgent first."""
    return transaction.typed(InboxCard, "cards.inbox", need=need, limit=limit, skip=skip)


def needs(transaction: Transaction) -> list[tuple[list[str], int]]:
    """Each set of needs, and how many tickets have it."""
    return transaction.rows("cards.needs")


def by_day(transaction: Transaction, since: date) -> dict[date, dict[str, int]]:
    """The counts `tickets`, `unaided`, `met` and `missed` of each day on which tickets were opened."""
    return {
        row.day: dict(zip(row._fields[1:], row[1:], strict=True)) for row in transaction.rows("cards.days", since=since)
    }


class HandOffs(NamedTuple):
    reason: str
    tickets: int


def hand_offs(transaction: Transaction, since: date) -> list[HandOffs]:
    return transaction.typed(HandOffs, "cards.hand_offs", since=since)
