"""Plans for a ticket, records the decision, and schedules its next step."""

from collections import Counter
from datetime import datetime
from typing import Any

from ticketplan.actions.kinds import Call, Edit
from ticketplan.actions.routing import Assign
from ticketplan.audit.records.decisions import decide_on, recorded_facts, recorded_result
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.facts import View
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.reasons import BAR_REASONS
from ticketplan.domain.strangers import has_stranger
from ticketplan.engine import once
from ticketplan.engine.async_steps import lifecycle as missions
from ticketplan.engine.context import HAND_OFF_STEP, TicketContext
from ticketplan.engine.draft_release import released
from ticketplan.engine.extraction import ask_to_read
from ticketplan.engine.modes import follow_mode
from ticketplan.engine.waits import end_approval, review, set_aside
from ticketplan.planner.explain.phrases import stating
from ticketplan.planner.expressions.evaluator import TemplateError
from ticketplan.planner.policy.model import HAND_OFF, Action
from ticketplan.planner.policy.values import spell
from ticketplan.planner.search.decisions import Decision
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner
from ticketplan.planner.search.version import VERSION

# Beyond what any plan needs; only goals that undo each other get this far.
SPARE_STEPS_PER_TURN = 20


def advance(ctx: TicketContext, view: View | None = None) -> None:
    """Go on with the plan if the facts are what it expected; otherwise plan again."""
    follow_mode(ctx)
    ticket, course = ctx.ticket, ctx.ticket.course
    if ticket.is_inactive:
        # A call that was out when the agent let go may have begun one since.
        missions.withdraw_all(ctx)
        if not missions.settles_first(ctx):
            ctx.rest()
        return
    if ask_to_read(ctx):
        return
    if ticket.release and (draft := released(ctx)):
        _schedule_step(ctx, draft)
        return
    if ticket.erased or ticket.ancestors:
        once.recall_sealed(ctx)
    view = view if view and course else ctx.look()
    if (
        course
        and course.steps
        and course.policy == ctx.playbook.hash
        and course.expected == view.values
        and not _spent(ctx)
    ):
        _schedule_step(ctx, ctx.playbook.policy.action(course.steps[0]))
    else:
        # Finding that a finished plan left nothing to do is no decision worth a record.
        _decide(ctx, view, quietly=course is not None and not course.steps and ticket.steps_this_turn > 0)


def plan_again(ctx: TicketContext) -> None:
    ctx.ticket.course = None
    advance(ctx)


def bar_by_people(ctx: TicketContext, action: Action, view: View) -> str | None:
    """People come first: the agent neither talks over them nor undoes their changes."""
    ticket, kind = ctx.ticket, ctx.playbook.kind(action)
    reaches_out = kind is not None and (kind.speaks_to_customer or (isinstance(kind, Call) and kind.writes))
    # Not when the agent closed it, since its own plan may go on from there.
    if reaches_out and view.scope["ticket"]["status"] == "closed" and ticket.reported_status == "closed":
        return "closed"
    if reaches_out and not action.when_solved and ticket.solved_by_others:
        return "solved"
    if kind is not None and reaches_out and not kind.tells_staff and _needs_review(ctx):
        return "stranger"
    if kind is not None and kind.speaks_to_customer:
        if ticket.taken_over or ticket.agenda.handed_off:
            return "with_a_person"
        return "no_customer_message" if ticket.message is None else None
    if isinstance(kind, Assign) and ticket.belongs_to_a_person("assignee"):
        return "set_by_a_person"
    if isinstance(kind, Edit) and ticket.claimed:
        try:
            changes = kind.rendered(view.scope)[0]
        except TemplateError:
            return None
        now = ticket.fields()
        if any(ticket.belongs_to_a_person(name) and now.get(name) != value for name, value in changes.items()):
            return "set_by_a_person"
    return None


