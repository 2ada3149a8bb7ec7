"""A call to the outside has three phases. These are the first and the last, each in a transaction of its own."""

import uuid
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple, cast

from ticketplan.actions.call_runner import storable
from ticketplan.actions.kinds import Call
from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, action_data
from ticketplan.domain.agent_state import PendingCall, Result
from ticketplan.domain.async_steps import AsyncStep
from ticketplan.domain.clocks import note_own
from ticketplan.domain.facts import fingerprint, keep_result
from ticketplan.domain.guard_results import GuardResult, WaitInQueue
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.results import expire
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import edits, gates, notices, once, restores
from ticketplan.engine.approvals import use_up
from ticketplan.engine.async_steps import lifecycle
from ticketplan.engine.context import HAND_OFF_STEP, Step, TicketContext
from ticketplan.engine.edits import Prepared
from ticketplan.engine.leased_calls import LEASE_MARGIN, WORKER_STOPPED, LeasedCall
from ticketplan.engine.modes import note_shadow_result
from ticketplan.engine.steps import REPLAN, Advance, fail, finish
from ticketplan.engine.write_back import arguments_of, written
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.requests.clusters import read_fact

LOOK_AGAIN = timedelta(seconds=3)


class Request(NamedTuple):
    """A call that is ready to be made."""

    arguments: Any
    fingerprint: str | None
    edit: Prepared | None = None
    simulated: bool = False


def prepare(step: Step) -> Request | GuardResult:
    """Raises TemplateError."""
    ctx, ticket, action, kind = step.ctx, step.ctx.ticket, step.action, step.kind
    if isinstance(kind, Call):
        # In shadow nobody is asked, so a look-up that needs an approval is not made either.
        simulated = (kind.writes and not ctx.for_real) or (ctx.in_shadow and action.approval is not None)
        request = Request(kind.arguments(step.view.scope), fingerprint(ticket, action, step.view), None, simulated)
        connection = None if simulated else kind.connection
    elif isinstance(edit := edits.prepare(step), Prepared):
        call = digest(canonical([ticket.key, edit.fields, edit.text]))[:32]
        request, connection = Request(arguments_of(ticket, edit), call, edit), ticket.source
    else:
        return edit
    if connection and request.arguments and not ticket.release and (queue := gates.outage_on(ctx, connection)):
        return WaitInQueue(queue)
    return request


def open_call(step: Step, request: Request, keys: list[str]) -> None:
    """`keys` are the `once` keys that the step has taken."""
    ctx, ticket, action, view = step.ctx, step.ctx.ticket, step.action, step.view
    arguments, call, edit, _ = request
    earlier = ticket.intent
    again = earlier if earlier and (earlier.action, earlier.fingerprint) == (action.name, call) else None
    key, is_guessable = str(uuid.uuid4()), False
    if step.kind.writes_outside:
        key, is_guessable = once.idempotency_key(ctx, action, view, arguments)
    ticket.intent = PendingCall(
        action=action.name,
        policy=ctx.playbook.hash,
        key=again.key if again else key,
        alias=again.alias if again else str(uuid.uuid4()) if is_guessable else None,
        fingerprint=call,
        arguments=arguments,
        remember=step.remember,
        before=view.values,
        once=next(iter(keys), None),
        also_once=keys[1:],
        undoes=once.per_keys(ctx, action, view, undone=True),
        heard=ticket.heard,
        edit=edit.model_dump() if edit else None,
        tries=again.tries if again else 0,
        forgiven=again.forgiven if again else 0,
    )


def simulate(step: Step, request: Request) -> Advance:
    ctx, action, kind = step.ctx, step.action, step.kind
    assert isinstance(kind, Call)
    if ctx.in_shadow:
        note_shadow_result(ctx.ticket, action.name, {}, replied=kind.speaks_to_customer)
    _take_effect(ctx, action, kind, request.fingerprint, None, simulated=True)
    attached = {"arguments": request.arguments}
    return finish(ctx, action, step.view.values, step.remember, outcome="simulated", attached=attached)


