"""Steps that wait: for the customer, an approval, a child job or room. Their goals are set aside; others go on."""

from collections.abc import Collection

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import PendingWait
from ticketplan.domain.extraction import Value
from ticketplan.domain.facts import View
from ticketplan.domain.keys import timestamp
from ticketplan.domain.ticket import Ticket
from ticketplan.domain.wait_queues import EVERY_STEP, WaitEntry, WaitQueue
from ticketplan.engine.async_steps import lifecycle
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.unsent import drop_unsent
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Action


def await_customer(ctx: TicketContext, action: Action, remember: dict[str, Value]) -> payloads.ActionDetails:
    """Gives what the audit record says of the wait."""
    assert action.wait is not None
    agenda = ctx.ticket.agenda
    tries = agenda.asked[action.name] = agenda.asked.get(action.name, 0) + 1
    until = ctx.now + action.wait.timeout if action.wait.timeout else None
    agenda.waits[action.name] = PendingWait(until=until, heard=ctx.ticket.heard, remember=remember)
    return {"waits": {"try": tries, "until": timestamp(until) if until else None}}


def hold(ctx: TicketContext, name: str, line: WaitQueue, action: str) -> None:
    """A ticket keeps its place if the room was gone when it was called."""
    holds = ctx.ticket.holds
    earlier = holds.get(name)
    if earlier is None or earlier.line != line:
        ctx.record(Entry("hold", {"action": action, "reason": line.reason, "awaited": line.awaited}))
    holds[name] = WaitEntry(line=line, since=earlier.since if earlier and earlier.line == line else ctx.now)


def leave_wait_queue(ticket: Ticket, action: str) -> None:
    ticket.holds = {name: hold for name, hold in ticket.holds.items() if name not in (action, EVERY_STEP)}


def withdraw_all(ctx: TicketContext) -> None:
    """End all that the plan has started, but a call that is out, which cannot be recalled."""
    ticket = ctx.ticket
    call = ticket.intent.action if ticket.intent and ticket.intent.open else None
    for action in list(ticket.agenda.waits):
        end_wait(ctx, action, "withdrawn")
    for action in [action for action in ticket.approvals if action != call]:
        end_approval(ctx, action, "withdrawn")
    lifecycle.withdraw_all(ctx)
    ticket.questions, ticket.holds, ticket.course = {}, {}, None
    drop_unsent(ticket)
    ctx.conversation.leave_to_people()
    ticket.notices = [notice for notice in ticket.notices if notice.lease_until]
    if call is None:
        ticket.intent = None
        if not lifecycle.settles_first(ctx):
            ctx.rest()


def review(ctx: TicketContext, view: View) -> View:
    """End the waits whose answer has come or whose time is up, and the approvals that no longer fit the ticket."""
    ticket = ctx.ticket
    actions = {action.name: action for action in ctx.playbook.policy.actions}
    duties = ctx.playbook.policy.duties
    for name, wait in list(ticket.agenda.waits.items()):
        answered = wait.heard != ticket.heard
        if name in duties:
            _judge_question(ctx, actions[name], view)
            continue
        if answered and not wait.shown:
            end_wait(ctx, name, "withdrawn")
            continue
        if answered:
            ticket.agenda.memory |= wait.remember
            view = ctx.refresh()
        if name not in actions:
            end_wait(ctx, name, "withdrawn")
        elif answered or (wait.until and wait.until <= ctx.now):
            _judge(ctx, actions[name], view, answered=answered)
    for name, approval in list(ticket.approvals.items()):
        if name in duties:
            # A request's approval is bound to its answers and its definition, so "Any news?" leaves it standing.
            approval.revision, approval.policy = ticket.text_revision, ctx.playbook.hash
        if (
            name not in actions
            or (approval.revision, approval.policy, approval.live)
            != (
                ticket.text_revision,
                ctx.playbook.hash,
                ctx.for_real,
            )
            or not ctx.approval_of(actions[name])
        ):
            end_approval(ctx, name, "void")
        elif approval.until and approval.until <= ctx.now:
            end_approval(ctx, name, "expired")
            ctx.bar(actions[name], view, "approval_expired")
    if ticket.missions:
        lifecycle.review(ctx, view)
    return view


def set_aside(ctx: TicketContext, view: View, barred: Collection[str]) -> list[str]:
    """The goals that go through a waiting step. A wait that no goal needs any more is withdrawn."""
    ticket, playbook = ctx.ticket, ctx.playbook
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
            lifecycle.withdraw(ctx, name)
        elif ticket.holds.pop(name, None) is None:
            (end_wait if name in ticket.agenda.waits else end_approval)(ctx, name, "withdrawn")
    # A step may be the cheapest way only for several goals together. Then none may go round it.
    together = needed.difference(*own.values())
    return [name for name in open_goals if own[name] or together]


def end_wait(ctx: TicketContext, action: str, outcome: str) -> None:
    agenda = ctx.ticket.agenda
    del agenda.waits[action]
    tries = agenda.asked.get(action) if outcome == "again" else agenda.asked.pop(action, None)
    ctx.record(Entry("wait", {"action": action, "outcome": outcome, "try": tries}))


def end_approval(ctx: TicketContext, action: str, status: str, by: str | None = None, note: str | None = None) -> None:
    approval = ctx.ticket.approvals.pop(action)
    data = payloads.Approval(action=action, id=approval.id, status=status, by=by)
    ctx.record(Entry("approval", data, {"note": note} if note else None))


def _judge_question(ctx: TicketContext, action: Action, view: View) -> None:
    """A request's question stands until it is answered, or until what it rests on has to be had again."""
    if all(view.values[name] == value for name, value in action.gives.items()):
        end_wait(ctx, action.name, "answered")
    elif not holds(action.needs, view.values):
        end_wait(ctx, action.name, "withdrawn")


def _judge(ctx: TicketContext, action: Action, view: View, *, answered: bool) -> None:
    if all(view.values.get(name) == value for name, value in action.gives.items()):
        end_wait(ctx, action.name, "answered")
    elif action.wait and ctx.ticket.agenda.asked.get(action.name, 0) < action.wait.tries:
        end_wait(ctx, action.name, "again")
    else:
        end_wait(ctx, action.name, "not_given" if answered else "timed_out")
        ctx.bar(action, view, "gives_false" if answered else "no_answer")
