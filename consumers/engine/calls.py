"""A call to the outside has three phases. These are the first and the last, each in a transaction of its own."""

import uuid
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from actions.calling import storable
from actions.kinds import Call
from audit.records import Entry
from consumers.engine import gates, notices, once, restores
from consumers.engine.approvals import use_up
from consumers.engine.case import HAND_OFF_STEP, Case
from consumers.engine.deciding import advance, plan_again
from consumers.engine.edits import apply, prepare, take_once
from consumers.engine.errands import LEASE_MARGIN, WORKER_STOPPED, Errand
from consumers.engine.missions import course
from consumers.engine.modes import begin_simulation, note_intention
from consumers.engine.steps import Step, fail, finish, set_off, start, wait_in_line
from consumers.engine.writing_back import arguments_of, written
from planner.expressions import TemplateError
from planner.policy import Action
from tickets.agenda import Intent, Result
from tickets.clocks import note_own
from tickets.facts import fingerprint, keep_result
from tickets.keys import canonical, digest
from tickets.missions import Mission
from tickets.outcomes import Outcome
from tickets.ticket import Ticket
from tickets.work import Queue

LOOK_AGAIN = timedelta(seconds=3)


def begin(case: Case, ensure_ready: Callable[[Call], object] = lambda _: None) -> Errand | None:
    """`ensure_ready` may raise an Outage, before anything is promised."""
    ticket = case.ticket
    if ticket.intent and ticket.intent.open:
        if not _may_settle(case, ticket.intent):
            return None
    elif mission := ticket.ended_mission:
        _collect(case, mission)
        return None
    elif (step := start(case, Queue.EFFECTS)) is None or not _open_intent(case, step):
        return None
    intent = ticket.intent
    assert intent is not None
    intent.after_restore = intent.after_restore or restores.doubt_about(case, intent, case.call_of(intent)[1])
    action, kind = case.call_of(intent)
    if intent.after_restore and not intent.echoed:
        intent.unknown = True
        if not restores.can_look_for(intent, kind):
            _record_try(case, action, intent, "unknown", Outcome.unknown(restores.REASON))
            case.park(f"it is unknown whether {action.name} took effect before the database was restored")
            return None
    ensure_ready(kind)
    timeout = case.timeout_of(action)
    intent.tries += 1
    intent.lease_until = case.now + timeout + LEASE_MARGIN
    lease = case.schedule_call(action, held_until=intent.lease_until)
    data = {"action": action.name, "do": action.kind, "try": intent.tries, "writes": kind.writes}
    data |= {"key": intent.alias or intent.key}
    if approval := ticket.approvals.get(action.name):
        data |= {"approval": approval.id, "approved_by": approval.granted_by}
    if intent.edit is not None:
        data |= {"helpdesk": ticket.source}
    if intent.after_restore:
        data |= {"after_restore": True}
    attached = {"arguments": intent.arguments, "key": intent.key}
    case.record(Entry("intent", data | {"settles_unknown": intent.unknown}, attached))
    return Errand(action, kind, intent.arguments, intent.key, intent.unknown, timeout, lease)


def take_answer(case: Case, outcome: Outcome) -> None:
    """Settle a try that was really made, and so says something of its connection."""
    intent = case.ticket.intent
    assert intent is not None
    kind = case.call_of(intent)[1]
    if kind.connection and gates.is_outage(case, kind.connection, outcome):
        intent.forgiven += 1
    if kind.connection and kind.tells_staff:
        outcome = notices.pace_step(case, intent, kind.connection, outcome)
    settle(case, outcome)


