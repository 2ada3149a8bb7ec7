"""A person's word on a fact. It outranks the record and the model, for as long as it is about the same thing."""

from typing import Any

from ticketplan.domain.field_groups.staff import Correction
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.policy.values import among


def circumstances(ticket: Ticket, scope: dict[str, Any]) -> str:
    """ "It is their order" is about one order and one sender, and must not vouch for the next."""
    return digest(canonical([ticket.key, scope["details"], ticket.message and ticket.message.author]))[:32]


def standing_correction(ticket: Ticket, name: str, fact: Fact, scope: dict[str, Any]) -> Correction | None:
    correction = ticket.corrections.get(name)
    if correction is None or not among(correction.value, fact.values):
        return None
    if fact.source != "text":
        return correction if correction.circumstances == circumstances(ticket, scope) else None
    if correction.heard == ticket.heard:
        return correction
    # A later message that confidently says otherwise has already removed it, when it was read.
    newest = ticket.message.stamp[0] if ticket.message else ""
    solved_since = any(correction.text_at <= solved[0] < newest for solved in ticket.solvings)
    unreadable_since = ticket.unreadable is not None and ticket.unreadable[0] >= correction.text_at
    return correction if fact.sticky and not (solved_since or unreadable_since) else None