def lease(ctx: TicketContext, ensure_ready: Callable[[Call], object]) -> LeasedCall | None:
    """Record one try of the pending call. `ensure_ready` may raise an OutageError, before anything is promised."""
    ticket, intent = ctx.ticket, ctx.ticket.intent
    assert intent is not None
    intent.after_restore = intent.after_restore or restores.doubt_about(ctx, intent, ctx.call_of(intent)[1])
    action, kind = ctx.call_of(intent)
    if intent.after_restore and not intent.echoed:
        intent.unknown = True
        if not restores.can_look_for(intent, kind):
            _record_try(ctx, action, intent, "unknown", Outcome.unknown(restores.REASON))
            ctx.park(f"it is unknown whether {action.name} took effect before the database was restored")
            return None
    ensure_ready(kind)
    timeout = ctx.timeout_of(action)
    intent.tries += 1
    intent.lease_until = ctx.now + timeout + LEASE_MARGIN
    lease = ctx.schedule_call(action, held_until=intent.lease_until)
    data: payloads.Intent = {
        "action": action.name,
        "do": action.kind,
        "try": intent.tries,
        "writes": kind.writes,
        "key": intent.alias or intent.key,
        "settles_unknown": intent.unknown,
    }
    if approval := ticket.approvals.get(action.name):
        data |= {"approval": approval.id, "approved_by": approval.granted_by}
    if intent.edit is not None:
        data |= {"helpdesk": ticket.source}
    if intent.after_restore:
        data |= {"after_restore": True}
    attached = {"arguments": intent.arguments, "key": intent.key}
    ctx.record(Entry("intent", data, attached))
    return LeasedCall(action, kind, intent.arguments, intent.key, intent.unknown, timeout, lease)


def note_answer(ctx: TicketContext, outcome: Outcome) -> Outcome:
    """A try that was really made says something of its connection. Gives the outcome to settle."""
    intent = ctx.ticket.intent
    assert intent is not None
    kind = ctx.call_of(intent)[1]
    if kind.connection and gates.is_outage(ctx, kind.connection, outcome):
        intent.forgiven += 1
    if kind.connection and kind.tells_staff:
        outcome = notices.pace_step(ctx, intent, kind.connection, outcome)
    return outcome


def settle(ctx: TicketContext, outcome: Outcome, async_step: AsyncStep | None = None) -> Advance | None:
    """Decides whether the call is done, failed, tried again or parked. An asynchronous step is not tried again."""
    ticket, intent = ctx.ticket, ctx.ticket.intent
    assert intent is not None
    action, kind = ctx.call_of(intent)
    intent.lease_until = None
    attached = {"error": outcome.reason} if outcome.reason else {}
    if intent.after_restore and outcome.not_there:
        # Unlike a call that was just cut off, one from before the restore cannot still be on its way.
        restores.note_unmade(ctx, intent)
        intent.unknown, intent.forgiven = False, intent.tries
        outcome = Outcome.retry(outcome.reason)
    data = cast(payloads.ActionDetails, async_step.approval if async_step else {}) | {"try": intent.tries}
    if outcome.status == "pending":
        ticket.intent = None
        _count_write(ticket, action)
        lifecycle.begin(ctx, intent, outcome.result, writes=kind.writes, approval=use_up(ctx, action))
        return REPLAN
    if outcome.status == "done" or (intent.echoed and intent.edit is None):
        ticket.intent = None
        if intent.edit is not None:
            return written(ctx, action, intent, outcome)
        once.complete(ctx, intent)
        _take_effect(ctx, action, kind, intent.fingerprint, outcome.result)
        attached |= {"arguments": intent.arguments, "result": outcome.result}
        overtaken = intent.heard not in (None, ticket.heard)
        return finish(ctx, action, intent.before, intent.remember, data=data, attached=attached, overtaken=overtaken)
    if intent.unknown or intent.echoed or (outcome.status == "unknown" and kind.writes):
        _still_unknown(ctx, action, kind, intent, outcome, final=async_step is not None)
        return None
    once.give_back(ctx, intent.once_keys)
    if outcome.status != "refused" and async_step is None and intent.attempts < action.retry.attempts:
        intent.not_before = ctx.now + action.retry.pause(intent.attempts, outcome.retry_after)
        _record_try(ctx, action, intent, "retry", outcome)
        return Advance()
    ticket.intent = None
    verdict = "refused" if outcome.status == "refused" else "failed"
    if action is not HAND_OFF_STEP:
        return fail(ctx, action, intent.before, verdict, data=data, attached=attached)
    _record_try(ctx, action, intent, verdict, outcome)
    ctx.park("the helpdesk did not take the hand-off, so nobody there knows of it")
    return None


