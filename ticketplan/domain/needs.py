"""What a ticket needs a person for. No customer is forgotten: one who waits is being worked for, or is listed here."""

from collections.abc import Iterator

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.ticket import Ticket

NEEDS = ("parked", "approval", "question", "draft", "hand_off", "unanswered")
"""The most pressing first."""


def needs_of(ticket: Ticket) -> list[str]:
    return list(_asked_of_people(ticket)) or ["unanswered"] * _is_left_waiting(ticket)


def open_approvals(ticket: Ticket) -> Iterator[tuple[str, PendingApproval]]:
    """Each with its action."""
    for action, approval in ticket.approvals.items():
        if not approval.granted_by and approval.revision == ticket.text_revision:
            yield action, approval


def _asked_of_people(ticket: Ticket) -> Iterator[str]:
    agenda = ticket.agenda
    if ticket.parked:
        yield "parked"
        return
    if ticket.is_inactive or ticket.shadowed is not None:
        return
    if any(open_approvals(ticket)):
        yield "approval"
    if ticket.questions:
        yield "question"
    if ticket.has_draft and not ticket.release and not ticket.is_solved:
        yield "draft"
    # Once a person has taken it, or chosen whose it is, it is theirs.
    is_taken = ticket.taken_over or ticket.belongs_to_a_person("assignee")
    if agenda.handed_off and (agenda.unclaimed or not (is_taken or ticket.is_solved)):
        yield "hand_off"


def _is_left_waiting(ticket: Ticket) -> bool:
    is_worked = (ticket.work and not ticket.notifying) or ticket.missions
    # Nobody is really waiting in a dry run, so there it only shows who would have heard nothing at all.
    is_excused = not ticket.live and ticket.agenda.replied == ticket.heard
    return ticket.unanswered_since is not None and not (is_worked or is_excused)
