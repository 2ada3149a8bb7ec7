"""Finds and removes customers' words, wherever they are stored. `keys` are tickets' keys."""

import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ticketplan.domain.customers import Customer
from ticketplan.domain.ticket import Ticket
from ticketplan.store import policies
from ticketplan.store.database import Database, Transaction, as_json
from ticketplan.store.evaluations import keep_anchors

Author = dict[str, Any] | None


class Evaluation(NamedTuple):
    """A stored run, or with `metric` the anchors of a judge."""

    dataset: str
    number: int | None
    metric: str | None
    summary: Any
    answers: str


def requesters(transaction: Transaction) -> Iterator[tuple[str, str, str, str | None, str | None]]:
    """Each ticket's key, source and id, and its requester's id and address."""
    return transaction.stream("erasure.requesters")


def authors(transaction: Transaction) -> Iterator[tuple[str, str, Author, Author, str]]:
    """The ticket's key and source, the author, the requester and the type of every event."""
    return transaction.stream("erasure.authors")


def events_of(transaction: Transaction, key: str) -> list[tuple[int, Author, str, str]]:
    """Each event's number on the chain, its author, its id and its time."""
    return transaction.rows("erasure.authors_of", ticket=key)


def said(transaction: Transaction, keys: Collection[str]) -> list[tuple[str, str, Any, str | None, str | None]]:
    """The ticket's key and source, the author, the title and the body of each event."""
    return transaction.rows("erasure.said", ids=list(keys))


def derived(transaction: Transaction, key: str, after: int) -> list[int]:
    return transaction.column("erasure.derived", ticket=key, after=after)


def writes(transaction: Transaction, keys: list[str]) -> list[tuple[str, str]]:
    """The ticket's key and the action of each outside write that was begun."""
    return transaction.rows("erasure.calls", ids=keys)


def marks(transaction: Transaction, keys: list[str]) -> dict[str, tuple[int, datetime]]:
    """Up to which record each ticket is erased, and when it last changed."""
    return {row.id: (row.erased_seq, row.updated_at) for row in transaction.rows("erasure.marks", ids=keys)}


def settled_tickets(transaction: Transaction, keys: list[str]) -> dict[str, Ticket]:
    """Those that have no event waiting in the inbox."""
    awaited = transaction.column("erasure.with_unfolded_events", ids=keys)
    rows = transaction.rows("erasure.states", ids=keys)
    return {row.id: Ticket.model_validate_json(row.state) for row in rows if row.id not in awaited}


def mentioning(transaction: Transaction, addresses: Collection[str]) -> list[str]:
    return transaction.column("erasure.mentioning", addresses=list(addresses))


def erase_tickets(transaction: Transaction, keys: list[str], parts: Sequence[Mapping[str, object]]) -> None:
    """Wholly, unless there are `parts`. One names a `ticket`, its `seqs` and `events`, and the `updated_at` to keep."""
    transaction.rows("links.forget", ids=keys)
    transaction.rows("erasure.copies", ids=keys)
    for part in parts:
        transaction.rows("erasure.part", **part)
    if not parts:
        transaction.rows("erasure.whole", ids=keys)


def lock_examples(transaction: Transaction, keys: Sequence[str], *, only_corrected: bool) -> Sequence[str]:
    """Gives the tickets whose words are to be looked for in the policies. If there are any, publishing waits."""
    if only_corrected:
        keys = transaction.column("erasure.corrected", ids=keys)
    if keys:
        policies.lock(transaction)
    return keys


def rewrite_policies(transaction: Transaction, documents: Mapping[str, str]) -> None:
    for policy, document in documents.items():
        transaction.rows("examples.rewrite_policy", hash=policy, document=document)


def evaluations(transaction: Transaction) -> Iterator[Evaluation]:
    return transaction.stream("erasure.evaluations")


def rewrite_evaluation(transaction: Transaction, one: Evaluation, answers: list[Any]) -> None:
    if one.metric:
        keep_anchors(transaction, one.dataset, one.metric, answers)
    else:
        transaction.rows(
            "erasure.evaluation", number=one.number, summary=as_json(one.summary), results=as_json(answers)
        )


def find_customers(transaction: Transaction, ids: list[str], emails: list[str]) -> list[Customer]:
    rows = transaction.rows("customers.find", ids=ids, emails=emails)
    return [Customer.model_validate_json(row.record) for row in rows]


def unclaimed_customers(transaction: Transaction, among: list[str] | None, without: list[str]) -> list[tuple[str, str]]:
    """The key and the JSON of each record that no ticket names, leaving aside the tickets in `without`."""
    return transaction.rows("erasure.unclaimed_customers", among=among, without=without)


def lock_customers(transaction: Transaction, ids: list[str]) -> list[tuple[str, str]]:
    return transaction.rows("erasure.lock_customers", ids=ids)


def change_customers(transaction: Transaction, dropped: list[str], kept: Mapping[str, Customer]) -> None:
    transaction.rows("erasure.drop_customers", ids=dropped)
    if rows := [{"id": key, "email_key": one.email_key, "record": one} for key, one in kept.items()]:
        transaction.rows("customers.save", rows=as_json(rows), ids=list(kept))


def blank_quarantined(transaction: Transaction, ids: list[str]) -> None:
    transaction.rows("erasure.blank_quarantined", ids=ids)


def idle_tickets(database: Database, tenant: str, limit: int, before: datetime) -> Iterator[list[str]]:
    return ([row.id for row in rows] for rows in _pages(database, tenant, "erasure.idle", limit=limit, before=before))


def quarantined_before(database: Database, tenant: str, limit: int, before: datetime) -> Iterator[list[str]]:
    pages = _pages(database, tenant, "erasure.quarantined_before", limit=limit, before=before)
    return ([row.id for row in rows] for rows in pages)


def quarantined(database: Database, tenant: str, limit: int) -> Iterator[list[tuple[str, bytes]]]:
    return _pages(database, tenant, "erasure.quarantined", limit=limit)


def _pages(database: Database, tenant: str, query: str, **parameters: object) -> Iterator[list[Any]]:
    """Each is read in a transaction of its own, which has ended when the page is given."""
    after = str(uuid.UUID(int=0))
    while True:
        with database.transaction(tenant) as transaction:
            rows = transaction.rows(query, after=after, **parameters)
        if not rows:
            return
        yield rows
        after = rows[-1].id
