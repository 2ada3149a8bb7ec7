"""Steps that wait for the customer, an approval, a mission or their turn. Their goals are set aside; others go on."""

from collections.abc import Collection

from audit.records import Entry
from consumers.engine.case import Case
from consumers.engine.missions import course as missions
from planner.conditions import holds
from planner.policy import Action
from tickets.agenda import Wait
from tickets.extraction import Value
from tickets.facts import View
from tickets.keys import timestamp
from tickets.lines import EVERY_STEP, Hold, Line
from tickets.ticket import Ticket


def await_customer(case: Case, action: Action, remember: dict[str, Value]) -> dict[str, object]:
    """Gives what the audit record says of the wait."""
    assert action.wait is not None
    agenda = case.ticket.agenda
    tries = agenda.asked[action.name] = agenda.asked.get(action.name, 0) + 1
    until = case.now + action.wait.timeout if action.wait.timeout else None
    agenda.waits[action.name] = Wait(until=until, heard=case.ticket.heard, remember=remember)
    return {"waits": {"try": tries, "until": until and timestamp(until)}}


def hold(case: Case, name: str, line: Line, action: str) -> None:
    """A ticket keeps its place if the room was gone when it was called."""
    holds = case.ticket.holds
    earlier = holds.get(name)
    if earlier is None or earlier.line != line:
        case.record(Entry("hold", {"action": action, "reason": line.reason, "awaited": line.awaited}))
    holds[name] = Hold(line=line, since=earlier.since if earlier and earlier.line == line else case.now)


def leave_line(ticket: Ticket, action: str) -> None:
    ticket.holds = {name: hold for name, hold in ticket.holds.items() if name not in (action, EVERY_STEP)}


def withdraw_all(case: Case) -> None:
    """End all that the plan has started, but a call that is out, which cannot be recalled."""
    ticket = case.ticket
    call = ticket.intent.action if ticket.intent and ticket.intent.open else None
    for action in list(ticket.agenda.waits):
        end_wait(case, action, "withdrawn")
    for action in [action for action in ticket.approvals if action != call]:
        end_approval(case, action, "withdrawn")
    missions.withdraw_all(case)
    ticket.questions, ticket.holds, ticket.course = {}, {}, None
    ticket.notices = [notice for notice in ticket.notices if notice.lease_until]
    if call is None:
        ticket.intent = None
        if not missions.settles_first(case):
            case.rest()


def review(case: Case, view: View) -> View:
    """End the waits whose answer has come or whose time is up, and the approvals that no longer fit the ticket."""
    ticket = case.ticket
    actions = {action.name: action for action in case.playbook.policy.actions}
    for name, wait in list(ticket.agenda.waits.items()):
        answered = wait.heard != ticket.heard
        if answered:
            ticket.agenda.memory |= wait.remember
            view = case.look()
        if name not in actions:
            end_wait(case, name, "withdrawn")
        elif answered or (wait.until and wait.until <= case.now):
            _judge(case, actions[name], view, answered=answered)
    for name, approval in list(ticket.approvals.items()):
        if (approval.revision, approval.policy, approval.live) != (
            ticket.text_revision,
            case.playbook.hash,
            case.for_real,
        ) or not case.approval_of(actions[name]):
            end_approval(case, name, "void")
        elif approval.until and approval.until <= case.now:
            end_approval(case, name, "expired")
            case.bar(actions[name], view, "approval_expired")
    if ticket.missions:
        missions.review(case, view)
    return view


def set_aside(case: Case, view: View, barred: Collection[str]) -> list[str]:
    """The goals that go through a waiting step. A wait that no goal needs any more is withdrawn."""
    ticket, playbook = case.ticket, case.playbook
    waiting = set(ticket.waiting_steps())
    if not waiting:
        return []
    goals = playbook.policy.goals
    open_goals = [goal.name for goal in goals if holds(goal.when, view.values) and not holds(goal.want, view.values)]

    def waits_of(kept: Collection[str]) -> set[str]:
        planner = playbook.without([goal.name for goal in goals if goal.name not in kept]).planner
        return waiting.intersection(planner.plan(view.values, barred).steps)

    own = {name: waits_of([name]) for name in open_goals}
    needed = waits_of([goal.name for goal in goals]).union(*own.values())
    for name in sorted(waiting - needed):
        if name in ticket.missions:
            missions.withdraw(case, name)
        elif ticket.holds.pop(name, None) is None:
            (end_wait if name in ticket.agenda.waits else end_approval)(case, name, "withdrawn")
    # A step may be the cheapest way only for several goals together. Then none may go round it.
    together = needed.difference(*own.values())
    return [name for name in open_goals if own[name] or together]


def end_wait(case: Case, action: str, outcome: str) -> None:
    agenda = case.ticket.agenda
    del agenda.waits[action]
    tries = agenda.asked.get(action) if outcome == "again" else agenda.asked.pop(action, None)
    case.record(Entry("wait", {"action": action, "outcome": outcome, "try": tries}))


def end_approval(case: Case, action: str, status: str, by: str | None = None, note: str | None = None) -> None:
    approval = case.ticket.approvals.pop(action)
    data = {"action": action, "id": approval.id, "status": status, "by": by}
    case.record(Entry("approval", data, {"note": note} if note else None))


def _judge(case: Case, action: Action, view: View, *, answered: bool) -> None:
    if all(view.values.get(name) == value for name, value in action.gives.items()):
        end_wait(case, action.name, "answered")
    elif action.wait and case.ticket.agenda.asked.get(action.name, 0) < action.wait.tries:
        end_wait(case, action.name, "again")
    else:
        end_wait(case, action.name, "not_given" if answered else "timed_out")
        case.bar(action, view, "gives_false" if answered else "no_answer")
