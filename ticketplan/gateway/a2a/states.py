"""Which state of a task a ticket is in."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from ticketplan.domain.summary import asks_of, conversation_json
from ticketplan.domain.ticket import Ticket


class State(StrEnum):
    WORKING = "working"
    WITH_PEOPLE = "with_people"
    """The protocol knows only that it is working."""
    INPUT_REQUIRED = "input_required"
    COMPLETED = "completed"
    CANCELED = "canceled"

    @property
    def is_final(self) -> bool:
        return self in (State.COMPLETED, State.CANCELED)


class Said(NamedTuple):
    seq: int
    role: str
    body: str
    message_id: str | None


def state_of(ticket: Ticket, conversation: Sequence[Said]) -> State:
    """`conversation` is the public one, oldest first."""
    if ticket.cancelled:
        return State.CANCELED
    if ticket.erased and ticket.message is None:
        return State.COMPLETED if ticket.is_solved else State.CANCELED
    if ticket.standing == "working":
        return State.WORKING
    status = ticket.fields(real=True)["status"]
    # The agent may solve a ticket and still need a person for another goal. A person's solving ends it.
    if ticket.merged or (ticket.is_solved and ticket.reported_status == status):
        return State.COMPLETED
    if _a_person_has_answered(conversation):
        return State.INPUT_REQUIRED if status == "pending" else State.COMPLETED
    # What is drafted or simulated has not reached the caller.
    if ticket.parked or ticket.taken_over or ticket.has_draft or ticket.before_simulation:
        return State.WITH_PEOPLE
    if ticket.missions:
        return State.WORKING
    if ticket.agenda.waits or asks_of(ticket):
        return State.INPUT_REQUIRED
    if ticket.standing == "handed_off" or ticket.asking or ticket.holds:
        return State.WITH_PEOPLE
    return State.INPUT_REQUIRED if status == "pending" else State.COMPLETED


def verdict_of(ticket: Ticket) -> dict[str, Any]:
    """All that a caller learns of the ticket's fields."""
    fields = ticket.fields(real=True)
    outcome = "merged" if ticket.merged else ticket.standing
    return {"status": fields["status"], "tags": fields["tags"] or [], "outcome": outcome}


def standing_of(ticket: Ticket, conversation: Sequence[Said]) -> dict[str, Any]:
    """What a caller learns of its requests."""
    return conversation_json(ticket, [one.body for one in conversation if one.role == "ticketplan"])


def this_turn(conversation: Sequence[Said]) -> Sequence[Said]:
    """The replies to the customer's newest message."""
    return conversation[max((at + 1 for at, one in enumerate(conversation) if one.role == "customer"), default=0) :]


def _a_person_has_answered(conversation: Sequence[Said]) -> bool:
    return any(one.role == "agent" for one in this_turn(conversation))
