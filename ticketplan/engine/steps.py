"""What the start and the end of a step change on its ticket."""

from dataclasses import dataclass
from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, Posted, action_data
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.extraction import Value
from ticketplan.domain.facts import View
from ticketplan.engine.approvals import use_up
from ticketplan.engine.context import REPLY_STEP, Step, TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.waits import await_customer, leave_wait_queue
from ticketplan.planner.policy.model import Action


@dataclass(frozen=True)
class Advance:
    """Tells the driver to go on with the ticket. Where None is given instead, its next work is already arranged."""

    view: View | None = None
    """The facts, if they have just been read."""
    replan: bool = False
    concludes: bool = False
    """The reply that closes the turn is out, and the hand-off or rest that was decided on follows."""


REPLAN = Advance(replan=True)


def set_off(step: Step) -> None:
    """Nothing keeps the step waiting any more."""
    leave_wait_queue(step.ctx.ticket, step.action.name)
    requests.set_off(step)
    if step.counters:
        step.ctx.tenant_state.use(step.counters)


def finish(
    ctx: TicketContext,
    action: Action,
    before: dict[str, Value | None],
    remember: dict[str, Value],
    *,
    outcome: str = "done",
    data: payloads.ActionDetails | None = None,
    attached: dict[str, Any] | None = None,
    posted: Posted | None = None,
    overtaken: bool = False,
) -> Advance:
    """The step has had its effect. Read the facts again, and bar it if what it should give is not so.

    With `overtaken`, the customer wrote while the call was out, and what their message reset must stay reset.
    """
    ticket, policy = ctx.ticket, ctx.playbook.policy
    data = (data or {}) | use_up(ctx, action)
    data |= {"mode": "shadow"} if ctx.in_shadow else {}
    resets = {name for name, fact in policy.facts.items() if fact.reset} if overtaken else set()
    remember = {slot: value for slot, value in remember.items() if slot.partition("@")[0] not in resets}
    if action.wait:
        data |= await_customer(ctx, action, remember)
        ticket.course = None
    else:
        ticket.agenda.memory |= remember
    # A person's word on a fact was about how things stood before the step changed them. A look-up changes nothing.
    namesakes = [one for one in policy.actions if one.name == action.name]
    for name in () if action in namesakes and ctx.playbook.kind(action).only_reads else action.gives:
        ticket.corrections.pop(name, None)
    if outcome != "already_done":
        ticket.agenda.done.append(action.name)
    ticket.advice.pop(action.name, None)
    if outcome == "simulated":
        ticket.agenda.simulated.append(action.name)
    ticket.steps_this_turn += 1
    # A message that came during the call is not answered by it.
    ticket.unanswered = ticket.unanswered and bool(ticket.unread)
    requests.finish(ctx, action)
    view = ctx.refresh()
    promised = {} if action.wait else {name: value for name, value in action.gives.items() if name not in resets}
    unmet = [name for name, value in promised.items() if view.values.get(name) != value]
    if course := ticket.course:
        ticket.course = RemainingPlan(
            policy=course.policy, steps=course.steps[1:], expected=before | action.gives, unsettled=course.unsettled
        )
    if unmet:
        ctx.bar(action, view, "gives_false")
        data["gives_false"] = unmet
    entry = action_data(action.name, action.kind, outcome, before, view.values, data)
    ctx.record(Entry("action", entry, attached, posted))
    return Advance(view)


def fail(
    ctx: TicketContext,
    action: Action,
    before: dict[str, Value | None],
    outcome: str,
    *,
    data: payloads.ActionDetails | None = None,
    attached: dict[str, Any] | None = None,
) -> Advance:
    """The step certainly had no effect. Bar it, so that the planner looks for another way."""
    data = (data or {}) | use_up(ctx, action)
    view = ctx.refresh()
    ctx.ticket.steps_this_turn += 1
    ctx.ticket.advice.pop(action.name, None)
    ctx.ticket.release = None
    leave_wait_queue(ctx.ticket, action.name)
    if action is REPLY_STEP:
        ctx.conversation.failed, ctx.ticket.course = True, None
    else:
        ctx.bar(action, view, outcome)
    ctx.record(Entry("action", action_data(action.name, action.kind, outcome, before, view.values, data), attached))
    return Advance(view)