def queue_of(ctx: TicketContext, action: Action) -> Queue:
    kind = ctx.playbook.kind(action) if action.name != HAND_OFF else None
    edits = action.name == HAND_OFF or isinstance(kind, Edit | Assign)
    calls = isinstance(kind, Call) or (edits and ctx.writes_back and ctx.for_real)
    return Queue.EFFECTS if calls else Queue.ACTIONS


def _needs_review(ctx: TicketContext) -> bool:
    return ctx.playbook.policy.strangers == "review" and has_stranger(ctx.ticket, ctx.requester)


def _decide(ctx: TicketContext, view: View, *, quietly: bool) -> None:
    ticket, playbook = ctx.ticket, ctx.playbook
    approvals = set(ticket.approvals)
    view = review(ctx, view)
    if missions.settles_first(ctx):
        return
    if ticket.needs_a_reader:
        _schedule_hand_off(ctx, view, "unreadable", [])
        return
    facts = recorded_facts(view.beliefs)
    failed = {name: bar.reason for name, bar in ticket.agenda.barred.items()}
    failed |= {a.name: "erased" for a in playbook.policy.actions if a.name in ticket.not_again}
    people = {a.name: reason for a in playbook.policy.actions if (reason := bar_by_people(ctx, a, view))}
    aside = set_aside(ctx, view, failed | people)
    if missions.settles_first(ctx):
        return
    failed |= dict.fromkeys(ticket.waiting_steps(), "waiting")
    planner = playbook.without(aside).planner
    while True:
        decision = decide_on(planner, facts, failed | people, DEFAULT_BUDGET)
        # Only the keys of a plan's own steps are looked up, since each look-up is a query.
        taken = [step for step in decision.plan.steps if once.is_taken(ctx, playbook.policy.action(step), view)]
        if not taken:
            break
        failed |= dict.fromkeys(taken, "once")
    overridden = _overridden(planner, decision, facts, failed) if people and decision.plan.unmet else []
    _note_withdrawals(ctx, approvals, {*decision.plan.steps, *failed})
    reason = _why_stop(ctx, decision, overridden, waiting=bool(aside))
    stops = reason is not None and (
        reason == ticket.hand_off_due or not (ticket.agenda.handed_off or ticket.taken_over)
    )
    asks = stops and reason == "doubt" and not ctx.in_shadow and ctx.tenant_state.staffed()
    if decision.steps or stops or not quietly:
        inputs = {"policy": playbook.hash, "planner": VERSION, "budget": DEFAULT_BUDGET, "facts": facts}
        context = {"revision": ticket.text_revision, "barred": failed | people, "overridden": overridden}
        result = recorded_result(decision) | {"stop": reason} | ({"aside": aside} if aside else {})
        ctx.record(Entry("decision", inputs | context | result))
    if decision.steps and reason is None:
        ticket.questions = {name: values for name, values in ticket.questions.items() if name in decision.doubts}
        ticket.course = RemainingPlan(policy=playbook.hash, steps=list(decision.steps), expected=view.values)
        _schedule_step(ctx, playbook.policy.action(decision.steps[0]))
        return
    _ask(ctx, view, list(decision.doubts) if asks else [])
    if stops and not asks:
        causes = _loop(ctx, decision) if reason == "looping" else _causes(decision, view, failed, overridden)
        _schedule_hand_off(ctx, view, str(reason), causes)
    else:
        ticket.unanswered = ticket.unanswered and asks
        ctx.rest()


def _note_withdrawals(ctx: TicketContext, approvals: set[str], planned: set[str]) -> None:
    """Once a person has the ticket, a step that was up for approval may drop out of the plan. They must hear of it."""
    ticket = ctx.ticket
    if ticket.taken_over:
        for name in sorted(ticket.approvals.keys() - planned):
            end_approval(ctx, name, "withdrawn")
        if approvals - {*ticket.approvals, *planned}:
            ticket.hand_off_due = "approval_withdrawn"
    elif ticket.approvals and ticket.hand_off_due == "approval_withdrawn":
        ticket.hand_off_due = None  # The target of a merge asks for it anew.


