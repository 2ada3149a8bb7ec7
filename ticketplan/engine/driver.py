"""The life of a ticket, from top to bottom. Only this module plans again or goes on to the next step.

1. `intake.take_event` folds an event into the ticket, and `intake.wake` schedules a decision.
2. `advance` has the new text read, then plans, and schedules the plan's next step.
3. `run_edit` runs a step that stays in our database. `begin_call` and `take_answer` run one that calls out.
4. Both start the step only if every guard lets it, and otherwise carry out the guard's result.
5. A step that has ended leads back to `advance`, until the plan is done or the ticket is handed off.
6. Before the ticket rests or is handed off, a built-in step sends what is still to be said. See `conversation/`.
"""

from collections.abc import Callable
from typing import TypeVar, assert_never

from ticketplan.actions.kinds import Call
from ticketplan.audit.records import payloads
from ticketplan.domain import guard_results
from ticketplan.domain.facts import View, memory_slot
from ticketplan.domain.guard_results import GuardResult
from ticketplan.domain.jobs import Queue
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.results import expire
from ticketplan.domain.wait_queues import EVERY_STEP, WaitQueue
from ticketplan.engine import approvals, calls, edits, gates, guards, merges, model_requests, once, steps
from ticketplan.engine.async_steps import lifecycle
from ticketplan.engine.context import HAND_OFF_STEP, REPLY_STEP, Step, TicketContext
from ticketplan.engine.decisions import conclude, decide, queue_of, schedule_step
from ticketplan.engine.draft_release import released
from ticketplan.engine.extraction import ask_to_read
from ticketplan.engine.hand_off import is_looping
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.engine.modes import begin_simulation, follow_mode, note_shadow_result
from ticketplan.engine.steps import REPLAN, Advance
from ticketplan.engine.waits import hold, leave_wait_queue
from ticketplan.planner.expressions.evaluator import TemplateError

_T = TypeVar("_T")


def advance(ctx: TicketContext, view: View | None = None) -> None:
    """Go on with the plan if the facts are what it expected; otherwise plan again."""
    follow_mode(ctx)
    ticket, plan = ctx.ticket, ctx.ticket.course
    if ticket.is_inactive:
        # A call that was out when the agent stopped may have begun an asynchronous step since.
        lifecycle.withdraw_all(ctx)
        if not lifecycle.settles_first(ctx):
            ctx.rest()
        return
    if ask_to_read(ctx):
        return
    if ticket.release and (draft := released(ctx)):
        schedule_step(ctx, draft)
        return
    if ticket.erased or ticket.ancestors:
        once.recall_sealed(ctx)
    view = view if view and plan else ctx.refresh()
    if plan and plan.steps and (plan.policy, plan.expected) == (ctx.playbook.hash, view.values) and not is_looping(ctx):
        schedule_step(ctx, ctx.playbook.policy.action(plan.steps[0]))
    else:
        # Finding that a finished plan left nothing to do is no decision worth a record.
        decide(ctx, view, quietly=plan is not None and not plan.steps and ticket.steps_this_turn > 0)


def run_edit(ctx: TicketContext) -> None:
    """Run a step that stays within our database, all in one transaction."""
    if (step := _start(ctx, Queue.ACTIONS)) is None or (edit := _unless_stopped(step, edits.prepare)) is None:
        return
    # Only a dry run or shadow mode brings an edit here that belongs in a helpdesk.
    simulated = ctx.in_shadow or (ctx.writes_back and bool(edit.fields or edit.text))
    if _claim(step, simulated=simulated) is None:
        return
    found = step.kind.apply_step(step)
    outcome = "simulated" if simulated and not found else "done"
    _go_on(ctx, edits.apply(ctx, step.action, edit, step.view.values, step.remember, outcome=outcome, attached=found))


def begin_call(ctx: TicketContext, ensure_ready: Callable[[Call], object] = lambda _: None) -> LeasedCall | None:
    """The transaction before a call. Gives the call to make, if any. What is still open is settled first."""
    ticket = ctx.ticket
    if (pending := ticket.intent) and pending.open:
        if outcome := calls.outcome_so_far(ctx, pending):
            settle_call(ctx, outcome)
        may_call = not (outcome or pending.lease_until or calls.hold_back(ctx, pending))
    elif ended := ticket.ended_async_step:
        _go_on(ctx, calls.collect(ctx, ended))
        may_call = False
    else:
        may_call = _open_call(ctx)
    return calls.lease(ctx, ensure_ready) if may_call else None


def take_answer(ctx: TicketContext, outcome: Outcome) -> None:
    """The transaction after a call."""
    settle_call(ctx, calls.note_answer(ctx, outcome))


def settle_call(ctx: TicketContext, outcome: Outcome) -> None:
    _go_on(ctx, calls.settle(ctx, outcome))


def _open_call(ctx: TicketContext) -> bool:
    if (step := _start(ctx, Queue.EFFECTS)) is None or (request := _unless_stopped(step, calls.prepare)) is None:
        return False
    if (keys := _claim(step, request.arguments, simulated=request.simulated)) is None:
        return False
    if request.simulated:
        _go_on(ctx, calls.simulate(step, request))
    elif request.edit and not request.arguments:
        # The helpdesk has it so already.
        ctx.ticket.intent = None
        _go_on(ctx, edits.apply(ctx, step.action, request.edit, step.view.values, step.remember))
    else:
        calls.open_call(step, request, keys)
        return True
    return False


