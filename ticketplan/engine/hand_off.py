"""The hand-off: a step of its own, which leaves the person a summary."""

from typing import Any

from ticketplan.audit.records.entries import Entry, Posted
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.extraction import Value
from ticketplan.domain.facts import View
from ticketplan.domain.keys import timestamp
from ticketplan.domain.reasons import HAND_OFF_REASONS
from ticketplan.engine.context import HAND_OFF_STEP, TicketContext
from ticketplan.engine.decisions import plan_again
from ticketplan.engine.modes import note_intention
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.values import spell


def note_for_hand_off(ctx: TicketContext, course: RemainingPlan, view: View) -> tuple[dict[str, Any], str | None]:
    """The fields to set, and the summary."""
    ticket = ctx.ticket
    # Whoever a person or an action has already chosen is a better choice than the policy's general one.
    fields = {
        name: value
        for name, value in ctx.playbook.policy.hand_off.model_dump(include={"team", "assignee"}).items()
        if value and name not in ticket.agenda.written and not ticket.belongs_to_a_person(name)
    }
    if course.hand_off == "bounced" and ticket.fields()["status"] in ("pending", "solved"):
        fields["status"] = "open"
    if _is_silent(ctx):
        note_intention(ticket, HAND_OFF, fields)
        return {}, None
    read = [f"{name}={spell(belief.value)}" for name, belief in view.beliefs.items() if belief.origin == "model"]
    read += [f"{name}={value}" for name, value in view.scope["details"].items()]
    lines = [f"Handed off, as {HAND_OFF_REASONS[str(course.hand_off)]}.", *course.causes]
    lines += [f"Read from the text: {', '.join(read)}."] if read else []
    lines += [f"Done so far: {', '.join(ticket.agenda.done[-20:]) or 'nothing'}."]
    lines += ["", ticket.held_draft] if ticket.held_draft else []
    return fields, "\n".join(lines)


def hand_over(
    ctx: TicketContext,
    reason: str,
    before: dict[str, Value | None],
    data: dict[str, Any],
    attached: dict[str, Any],
    note: Posted | None,
) -> None:
    ticket = ctx.ticket
    ticket.agenda.handed_off, ticket.agenda.unclaimed = reason, True
    ticket.agenda.hand_offs.append(reason)
    ticket.unanswered = ticket.needs_a_reader = False
    ticket.held_draft = None
    if reason == ticket.hand_off_due:
        ticket.hand_off_due = None
        ticket.unanswered_since = ticket.unanswered_since or timestamp(ctx.now)
    after = ctx.look()
    step = {"action": HAND_OFF, "do": HAND_OFF, "reason": reason, "before": before, "after": after.values}
    shadow = {"outcome": "simulated", "mode": "shadow"} if ctx.mode_of(HAND_OFF_STEP) == "shadow" else {}
    ctx.record(Entry("action", step | data | shadow, attached, note))
    if not shadow:
        ctx.notify("hand_off", f"handed off, as {HAND_OFF_REASONS[reason]}", person=ticket.fields().get("assignee"))
    if (reason == "unreadable" or after.values == before) and not ticket.unread:
        ctx.rest()
    else:
        plan_again(ctx)


def _is_silent(ctx: TicketContext) -> bool:
    """The tenant is in shadow but for a few actions, so people have the ticket anyway."""
    return ctx.mode_of(HAND_OFF_STEP) == "shadow" and not ctx.in_shadow
