"""Starts and finishes one step of a plan."""

from dataclasses import dataclass, field
from typing import Any

from actions.kinds import Call, Edit, Kind
from actions.search import Search
from audit.records import Entry, Posted
from consumers.engine import gates, knowledge, merging, once, order
from consumers.engine.approvals import clearance, is_denied, preview, use_up
from consumers.engine.case import HAND_OFF_STEP, Case
from consumers.engine.deciding import advance, bar_by_people, plan_again, queue_of
from consumers.engine.modes import follow_mode, note_intention
from consumers.engine.reading import ask_to_read
from consumers.engine.releasing import released
from consumers.engine.waiting import await_customer, hold, leave_line
from planner.conditions import holds
from planner.expressions import TemplateError
from planner.policy import Action
from planner.rules import broken_rules
from tickets.agenda import Course
from tickets.extraction import Value
from tickets.facts import View, memory_slot
from tickets.lines import EVERY_STEP, Line
from tickets.results import expire
from tickets.work import Queue


@dataclass(frozen=True)
class Step:
    """A step that may run, with the facts that allowed it."""

    action: Action
    view: View
    remember: dict[str, Value] = field(default_factory=dict)
    counters: list[str] = field(default_factory=list)
    """The caps that it counts towards."""


def start(case: Case, queue: Queue) -> Step | None:
    """Check the plan's next step against everything ingested so far. If it may not run, arrange what does."""
    ticket, playbook = case.ticket, case.playbook
    follow_mode(case)
    if ask_to_read(case):
        return None
    if case.behind or merging.awaits_a_write(case):
        case.postpone()
        return None
    if ticket.release:
        return _start_release(case, queue)
    course, view = ticket.course, case.look()
    if course is None or course.policy != playbook.hash or course.expected != view.values:
        plan_again(case)
        return None
    action = HAND_OFF_STEP if course.hand_off else playbook.policy.action(course.steps[0])
    if queue != queue_of(case, action) or bar_by_people(case, action, view):
        plan_again(case)
        return None
    if line := gates.pause_on(case, action):
        wait_in_line(case, action, line)
        return None
    if course.hand_off:
        return Step(action, view)
    if read := _to_read_again(case, action):
        course.steps, course.expected = [read, *course.steps], case.look().values
        advance(case)
        return None
    facts, details = playbook.policy.facts, view.scope["details"]
    slots = {
        name: memory_slot(ticket, name, facts[name], details) for name in action.gives if facts[name].source == "agent"
    }
    step = Step(action, view, {slot: action.gives[name] for name, slot in slots.items() if slot})
    # A write that could not be remembered would be made again on every message.
    if not holds(action.needs, view.values) or (None in slots.values() and playbook.writes_outside(action)):
        fail(case, action, view.values, "blocked")
        return None
    # The rules come first, so that nobody is asked to approve what they forbid anyway.
    if broken := broken_rules(playbook.policy, action.name, view.values, view.plausible, action.approval is not None):
        fail(case, action, view.values, "blocked", data={"rules": list(broken)})
        return None
    try:
        return step if _is_ready(case, step) and (case.in_shadow or _is_cleared(case, step)) else None
    except TemplateError as error:
        fail(case, action, view.values, "failed", attached={"error": str(error)})
        return None


def _start_release(case: Case, queue: Queue) -> Step | None:
    """It is a person's own reply, so no need, rule, pause or cap of the agent's holds it back."""
    if (action := released(case)) is None or queue != queue_of(case, action):
        plan_again(case)
        return None
    return Step(action, case.look())


def wait_in_line(case: Case, action: Action, line: Line) -> None:
    # A hand-off has no goal to set aside, and comes when nothing else is left to do.
    whole = action is HAND_OFF_STEP or line == Line("paused", EVERY_STEP)
    hold(case, EVERY_STEP if whole else action.name, line, action.name)
    if whole:
        case.rest()
    else:
        plan_again(case)


def set_off(case: Case, step: Step) -> None:
    """Nothing keeps the step waiting any more."""
    leave_line(case.ticket, step.action.name)
    if step.counters:
        case.commons.use(step.counters)


def _to_read_again(case: Case, action: Action) -> str | None:
    """A read that the step rests on, and that a write or a message has outdated. No plan would know of it."""
    agenda, playbook = case.ticket.agenda, case.playbook
    if not (agenda.expired or any(result.stale for result in agenda.results.values())):
        return None
    for name in sorted(playbook.result_uses.behind(action) - {action.name, *agenda.barred}):
        if name in agenda.results and agenda.results[name].stale and not playbook.policy.action(name).fresh_for:
            expire(agenda, name, playbook.policy)
            return name
        if name in agenda.expired and name in playbook.result_uses.in_templates(action):
            return name
    return None


def _is_ready(case: Case, step: Step) -> bool:
    """Before any approval, since that is for the very text. Raises TemplateError."""
    readiness = knowledge.get_ready(case, step.action, step.view)
    if isinstance(readiness, knowledge.Failed):
        attached = {"error": readiness.error} if readiness.error else None
        fail(case, step.action, step.view.values, readiness.outcome, attached=attached)
    elif readiness == "outdated":
        plan_again(case)
    return readiness == "ready"