def _start(ctx: TicketContext, queue: Queue) -> Step | None:
    """The plan's next step, if it may run on everything accepted so far. Otherwise what follows is arranged."""
    follow_mode(ctx)
    if ask_to_read(ctx):
        return None
    if ctx.behind or merges.awaits_a_write(ctx):
        ctx.postpone()
    elif (step := _next_step(ctx)) is None or queue != queue_of(ctx, step.action):
        _go_on(ctx, REPLAN)
    else:
        return _unless_stopped(step, guards.check)
    return None


def _next_step(ctx: TicketContext) -> Step | None:
    """None if the policy or the facts are no longer those of the plan."""
    ticket, policy = ctx.ticket, ctx.playbook.policy
    if ticket.release:
        return Step(ctx, draft, ctx.refresh()) if (draft := released(ctx)) else None
    plan, view = ticket.course, ctx.refresh()
    if plan is None or (plan.policy, plan.expected) != (ctx.playbook.hash, view.values):
        return None
    action = REPLY_STEP if plan.reply else HAND_OFF_STEP if plan.hand_off else policy.action(plan.steps[0])
    own = {name: fact for name in action.gives if (fact := policy.facts[name]).source == "agent"}
    slots = {name: memory_slot(ticket, name, fact, view.scope["details"]) for name, fact in own.items()}
    return Step(ctx, action, view, {slot: action.gives[name] for name, slot in slots.items() if slot})


def _claim(step: Step, arguments: object = None, *, simulated: bool) -> list[str] | None:
    """Take the step's `once` keys and count it towards its caps. Gives the keys, or None if the step is off."""

    def take(step: Step) -> list[str] | GuardResult:
        keys = once.take(step.ctx, step.action, step.view, arguments)
        return guard_results.Replan() if keys is None else keys

    if simulated:
        begin_simulation(step.ctx.ticket)
    # A draft that a person sends has its key already.
    if (keys := [] if step.ctx.ticket.release else _unless_stopped(step, take)) is not None:
        steps.set_off(step)
    return keys


def _unless_stopped(step: Step, attempt: Callable[[Step], _T | GuardResult]) -> _T | None:
    """What `attempt` gives. If that is a guard's result, it is carried out instead."""
    try:
        result = attempt(step)
    except TemplateError as error:
        result = guard_results.Fail("failed", str(error))
    if not isinstance(result, GuardResult):
        return result
    _go_on(step.ctx, _carry_out(result, step))
    return None


def _carry_out(result: GuardResult, step: Step) -> Advance | None:
    ctx, ticket, action, facts = step.ctx, step.ctx.ticket, step.action, step.view.values
    match result:
        case guard_results.Replan(outdated):
            for name in outdated:
                ticket.agenda.results.pop(name, None)
            return REPLAN
        case guard_results.ReadFirst(name):
            assert ticket.course is not None
            if result.expire:
                expire(ticket.agenda, name, ctx.playbook.policy)
            ticket.course.steps, ticket.course.expected = [name, *ticket.course.steps], ctx.refresh().values
            return Advance()
        case guard_results.Postpone():
            ctx.postpone()
        case guard_results.WaitForModel(about, question):
            model_requests.ask(ctx, action, about, question)
        case guard_results.WaitForApproval():
            approvals.ask(step, result)
            ticket.steps_this_turn += 1
            leave_wait_queue(ticket, action.name)
            return REPLAN
        case guard_results.WaitInQueue(queue, cap):
            gates.alert_once(ctx, cap)
            # A hand-off has no goal to set aside, and comes when nothing else is left to do.
            whole = action is HAND_OFF_STEP or action is REPLY_STEP or queue == WaitQueue("paused", EVERY_STEP)
            hold(ctx, EVERY_STEP if whole else action.name, queue, action.name)
            if not whole:
                return REPLAN
            ctx.rest()
        case guard_results.AlreadyDone():
            leave_wait_queue(ticket, action.name)
            return steps.finish(ctx, action, facts, step.remember, outcome="already_done")
        case guard_results.Withhold(preview):
            fields = preview["fields"] if preview and step.kind.edits_ticket else {}
            note_shadow_result(ticket, action.name, fields, replied=step.kind.speaks_to_customer)
            return steps.fail(ctx, action, facts, "shadow", attached={"arguments": preview} if preview else None)
        case guard_results.Fail(outcome, error, rules, cap, held_draft):
            gates.alert_once(ctx, cap)
            ticket.held_draft = held_draft or ticket.held_draft
            data, attached = (
                payloads.ActionDetails(rules=list(rules)) if rules else None,
                {"error": error} if error else None,
            )
            return steps.fail(ctx, action, facts, outcome, data=data, attached=attached)
        case _:
            assert_never(result)
    return None


def _go_on(ctx: TicketContext, then: Advance | None) -> None:
    if then and then.concludes:
        conclude(ctx)
    elif then:
        if then.replan:
            ctx.ticket.course = None
        advance(ctx, then.view)
