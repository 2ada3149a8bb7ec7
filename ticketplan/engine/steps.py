"""Starts and finishes one step of a plan."""

from dataclasses import dataclass, field
from typing import Any

from ticketplan.actions.kinds import Call, Edit, Kind
from ticketplan.actions.search import Search
from ticketplan.audit.records.entries import Entry, Posted
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.extraction import Value
from ticketplan.domain.facts import View, memory_slot
from ticketplan.domain.jobs import Queue
from ticketplan.domain.results import expire
from ticketplan.domain.wait_queues import EVERY_STEP, WaitQueue
from ticketplan.engine import gates, knowledge, merges, once, order
from ticketplan.engine.approvals import clearance, is_denied, preview, use_up
from ticketplan.engine.context import HAND_OFF_STEP, TicketContext
from ticketplan.engine.decisions import advance, bar_by_people, plan_again, queue_of
from ticketplan.engine.draft_release import released
from ticketplan.engine.extraction import ask_to_read
from ticketplan.engine.modes import follow_mode, note_intention
from ticketplan.engine.waits import await_customer, hold, leave_line
from ticketplan.planner.expressions.evaluator import TemplateError
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.rules import broken_rules


@dataclass(frozen=True)
class Step:
    """A step that may run, with the facts that allowed it."""

    action: Action
    view: View
    remember: dict[str, Value] = field(default_factory=dict)
    counters: list[str] = field(default_factory=list)
    """The caps that it counts towards."""


def start(ctx: TicketContext, queue: Queue) -> Step | None:
    """Check the plan's next step against everything ingested so far. If it may not run, arrange what does."""
    ticket, playbook = ctx.ticket, ctx.playbook
    follow_mode(ctx)
    if ask_to_read(ctx):
        return None
    if ctx.behind or merges.awaits_a_write(ctx):
        ctx.postpone()
        return None
    if ticket.release:
        return _start_release(ctx, queue)
    course, view = ticket.course, ctx.look()
    if course is None or course.policy != playbook.hash or course.expected != view.values:
        plan_again(ctx)
        return None
    action = HAND_OFF_STEP if course.hand_off else playbook.policy.action(course.steps[0])
    if queue != queue_of(ctx, action) or bar_by_people(ctx, action, view):
        plan_again(ctx)
        return None
    if line := gates.pause_on(ctx, action):
        wait_in_line(ctx, action, line)
        return None
    if course.hand_off:
        return Step(action, view)
    if read := _to_read_again(ctx, action):
        course.steps, course.expected = [read, *course.steps], ctx.look().values
        advance(ctx)
        return None
    facts, details = playbook.policy.facts, view.scope["details"]
    slots = {
        name: memory_slot(ticket, name, facts[name], details) for name in action.gives if facts[name].source == "agent"
    }
    step = Step(action, view, {slot: action.gives[name] for name, slot in slots.items() if slot})
    # A write that could not be remembered would be made again on every message.
    if not holds(action.needs, view.values) or (None in slots.values() and playbook.writes_outside(action)):
        fail(ctx, action, view.values, "blocked")
        return None
    # The rules come first, so that nobody is asked to approve what they forbid anyway.
    if broken := broken_rules(playbook.policy, action.name, view.values, view.plausible, action.approval is not None):
        fail(ctx, action, view.values, "blocked", data={"rules": list(broken)})
        return None
    try:
        return step if _is_ready(ctx, step) and (ctx.in_shadow or _is_cleared(ctx, step)) else None
    except TemplateError as error:
        fail(ctx, action, view.values, "failed", attached={"error": str(error)})
        return None


def _start_release(ctx: TicketContext, queue: Queue) -> Step | None:
    """It is a person's own reply, so no need, rule, pause or cap of the agent's holds it back."""
    if (action := released(ctx)) is None or queue != queue_of(ctx, action):
        plan_again(ctx)
        return None
    return Step(action, ctx.look())


