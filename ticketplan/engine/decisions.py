"""Plans for a ticket, records the decision, and schedules its next step."""

from datetime import datetime
from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.decisions import recorded_facts, recorded_result
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import RemainingPlan
from ticketplan.domain.facts import View
from ticketplan.domain.jobs import Job, Queue
from ticketplan.engine import once
from ticketplan.engine.async_steps import lifecycle
from ticketplan.engine.context import HAND_OFF_STEP, REPLY_STEP, Step, TicketContext
from ticketplan.engine.conversation import closing
from ticketplan.engine.conversation.requests import clear_away
from ticketplan.engine.conversation.unsent import drop_unsent
from ticketplan.engine.guards import bar_by_people
from ticketplan.engine.hand_off import loop_causes, reason_to_hand_off, unmet_causes
from ticketplan.engine.waits import end_approval, review, set_aside
from ticketplan.planner.policy.model import HAND_OFF, Action
from ticketplan.planner.policy.values import spell
from ticketplan.planner.search.decisions import Decision, decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner
from ticketplan.planner.search.version import VERSION


def queue_of(ctx: TicketContext, action: Action) -> Queue:
    kind = ctx.playbook.kind(action)
    edits = action.name == HAND_OFF or kind.edits_ticket
    calls = kind.calls_out or (edits and ctx.writes_back and ctx.for_real)
    return Queue.EFFECTS if calls else Queue.ACTIONS


def decide(ctx: TicketContext, view: View, *, quietly: bool) -> None:
    """Ends in a scheduled step, a scheduled hand-off or rest. With `quietly`, an empty plan is not recorded."""
    ticket = ctx.ticket
    approvals = set(ticket.approvals)
    closing.review_question(ctx)
    if ticket.agenda.unsent and ticket.is_with_people:
        drop_unsent(ticket)
        view = ctx.refresh()
    view = review(ctx, ctx.refresh() if clear_away(ctx) else view)
    playbook = ctx.playbook
    if lifecycle.settles_first(ctx):
        return
    if ticket.needs_a_reader:
        _close_turn(ctx, view, "unreadable", [])
        return
    facts = recorded_facts(view.beliefs)
    failed = {name: bar.reason for name, bar in ticket.agenda.barred.items()}
    failed |= {a.name: "erased" for a in playbook.policy.actions if {a.name, ctx.control_name(a)} & {*ticket.not_again}}
    people = {a.name: reason for a in playbook.policy.actions if (reason := bar_by_people(Step(ctx, a, view)))}
    aside = set_aside(ctx, view, failed | people)
    if lifecycle.settles_first(ctx):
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
    reason = reason_to_hand_off(ctx, decision, overridden, waiting=bool(aside))
    causes, again = [], False
    if not decision.steps or reason:
        causes = loop_causes(ctx, decision) if reason == "looping" else unmet_causes(decision, view, failed, overridden)
    if not (decision.steps or ticket.is_with_people):
        again = closing.changes_requests(ctx, view, decision, reason, causes)
        reason = None if again else closing.reason_with_manners(ctx, reason, causes)
    stops = reason is not None and (
        reason == ticket.hand_off_due or not (ticket.agenda.handed_off or ticket.taken_over)
    )
    asks = stops and reason == "doubt" and not ctx.in_shadow and ctx.tenant_state.staffed()
    if decision.steps or stops or again or not quietly:
        data: payloads.Decision = {
            "policy": playbook.hash,
            "planner": VERSION,
            "budget": DEFAULT_BUDGET,
            "facts": facts,
            "revision": ticket.text_revision,
            "barred": failed | people,
            "overridden": overridden,
            "stop": reason,
            "aside": aside,
            "requests": list(playbook.policy.compiled),
            **recorded_result(decision),
        }
        if not aside:
            del data["aside"]
        if not data["requests"]:
            del data["requests"]
        ctx.record(Entry("decision", data))
    if again:
        decide(ctx, ctx.refresh(), quietly=False)
        return
    if decision.steps and reason is None:
        ticket.questions = {name: values for name, values in ticket.questions.items() if name in decision.doubts}
        ticket.course = RemainingPlan(policy=playbook.hash, steps=list(decision.steps), expected=view.values)
        ticket.course.unsettled = bool(decision.doubts or aside or len(decision.plan.unmet) > len(overridden))
        schedule_step(ctx, playbook.policy.action(decision.steps[0]))
        return
    _ask(ctx, view, list(decision.doubts) if asks else [])
    if stops and not asks:
        own = causes if reason != ctx.conversation.hand_off else []
        _close_turn(ctx, view, reason, list(dict.fromkeys([*ctx.conversation.causes, *own])))
    else:
        ticket.unanswered = ticket.unanswered and asks
        _close_turn(ctx, view, None, [])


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


def _close_turn(ctx: TicketContext, view: View, hand_off: str | None, causes: list[str]) -> None:
    """The customer hears what there is to say. Then the ticket is handed off, or rests."""
    replies = closing.reply_is_due(ctx, view, hand_off) and not bar_by_people(Step(ctx, REPLY_STEP, view))
    if not (replies or hand_off):
        ctx.rest()
        return
    ctx.ticket.course = RemainingPlan(
        policy=ctx.playbook.hash, steps=[], expected=view.values, hand_off=hand_off, causes=causes, reply=replies
    )
    schedule_step(ctx, REPLY_STEP if replies else HAND_OFF_STEP)


def conclude(ctx: TicketContext) -> None:
    """What was decided on before the turn's reply."""
    course = ctx.ticket.course
    if course and course.hand_off:
        course.reply = False
        schedule_step(ctx, HAND_OFF_STEP)
    else:
        ctx.rest()


def schedule_step(ctx: TicketContext, action: Action) -> None:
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
    if not (burst and message and ctx.ticket.live and ctx.playbook.kind(action).speaks_to_customer):
        return None
    return min(datetime.fromisoformat(message.stamp[0]), ctx.now) + burst
