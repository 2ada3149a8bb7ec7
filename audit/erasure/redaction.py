"""What is left of a ticket's state after an erasure. Each group of fields names what it keeps, and the rest goes."""

from ticketplan.domain.field_groups.base import ErasureScope
from ticketplan.domain.ticket import FIELD_GROUPS, Ticket


def redact(ticket: Ticket, scope: ErasureScope) -> Ticket:
    left = Ticket(**{name: value for group in FIELD_GROUPS for name, value in group.after_erasure(ticket, scope)})
    # A customer's message reopens a ticket, and that must outlast the message.
    if left.fields()["status"] != (status := ticket.fields()["status"]):
        left.agenda.written["status"] = (left.latest, status)
    return left
