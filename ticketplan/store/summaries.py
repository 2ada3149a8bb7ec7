"""Tickets as the command line and the API show them, with the parts that are stored apart from their state."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ticketplan.domain.summary import ticket_json
from ticketplan.domain.ticket import Ticket
from ticketplan.store import pages
from ticketplan.store.database import Transaction

_AT_ONCE = 500


def of_tickets(transaction: Transaction, tickets: Iterable[Ticket]) -> Iterator[dict[str, Any]]:
    left = iter(tickets)
    while some := list(islice(left, _AT_ONCE)):
        replies = pages.replies(transaction, [ticket.key for ticket in some])
        yield from (ticket_json(ticket, replies[ticket.key]) for ticket in some)


def of_ticket(transaction: Transaction, ticket: Ticket) -> dict[str, Any]:
    return next(of_tickets(transaction, [ticket]))