def _spent(ctx: TicketContext) -> bool:
    most = ctx.controls.caps.steps or SPARE_STEPS_PER_TURN + 2 * len(ctx.playbook.policy.actions)
    return ctx.ticket.steps_this_turn >= most


def _why_stop(ctx: TicketContext, decision: Decision, overridden: list[str], *, waiting: bool) -> str | None:
    """Why a person is needed now. What can be done is done first, since a hand-off silences the agent."""
    ticket, plan = ctx.ticket, decision.plan
    if decision.steps:
        return "looping" if _spent(ctx) else None
    if ticket.hand_off_due:
        return ticket.hand_off_due
    if _needs_review(ctx):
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


def _overridden(planner: Planner, decision: Decision, facts: dict[str, Any], failed: dict[str, str]) -> list[str]:
    """The goals that only people's own choices block. Nobody needs to be told of those."""
    without_people = decide_on(planner, facts, failed, DEFAULT_BUDGET).plan
    return [unmet.goal for unmet in decision.plan.unmet if unmet.goal in without_people.goals]


def _ask(ctx: TicketContext, view: View, doubts: list[str]) -> None:
    """A correction of the fact answers the question."""
    ticket = ctx.ticket
    for name in [name for name in doubts if name not in ticket.questions]:
        values = view.plausible[name]
        ctx.record(Entry("question", {"fact": name, "plausible": list(values)}))
        text = f"is {name} {' or '.join(map(spell, values))}?"
        ctx.notify("question", text, person=ticket.fields().get("assignee"))
    ticket.questions = {name: view.plausible[name] for name in doubts}


def _causes(decision: Decision, view: View, failed: dict[str, str], overridden: list[str]) -> list[str]:
    """For the note that the hand-off leaves."""
    causes = [f"{name} may be {' or '.join(map(spell, view.plausible[name]))}." for name in decision.doubts]
    causes += [
        f"{unmet.goal} is out of reach while {stating(view.values, unmet.blocked_by)}."
        for unmet in decision.plan.unmet
        if unmet.goal not in overridden
    ]
    return causes + [f"{name} is barred, as {BAR_REASONS[why]}." for name, why in failed.items()]


def _loop(ctx: TicketContext, decision: Decision) -> list[str]:
    ticket = ctx.ticket
    steps = [*ticket.agenda.done[-ticket.steps_this_turn :], *decision.steps]
    repeated = [name for name, times in Counter(steps).items() if times > 1]
    cause = f"Again and again: {', '.join(repeated)}." if repeated else f"Still to do: {', '.join(decision.steps)}."
    return [f"It stopped after {ticket.steps_this_turn} steps in one turn.", cause]


def _schedule_hand_off(ctx: TicketContext, view: View, reason: str, causes: list[str]) -> None:
    ctx.ticket.course = RemainingPlan(
        policy=ctx.playbook.hash, steps=[], expected=view.values, hand_off=reason, causes=causes
    )
    _schedule_step(ctx, HAND_OFF_STEP)


def _schedule_step(ctx: TicketContext, action: Action) -> None:
    intent = ctx.ticket.intent
    # A call that is backing off keeps its pause, however often the ticket is planned again.
    pause = intent.not_before if intent and intent.action == action.name else None
    due = max(filter(None, (pause, _end_of_burst(ctx, action))), default=None)
    if queue_of(ctx, action) == Queue.EFFECTS:
        ctx.schedule_call(action, due)
    else:
        ctx.schedule(Job(Queue.ACTIONS, {"action": action.name}, due))


def _end_of_burst(ctx: TicketContext, action: Action) -> datetime | None:
    """A further message voids the plan that waits, so a burst gets the answer to its last."""
    burst, message = ctx.playbook.policy.burst, ctx.ticket.message
    if not (burst and message and ctx.ticket.live and (kind := ctx.playbook.kind(action)) and kind.speaks_to_customer):
        return None
    return min(datetime.fromisoformat(message.stamp[0]), ctx.now) + burst