def wait_in_line(ctx: TicketContext, action: Action, line: WaitQueue) -> None:
    # A hand-off has no goal to set aside, and comes when nothing else is left to do.
    whole = action is HAND_OFF_STEP or line == WaitQueue("paused", EVERY_STEP)
    hold(ctx, EVERY_STEP if whole else action.name, line, action.name)
    if whole:
        ctx.rest()
    else:
        plan_again(ctx)


def set_off(ctx: TicketContext, step: Step) -> None:
    """Nothing keeps the step waiting any more."""
    leave_line(ctx.ticket, step.action.name)
    if step.counters:
        ctx.tenant_state.use(step.counters)


def _to_read_again(ctx: TicketContext, action: Action) -> str | None:
    """A read that the step rests on, and that a write or a message has outdated. No plan would know of it."""
    agenda, playbook = ctx.ticket.agenda, ctx.playbook
    if not (agenda.expired or any(result.stale for result in agenda.results.values())):
        return None
    for name in sorted(playbook.result_uses.behind(action) - {action.name, *agenda.barred}):
        if name in agenda.results and agenda.results[name].stale and not playbook.policy.action(name).fresh_for:
            expire(agenda, name, playbook.policy)
            return name
        if name in agenda.expired and name in playbook.result_uses.in_templates(action):
            return name
    return None


def _is_ready(ctx: TicketContext, step: Step) -> bool:
    """Before any approval, since that is for the very text. Raises TemplateError."""
    readiness = knowledge.get_ready(ctx, step.action, step.view)
    if isinstance(readiness, knowledge.Failed):
        attached = {"error": readiness.error} if readiness.error else None
        fail(ctx, step.action, step.view.values, readiness.outcome, attached=attached)
    elif readiness == "outdated":
        plan_again(ctx)
    return readiness == "ready"


def _only_looks(kind: Kind | None) -> bool:
    return isinstance(kind, Search) or (isinstance(kind, Call) and not kind.writes)


def _is_cleared(ctx: TicketContext, step: Step) -> bool:
    """Past its own mode, its approval and the caps. Raises TemplateError."""
    action, view, kind, ticket = step.action, step.view, ctx.playbook.kind(step.action), ctx.ticket
    if _is_held_back(ctx, action):
        would = preview(ctx, action, view)
        fields = would["fields"] if isinstance(kind, Edit) else {}
        note_intention(ticket, action.name, fields, replied=kind is not None and kind.speaks_to_customer)
        fail(ctx, action, view.values, "shadow", attached={"arguments": would} if would else None)
        return False
    if not _is_still_to_do(ctx, step):
        return False
    if ctx.approval_of(action) and clearance(ctx, action, view) != "granted":
        ticket.steps_this_turn += 1
        leave_line(ticket, action.name)
        plan_again(ctx)
        return False
    # A call's later tries were counted with its first.
    if not ticket.live or (ticket.intent and ticket.intent.action == action.name):
        return True
    sends = kind is not None and kind.speaks_to_customer and ctx.mode_of(action) == "live"
    if sends and (reason := gates.why_no_reply(ctx, step.counters)):
        fail(ctx, action, view.values, reason)
        return False
    if line := gates.cap_on(ctx, action, step.counters):
        wait_in_line(ctx, action, line)
    return line is None


def _is_still_to_do(ctx: TicketContext, step: Step) -> bool:
    """Before anyone is asked to approve it. Raises TemplateError."""
    action, view, ticket = step.action, step.view, ctx.ticket
    why: str | None = "denied" if is_denied(ctx, action, view) else None
    why = why or ("order_in_doubt" if order.is_in_doubt(ctx, action, view) else None)
    if why is None and ctx.playbook.writes_outside(action):
        why = once.made_elsewhere(ctx, action, view, preview(ctx, action, view))
        why = "merged_write" if ticket.inheriting and ctx.playbook.changes_outside(action) else why
    if why == "under_way":
        ctx.postpone()
    elif why == "already_done":
        leave_line(ticket, action.name)
        finish(ctx, action, view.values, step.remember, outcome=why)
    elif why:
        fail(ctx, action, view.values, why)
    return why is None


