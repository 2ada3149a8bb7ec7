"""Holds what the agent would have done in shadow against what people then did."""

from typing import Any, Literal

from ticketplan.domain.clocks import MOMENT_OF_STATUS
from ticketplan.domain.field_groups.agent import ShadowResult
from ticketplan.domain.ticket import Ticket

Verdict = Literal["same", "different", "untouched", "unseen"]


def judge(ticket: Ticket, intention: ShadowResult) -> Verdict:
    """`unseen` is for what leaves no trace on a ticket, such as a call or a note, and so cannot be compared."""
    # Any ticket that people work on is open, whether or not they say so.
    fields = {name: value for name, value in intention.fields.items() if (name, value) != ("status", "open")}
    if not (fields or intention.replied):
        return "unseen"
    missing = [name for name, value in fields.items() if not _was_set(ticket, name, value)]
    if not missing and (_a_person_replied(ticket) or not intention.replied):
        return "same"
    chose_otherwise = any(name in ticket.claimed for name in missing if name != "status")
    return "different" if chose_otherwise or ticket.reported_status in ("solved", "closed") else "untouched"


def only_by_people(ticket: Ticket) -> list[str]:
    """The fields that people changed, and `reply`, where the agent neither did nor would have done so."""
    intentions = (ticket.shadow or {}).values()
    own = {*ticket.real_agenda.written, *(name for one in intentions for name in one.fields)}
    # People change the status of every ticket that they work, so that says nothing about the policy.
    missed = sorted(name for name in ticket.claimed if name not in (*own, "status"))
    spoke = any(one.replied for one in intentions) or any(
        kind in ("response", "reply") for _, kind in ticket.real_agenda.moments
    )
    return missed + ["reply"] * (_a_person_replied(ticket) and not spoke and not ticket.agenda.hand_offs)


def _a_person_replied(ticket: Ticket) -> bool:
    return any(kind == "response" for _, kind in ticket.timeline)


def _was_set(ticket: Ticket, name: str, value: Any) -> bool:
    reported = ticket.reported[name][1] if name in ticket.reported else None
    if name == "status":
        # A ticket passes through statuses, so one that it had on the way counts.
        return any(kind == MOMENT_OF_STATUS[value] for _, kind in ticket.timeline)
    if name == "tags":
        return set(value or ()) <= set(reported or ())
    return str(reported).strip().lower() == str(value).strip().lower()