def settle(case: Case, outcome: Outcome, mission: Mission | None = None) -> None:
    """A mission's outcome is the last word, and is not tried again."""
    ticket, intent = case.ticket, case.ticket.intent
    assert intent is not None
    action, kind = case.call_of(intent)
    intent.lease_until = None
    attached = {"error": outcome.reason} if outcome.reason else {}
    if intent.after_restore and outcome.not_there:
        # Unlike a call that was just cut off, one from before the restore cannot still be on its way.
        restores.note_unmade(case, intent)
        intent.unknown, intent.forgiven = False, intent.tries
        outcome = Outcome.retry(outcome.reason)
    data = {"try": intent.tries} | (mission.approval if mission else {})
    if outcome.status == "pending":
        ticket.intent = None
        _count_write(ticket, action)
        course.begin(case, intent, outcome.result, writes=kind.writes, approval=use_up(case, action))
        plan_again(case)
    elif outcome.status == "done" or (intent.echoed and intent.edit is None):
        ticket.intent = None
        if intent.edit is not None:
            written(case, action, intent, outcome)
            return
        once.complete(case, intent)
        _take_effect(case, action, kind, intent.fingerprint, outcome.result)
        attached |= {"arguments": intent.arguments, "result": outcome.result}
        overtaken = intent.heard not in (None, ticket.heard)
        finish(case, action, intent.before, intent.remember, data=data, attached=attached, overtaken=overtaken)
    elif intent.unknown or intent.echoed or (outcome.status == "unknown" and kind.writes):
        _still_unknown(case, action, kind, intent, outcome, final=mission is not None)
    else:
        once.give_back(case, intent.once_keys)
        if outcome.status != "refused" and mission is None and intent.attempts < action.retry.attempts:
            intent.not_before = case.now + action.retry.pause(intent.attempts, outcome.retry_after)
            _record_try(case, action, intent, "retry", outcome)
            advance(case)
            return
        ticket.intent = None
        verdict = "refused" if outcome.status == "refused" else "failed"
        if action is HAND_OFF_STEP:
            _record_try(case, action, intent, verdict, outcome)
            case.park("the helpdesk did not take the hand-off, so nobody there knows of it")
        else:
            fail(case, action, intent.before, verdict, data=data, attached=attached)


def _collect(case: Case, mission: Mission) -> None:
    """An ended mission is settled as its call would have been, had that taken so long."""
    ticket, intent, ending = case.ticket, mission.intent, mission.ending
    assert ending is not None
    del ticket.missions[intent.action]
    ticket.intent, ticket.course = intent, None
    action, kind = case.call_of(intent)
    outcome = storable(Outcome(ending.status, ending.result, ending.reason), kind)
    # The write was real, though shadow mode has begun since, and must outlast the simulation.
    if (real := ticket.before_simulation) and kind.writes and outcome.status == "done":
        real.memory |= intent.remember
        real.results[action.name] = Result(fingerprint=intent.fingerprint, data=outcome.result, wrote=True)
    settle(case, outcome, mission)


def _may_settle(case: Case, intent: Intent) -> bool:
    """Whether to make a call for an open intent now. If not, this arranges what happens instead."""
    action, kind = case.call_of(intent)
    if intent.lease_until:
        if case.now >= intent.lease_until:
            settle(case, Outcome.unknown(WORKER_STOPPED))
    elif intent.echoed and intent.edit is None:
        settle(case, Outcome.done())
    elif kind.idempotent and (why := _why_not_again(case, action, intent)):
        # Settling it could mean sending it again, and a person has said to stop.
        case.park(f"it is unknown whether {action.name} took effect, and {why}")
    elif gates.pause_on(case, action) or (kind.connection and gates.outage_on(case, kind.connection)):
        case.schedule_call(action, case.now + LOOK_AGAIN)
    else:
        return True
    return False


def _why_not_again(case: Case, action: Action, intent: Intent) -> str | None:
    mode = case.mode_of(action)
    if case.ticket.cancelled:
        return "the plan was cancelled"
    if mode == "shadow" or (mode == "draft" and intent.edit is None and action.name not in case.ticket.approvals):
        return f"it is now in {mode} mode"
    return None