def _is_held_back(ctx: TicketContext, action: Action) -> bool:
    """One action is in shadow among live ones. It is barred, so that no live step builds on what did not happen."""
    kind, mode = ctx.playbook.kind(action), ctx.mode_of(action)
    if isinstance(kind, Call):
        return (mode == "shadow" and kind.writes) or (mode != "live" and kind.speaks_to_customer)
    return mode == "shadow" and kind is not None and not _only_looks(kind)


def finish(
    ctx: TicketContext,
    action: Action,
    before: dict[str, Value | None],
    remember: dict[str, Value],
    *,
    outcome: str = "done",
    data: dict[str, Any] | None = None,
    attached: dict[str, Any] | None = None,
    posted: Posted | None = None,
    overtaken: bool = False,
) -> None:
    """The step has had its effect. Read the facts again, and bar it if its hopes did not come true.

    With `overtaken`, the customer wrote while the call was out, and what their message reset must stay reset.
    """
    ticket, policy = ctx.ticket, ctx.playbook.policy
    data = (data or {}) | use_up(ctx, action) | ({"mode": "shadow"} if ctx.in_shadow else {})
    resets = {name for name, fact in policy.facts.items() if fact.reset} if overtaken else set()
    remember = {slot: value for slot, value in remember.items() if slot.partition("@")[0] not in resets}
    if action.wait:
        data |= await_customer(ctx, action, remember)
        ticket.course = None
    else:
        ticket.agenda.memory |= remember
    # A person's word on a fact was about how things stood before the step changed them. A look-up changes nothing.
    namesakes = [one for one in policy.actions if one.name == action.name]
    kind = ctx.playbook.kind(action) if action in namesakes else None
    for name in () if _only_looks(kind) else action.gives:
        ticket.corrections.pop(name, None)
    if outcome != "already_done":
        ticket.agenda.done.append(action.name)
    ticket.advice.pop(action.name, None)
    if outcome == "simulated":
        ticket.agenda.simulated.append(action.name)
    ticket.steps_this_turn += 1
    # A message that came during the call is not answered by it.
    ticket.unanswered = ticket.unanswered and bool(ticket.unread)
    view = ctx.look()
    hopes = {} if action.wait else {name: value for name, value in action.gives.items() if name not in resets}
    dashed = [name for name, value in hopes.items() if view.values.get(name) != value]
    if course := ticket.course:
        ticket.course = RemainingPlan(policy=course.policy, steps=course.steps[1:], expected=before | action.gives)
    if dashed:
        ctx.bar(action, view, "gives_false")
    entry = _record(action, outcome, before, view.values) | data | ({"gives_false": dashed} if dashed else {})
    ctx.record(Entry("action", entry, attached, posted))
    advance(ctx, view)


def fail(
    ctx: TicketContext,
    action: Action,
    before: dict[str, Value | None],
    outcome: str,
    *,
    data: dict[str, Any] | None = None,
    attached: dict[str, Any] | None = None,
) -> None:
    """The step certainly had no effect. Bar it, so that the planner looks for another way."""
    data = (data or {}) | use_up(ctx, action)
    view = ctx.look()
    ctx.ticket.steps_this_turn += 1
    ctx.ticket.advice.pop(action.name, None)
    ctx.ticket.release = None
    leave_line(ctx.ticket, action.name)
    ctx.bar(action, view, outcome)
    ctx.record(Entry("action", _record(action, outcome, before, view.values) | data, attached))
    advance(ctx, view)


def _record(action: Action, outcome: str, before: object, after: object) -> dict[str, Any]:
    return {"action": action.name, "do": action.kind, "outcome": outcome, "before": before, "after": after}