def _only_looks(kind: Kind | None) -> bool:
    return isinstance(kind, Search) or (isinstance(kind, Call) and not kind.writes)


def _is_cleared(case: Case, step: Step) -> bool:
    """Past its own mode, its approval and the caps. Raises TemplateError."""
    action, view, kind, ticket = step.action, step.view, case.playbook.kind(step.action), case.ticket
    if _is_held_back(case, action):
        would = preview(case, action, view)
        fields = would["fields"] if isinstance(kind, Edit) else {}
        note_intention(ticket, action.name, fields, replied=kind is not None and kind.speaks_to_customer)
        fail(case, action, view.values, "shadow", attached={"arguments": would} if would else None)
        return False
    if not _is_still_to_do(case, step):
        return False
    if case.approval_of(action) and clearance(case, action, view) != "granted":
        ticket.steps_this_turn += 1
        leave_line(ticket, action.name)
        plan_again(case)
        return False
    # A call's later tries were counted with its first.
    if not ticket.live or (ticket.intent and ticket.intent.action == action.name):
        return True
    sends = kind is not None and kind.speaks_to_customer and case.mode_of(action) == "live"
    if sends and (reason := gates.why_no_reply(case, step.counters)):
        fail(case, action, view.values, reason)
        return False
    if line := gates.cap_on(case, action, step.counters):
        wait_in_line(case, action, line)
    return line is None


def _is_still_to_do(case: Case, step: Step) -> bool:
    """Before anyone is asked to approve it. Raises TemplateError."""
    action, view, ticket = step.action, step.view, case.ticket
    why: str | None = "denied" if is_denied(case, action, view) else None
    why = why or ("order_in_doubt" if order.is_in_doubt(case, action, view) else None)
    if why is None and case.playbook.writes_outside(action):
        why = once.made_elsewhere(case, action, view, preview(case, action, view))
        why = "merged_write" if ticket.inheriting and case.playbook.changes_outside(action) else why
    if why == "under_way":
        case.postpone()
    elif why == "already_done":
        leave_line(ticket, action.name)
        finish(case, action, view.values, step.remember, outcome=why)
    elif why:
        fail(case, action, view.values, why)
    return why is None


def _is_held_back(case: Case, action: Action) -> bool:
    """One action is in shadow among live ones. It is barred, so that no live step builds on what did not happen."""
    kind, mode = case.playbook.kind(action), case.mode_of(action)
    if isinstance(kind, Call):
        return (mode == "shadow" and kind.writes) or (mode != "live" and kind.speaks_to_customer)
    return mode == "shadow" and kind is not None and not _only_looks(kind)


def finish(
    case: Case,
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
    ticket, policy = case.ticket, case.playbook.policy
    data = (data or {}) | use_up(case, action) | ({"mode": "shadow"} if case.in_shadow else {})
    resets = {name for name, fact in policy.facts.items() if fact.reset} if overtaken else set()
    remember = {slot: value for slot, value in remember.items() if slot.partition("@")[0] not in resets}
    if action.wait:
        data |= await_customer(case, action, remember)
        ticket.course = None
    else:
        ticket.agenda.memory |= remember
    # A person's word on a fact was about how things stood before the step changed them. A look-up changes nothing.
    namesakes = [one for one in policy.actions if one.name == action.name]
    kind = case.playbook.kind(action) if action in namesakes else None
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
    view = case.look()
    hopes = {} if action.wait else {name: value for name, value in action.gives.items() if name not in resets}
    dashed = [name for name, value in hopes.items() if view.values.get(name) != value]
    if course := ticket.course:
        ticket.course = Course(policy=course.policy, steps=course.steps[1:], expected=before | action.gives)
    if dashed:
        case.bar(action, view, "gives_false")
    entry = _record(action, outcome, before, view.values) | data | ({"gives_false": dashed} if dashed else {})
    case.record(Entry("action", entry, attached, posted))
    advance(case, view)


def fail(
    case: Case,
    action: Action,
    before: dict[str, Value | None],
    outcome: str,
    *,
    data: dict[str, Any] | None = None,
    attached: dict[str, Any] | None = None,
) -> None:
    """The step certainly had no effect. Bar it, so that the planner looks for another way."""
    data = (data or {}) | use_up(case, action)
    view = case.look()
    case.ticket.steps_this_turn += 1
    case.ticket.advice.pop(action.name, None)
    case.ticket.release = None
    leave_line(case.ticket, action.name)
    case.bar(action, view, outcome)
    case.record(Entry("action", _record(action, outcome, before, view.values) | data, attached))
    advance(case, view)


def _record(action: Action, outcome: str, before: object, after: object) -> dict[str, Any]:
    return {"action": action.name, "do": action.kind, "outcome": outcome, "before": before, "after": after}
