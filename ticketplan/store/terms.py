"""What a stage needs beside its tickets: the policy, the controls, the time and the tickets' customers."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from ticketplan.domain.controls import Controls
from ticketplan.domain.customers import Customer, email_key, requester_key, requester_record
from ticketplan.domain.ticket import Ticket
from ticketplan.store import controls
from ticketplan.store.database import Transaction, as_keys
from ticketplan.store.inbox import ANYONE

_CUSTOMERS = TypeAdapter(list[tuple[str, str | None, Customer]])


class TenantSnapshot(NamedTuple):
    policy: str
    controls: Controls
    any_bounce: bool
    now: datetime
    requesters: list[dict[str, Any]]
    """The customer record of each ticket."""
    last_erased: int
    """Rises when an example is erased from the stored policies."""
    behind: set[str]
    """The tickets that the inbox has events for."""


def read(transaction: Transaction, tickets: Sequence[Ticket] = ()) -> TenantSnapshot:
    emails = [email_key(ticket.requester_email) if ticket.requester_email else None for ticket in tickets]
    addresses = set(filter(None, emails))
    # A record without an id is kept under its address.
    ids = addresses.union(map(requester_key, tickets))
    keys = as_keys(ticket.key for ticket in tickets)
    row = transaction.row("session.terms", ids=as_keys(ids), emails=as_keys(addresses), tickets=keys, anyone=ANYONE)
    by_key, by_email = {}, defaultdict(set)
    for key, address, customer in _CUSTOMERS.validate_json(row.customers or "[]"):
        by_key[key] = customer
        by_email[address].add(key)
    requesters = [
        requester_record(ticket, by_key, by_email[email] if email else ()) | ticket.dry_requester
        for ticket, email in zip(tickets, emails, strict=True)
    ]
    unfolded = set(row.unfolded or ())
    behind = {
        ticket.key
        for ticket, email in zip(tickets, emails, strict=True)
        if unfolded and ticket.live and unfolded & {ANYONE, ticket.key, requester_key(ticket), email}
    }
    return TenantSnapshot(
        row.policy, controls.parsed(row.controls), row.any_bounce, row.now, requesters, row.last_erased, behind
    )