def _open_intent(case: Case, step: Step) -> bool:
    ticket, action, view = case.ticket, step.action, step.view
    kind, edit = case.playbook.kind(action), None
    if isinstance(kind, Call):
        try:
            arguments = kind.arguments(view.scope)
        except TemplateError as error:
            fail(case, action, view.values, "failed", attached={"error": str(error)})
            return False
        call, connection = fingerprint(ticket, action, view), kind.connection
        # In shadow nobody is asked, so a look-up that needs an approval is not made either.
        if (kind.writes and not case.for_real) or (case.in_shadow and action.approval):
            _simulate(case, step, kind, call, arguments)
            return False
    elif (edit := prepare(case, step)) is None:
        return False
    else:
        arguments, connection = arguments_of(ticket, edit), ticket.source
        call = digest(canonical([ticket.key, edit.fields, edit.text]))[:32]
    if connection and arguments and not ticket.release and (line := gates.outage_on(case, connection)):
        wait_in_line(case, action, line)
        return False
    if (keys := take_once(case, step, arguments)) is None:
        return False
    set_off(case, step)
    earlier = ticket.intent
    again = earlier if earlier and (earlier.action, earlier.fingerprint) == (action.name, call) else None
    if edit and not arguments:
        ticket.intent = None
        apply(case, action, edit, view.values, step.remember)
        return False
    key, is_guessable = str(uuid.uuid4()), False
    if case.playbook.writes_outside(action):
        key, is_guessable = once.idempotency_key(case, action, view, arguments)
    ticket.intent = Intent(
        action=action.name,
        policy=case.playbook.hash,
        key=again.key if again else key,
        alias=again.alias if again else str(uuid.uuid4()) if is_guessable else None,
        fingerprint=call,
        arguments=arguments,
        remember=step.remember,
        before=view.values,
        once=next(iter(keys), None),
        also_once=keys[1:],
        undoes=once.per_keys(case, action, view, undone=True),
        heard=ticket.heard,
        edit=edit.model_dump() if edit else None,
        tries=again.tries if again else 0,
        forgiven=again.forgiven if again else 0,
    )
    return True


def _simulate(case: Case, step: Step, kind: Call, call: str | None, arguments: Any) -> None:
    begin_simulation(case.ticket)
    if take_once(case, step) is None:
        return
    set_off(case, step)
    if case.in_shadow:
        note_intention(case.ticket, step.action.name, {}, replied=kind.speaks_to_customer)
    _take_effect(case, step.action, kind, call, None, simulated=True)
    finish(case, step.action, step.view.values, step.remember, outcome="simulated", attached={"arguments": arguments})


def _still_unknown(case: Case, action: Action, kind: Call, intent: Intent, outcome: Outcome, *, final: bool) -> None:
    """Only "done" clears an unknown: a later refusal says nothing about the try that went unanswered."""
    exhausted = intent.unknown and (outcome.status == "refused" or intent.attempts >= action.retry.attempts)
    intent.unknown = True
    _record_try(case, action, intent, "unknown", outcome)
    if final or exhausted or not (kind.idempotent or kind.can_read_back):
        case.park(f"it is unknown whether {action.name} took effect")
    else:
        case.schedule_call(action, case.now + action.retry.pause(intent.attempts, outcome.retry_after))


def _take_effect(
    case: Case, action: Action, kind: Call, call: str | None, data: Any, *, simulated: bool = False
) -> None:
    expires = case.now + action.fresh_for if action.fresh_for else None
    result = Result(
        fingerprint=call, expires=expires, data=data, kept=kind.keep, simulated=simulated, wrote=kind.writes
    )
    keep_result(case.ticket, case.requester, case.playbook.policy, case.now, action.name, result)
    if kind.writes and not simulated:
        _count_write(case.ticket, action)
        _outdate_reads(case, kind.connection)
    if kind.speaks_to_customer:
        note_own(case.ticket, case.now, "response" if kind.is_response else "reply")
        case.ticket.agenda.replied = case.ticket.heard
        if kind.is_response or action.wait:
            case.ticket.note_answer()


def _count_write(ticket: Ticket, action: Action) -> None:
    """So that the next one in this turn gets another key."""
    made = ticket.agenda.writes_this_turn
    made[action.name] = made.get(action.name, 0) + 1


def _outdate_reads(case: Case, connection: str | None) -> None:
    playbook = case.playbook
    for action in playbook.policy.actions:
        if (result := case.ticket.agenda.results.get(action.name)) and not result.wrote:
            kind = playbook.kind(action)
            result.stale |= isinstance(kind, Call) and kind.connection == connection


def _record_try(case: Case, action: Action, intent: Intent, verdict: str, outcome: Outcome) -> None:
    data = {"action": action.name, "do": action.kind, "outcome": verdict, "try": intent.tries}
    facts = {"before": intent.before, "after": case.look().values}
    case.record(Entry("action", data | facts, {"error": outcome.reason}))