def collect(ctx: TicketContext, async_step: AsyncStep) -> Advance | None:
    """An asynchronous step that has ended is settled as its call would have been, had that taken so long."""
    ticket, intent, ending = ctx.ticket, async_step.intent, async_step.ending
    assert ending is not None
    del ticket.missions[intent.action]
    ticket.intent, ticket.course = intent, None
    action, kind = ctx.call_of(intent)
    outcome = storable(Outcome(ending.status, ending.result, ending.reason), kind)
    # The write was real, though shadow mode has begun since, and must outlast the simulation.
    if (real := ticket.before_simulation) and kind.writes and outcome.status == "done":
        real.memory |= intent.remember
        real.results[action.name] = Result(fingerprint=intent.fingerprint, data=outcome.result, wrote=True)
    return settle(ctx, outcome, async_step)


def outcome_so_far(ctx: TicketContext, intent: PendingCall) -> Outcome | None:
    """What can be said of an open call without another try."""
    if intent.lease_until:
        return Outcome.unknown(WORKER_STOPPED) if ctx.now >= intent.lease_until else None
    return Outcome.done() if intent.echoed and intent.edit is None else None


def hold_back(ctx: TicketContext, intent: PendingCall) -> bool:
    """Park or put off an open call that may not be tried again now. Gives whether it did."""
    action, kind = ctx.call_of(intent)
    if kind.idempotent and (why := _why_not_again(ctx, action, intent)):
        # Settling it could mean sending it again, and a person has said to stop.
        ctx.park(f"it is unknown whether {action.name} took effect, and {why}")
    elif gates.pause_on(ctx, action) or (kind.connection and gates.outage_on(ctx, kind.connection)):
        ctx.schedule_call(action, ctx.now + LOOK_AGAIN)
    else:
        return False
    return True


def _why_not_again(ctx: TicketContext, action: Action, intent: PendingCall) -> str | None:
    mode = ctx.mode_of(action)
    if ctx.ticket.cancelled:
        return "the plan was cancelled"
    if mode == "shadow" or (mode == "draft" and intent.edit is None and action.name not in ctx.ticket.approvals):
        return f"it is now in {mode} mode"
    return None


def _still_unknown(
    ctx: TicketContext, action: Action, kind: Call, intent: PendingCall, outcome: Outcome, *, final: bool
) -> None:
    """Only "done" clears an unknown: a later refusal says nothing about the try that went unanswered."""
    exhausted = intent.unknown and (outcome.status == "refused" or intent.attempts >= action.retry.attempts)
    intent.unknown = True
    _record_try(ctx, action, intent, "unknown", outcome)
    if final or exhausted or not (kind.idempotent or kind.can_read_back):
        ctx.park(f"it is unknown whether {action.name} took effect")
    else:
        ctx.schedule_call(action, ctx.now + action.retry.pause(intent.attempts, outcome.retry_after))


def _take_effect(
    ctx: TicketContext, action: Action, kind: Call, call: str | None, data: Any, *, simulated: bool = False
) -> None:
    expires = ctx.now + action.fresh_for if action.fresh_for else None
    result = Result(
        fingerprint=call, expires=expires, data=data, kept=kind.keep, simulated=simulated, wrote=kind.writes
    )
    keep_result(ctx.ticket, ctx.requester, ctx.playbook.policy, ctx.now, action.name, result)
    if kind.writes and not simulated:
        _count_write(ctx.ticket, action)
        _outdate_reads(ctx, kind.connection)
    if kind.speaks_to_customer:
        note_own(ctx.ticket, ctx.now, "response" if kind.is_response else "reply")
        ctx.ticket.agenda.replied, ctx.ticket.agenda.only_notified = ctx.ticket.heard, False
        if kind.is_response or action.wait:
            ctx.ticket.note_answer()


def _count_write(ticket: Ticket, action: Action) -> None:
    """So that the next one in this turn gets another key."""
    made = ticket.agenda.writes_this_turn
    made[action.name] = made.get(action.name, 0) + 1


def _outdate_reads(ctx: TicketContext, connection: str | None) -> None:
    playbook = ctx.playbook
    for action in playbook.policy.actions:
        if (result := ctx.ticket.agenda.results.get(action.name)) and not result.wrote:
            result.stale |= playbook.kind(action).goes_through(connection)
            # A request judges by fresh data alone.
            if result.stale and (action.name in playbook.policy.duties or read_fact(action.name) in action.gives):
                expire(ctx.ticket.agenda, action.name, playbook.policy)


def _record_try(ctx: TicketContext, action: Action, intent: PendingCall, verdict: str, outcome: Outcome) -> None:
    data = action_data(action.name, action.kind, verdict, intent.before, ctx.refresh().values, {"try": intent.tries})
    ctx.record(Entry("action", data, {"error": outcome.reason}))
