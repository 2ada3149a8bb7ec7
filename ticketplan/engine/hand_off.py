"""When a ticket is handed to a person, and the step that does it, which leaves them a summary."""

from collections import Counter
from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, Posted, action_data
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.conversation import RequestState
from ticketplan.domain.extraction import Value, spelled
from ticketplan.domain.facts import View
from ticketplan.domain.keys import timestamp
from ticketplan.domain.reasons import BAR_REASONS, HAND_OFF_REASONS
from ticketplan.domain.request_facts import RequestView
from ticketplan.domain.strangers import has_stranger
from ticketplan.engine.context import HAND_OFF_STEP, TicketContext
from ticketplan.engine.conversation.requests import leave_to_people
from ticketplan.engine.conversation.unsent import drop_unsent
from ticketplan.engine.modes import note_shadow_result
from ticketplan.engine.steps import REPLAN, Advance
from ticketplan.planner.explain.phrases import stating
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.clusters import NOT_JUDGEABLE
from ticketplan.planner.policy.requests.step_names import is_built_in
from ticketplan.planner.policy.values import spell
from ticketplan.planner.search.decisions import Decision

# Beyond what any plan needs; only goals that undo each other get this far.
SPARE_STEPS_PER_TURN = 20


def reason_to_hand_off(ctx: TicketContext, decision: Decision, overridden: list[str], *, waiting: bool) -> str | None:
    """Why a person is needed now. What can be done is done first, since a hand-off silences the agent."""
    ticket, plan = ctx.ticket, decision.plan
    if decision.steps:
        return "looping" if is_looping(ctx) else None
    if ticket.hand_off_due:
        return ticket.hand_off_due
    if needs_review(ctx):
        return "stranger"
    if ticket.held_draft:
        return "unsupported_draft"
    if plan.status == "over_budget":
        return "over_budget"
    if decision.doubts:
        return "doubt"
    if any(unmet.goal not in overridden for unmet in plan.unmet):
        return "unmet_goal"
    status = ticket.fields()["status"]
    if ticket.unanswered and not waiting and status != "closed" and (status != "solved" or ticket.unanswered_since):
        return "no_step"
    return None


def is_looping(ctx: TicketContext) -> bool:
    most = ctx.controls.caps.steps or SPARE_STEPS_PER_TURN + 2 * len(ctx.playbook.policy.actions)
    return ctx.ticket.steps_this_turn >= most


def needs_review(ctx: TicketContext) -> bool:
    return ctx.playbook.policy.strangers == "review" and has_stranger(ctx.ticket, ctx.requester)


def unmet_causes(decision: Decision, view: View, failed: dict[str, str], overridden: list[str]) -> list[str]:
    """For the note that the hand-off leaves."""
    names = {one.state.name for one in view.requests.values()}
    causes = [f"{name} may be {' or '.join(map(spell, view.plausible[name]))}." for name in decision.doubts]
    causes += [
        f"{unmet.goal} is out of reach while {stating(view.values, unmet.blocked_by)}."
        for unmet in decision.plan.unmet
        if unmet.goal not in overridden and unmet.goal.partition("#")[0].partition(".")[0] not in names
    ]
    causes += [_why_stuck(view.requests[one.goal]) for one in decision.plan.unmet if one.goal in view.requests]
    return causes + [f"{name} is barred, as {BAR_REASONS[why]}." for name, why in failed.items()]


def _why_stuck(view: RequestView) -> str:
    unjudged = [part for part, value in view.parts.items() if value == NOT_JUDGEABLE and part != "obstacle"]
    root, _, name = next(iter(unjudged), "").partition(".")
    if root == "require":
        return f"{view.state.label} has stopped, as a value is missing for {view.request.require[int(name) - 1].that}."
    if view.parts["obstacle"] == NOT_JUDGEABLE:
        return f"{view.state.label} has stopped, as a value is missing for {name or 'its confirmation'}."
    return f"{view.state.label} could not be finished."


def loop_causes(ctx: TicketContext, decision: Decision) -> list[str]:
    ticket = ctx.ticket
    steps = [*ticket.agenda.done[-ticket.steps_this_turn :], *decision.steps]
    repeated = [name for name, times in Counter(steps).items() if times > 1]
    cause = f"Again and again: {', '.join(repeated)}." if repeated else f"Still to do: {', '.join(decision.steps)}."
    return [f"It stopped after {ticket.steps_this_turn} steps in one turn.", cause]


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
        note_shadow_result(ticket, HAND_OFF, fields)
        return {}, None
    read = [f"{name}={spell(belief.value)}" for name, belief in view.beliefs.items() if belief.origin == "model"]
    read += [f"{name}={spelled(value)}" for name, value in view.scope["details"].items()]
    lines = [f"Handed off, as {HAND_OFF_REASONS[str(course.hand_off)]}.", *course.causes]
    lines += [f"Read from the text: {', '.join(read)}."] if read else []
    lines += [_request_line(one) for one in ctx.conversation.requests[-20:]]
    done = [name for name in ticket.agenda.done if not is_built_in(name, ctx.playbook.whole.policy)]
    lines += [f"Done so far: {', '.join(done[-20:]) or 'nothing'}."]
    lines += [f"Not sent to the customer: {one.text}" for one in ctx.conversation.gathered]
    lines += ["", ticket.held_draft] if ticket.held_draft else []
    return fields, "\n".join(lines)


def hand_over(
    ctx: TicketContext,
    reason: str,
    before: dict[str, Value | None],
    outcome: str,
    data: payloads.ActionDetails,
    attached: dict[str, Any],
    note: Posted | None,
) -> Advance | None:
    ticket = ctx.ticket
    ticket.agenda.handed_off, ticket.agenda.unclaimed = reason, True
    ticket.agenda.hand_offs.append(reason)
    ticket.unanswered = ticket.needs_a_reader = False
    ticket.held_draft = None
    if ctx.conversation.is_open or ctx.conversation.hand_off or ctx.conversation.gathered:
        ticket.unanswered_since = ticket.unanswered_since or timestamp(ctx.now)
    drop_unsent(ticket)
    leave_to_people(ctx)
    if reason == ticket.hand_off_due:
        ticket.hand_off_due = None
        ticket.unanswered_since = ticket.unanswered_since or timestamp(ctx.now)
    after = ctx.refresh()
    step = action_data(HAND_OFF, HAND_OFF, outcome, before, after.values, data | {"reason": reason})
    shadow = ctx.mode_of(HAND_OFF_STEP) == "shadow"
    ctx.record(Entry("action", step | {"outcome": "simulated", "mode": "shadow"} if shadow else step, attached, note))
    if not shadow:
        ctx.notify("hand_off", f"handed off, as {HAND_OFF_REASONS[reason]}", person=ticket.fields().get("assignee"))
    if (reason == "unreadable" or after.values == before) and not ticket.unread:
        ctx.rest()
        return None
    return REPLAN


def _request_line(state: RequestState) -> str:
    answers = [f"{key.partition('@')[0]}={answer.shown}" for key, answer in sorted(state.answers.items())]
    status = "done" if state.acted else "confirmed" if state.yes else state.status.replace("_", " ")
    return f"Request {state.label}: {', '.join([status, *answers])}."


def _is_silent(ctx: TicketContext) -> bool:
    """The tenant is in shadow but for a few actions, so people have the ticket anyway."""
    return ctx.mode_of(HAND_OFF_STEP) == "shadow" and not ctx.in_shadow
