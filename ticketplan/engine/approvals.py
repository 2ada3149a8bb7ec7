"""An approval is for one call: its action, its arguments, the text that it rests on and the policy."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.errors import CheckError
from ticketplan.domain.facts import View, fingerprint
from ticketplan.domain.guard_results import WaitForApproval
from ticketplan.domain.keys import key_of, timestamp
from ticketplan.domain.people import User, why_not_approver
from ticketplan.engine import once
from ticketplan.engine.context import Step, TicketContext
from ticketplan.engine.conversation.requests import read_again
from ticketplan.engine.waits import end_approval
from ticketplan.planner.expressions.evaluator import TemplateError, render
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.values import spell
from ticketplan.planner.proofs.authority import guarded_by, has_same_effect


class Outdated(CheckError):
    """The ticket has to be planned again, and may then ask again."""


def preview(ctx: TicketContext, action: Action, view: View) -> Any:
    """What the step would send or write. Raises TemplateError."""
    return ctx.playbook.kind(action).preview_step(Step(ctx, action, view))


def check(step: Step) -> WaitForApproval | None:
    """None if the step needs no approval, or this very call has it. Raises TemplateError if it cannot be shown."""
    ctx, action = step.ctx, step.action
    if (wanted := ctx.approval_of(action)) is None:
        return None
    arguments = step.kind.preview_step(step)
    person = render(wanted.person, step.view.scope).strip() if wanted.person else None
    if person == "":
        raise TemplateError("the approver's name is empty")
    call, held = _call(ctx, action, step.view, arguments), ctx.ticket.approvals.get(action.name)
    binding = call, person, ctx.ticket.text_revision, ctx.playbook.hash, ctx.for_real
    fits = held and (held.call, held.person, held.revision, held.policy, held.live) == binding
    if held and fits and (held.until is None or ctx.now < held.until):
        return None if held.granted_by else WaitForApproval(arguments, person, call, is_asked=True)
    return WaitForApproval(arguments, person, call, is_asked=False)


def ask(step: Step, wait: WaitForApproval) -> None:
    ctx, ticket, action, wanted = step.ctx, step.ctx.ticket, step.action, step.ctx.approval_of(step.action)
    if wanted is None or wait.is_asked:
        return
    if action.name in ticket.approvals:
        end_approval(ctx, action.name, "void")
    arguments, person, call = wait.arguments, wait.person, wait.call
    approval = ticket.approvals[action.name] = PendingApproval(
        id=secrets.token_hex(4),
        call=str(call),
        arguments=arguments,
        revision=ticket.text_revision,
        policy=ctx.playbook.hash,
        live=ctx.for_real,
        role=wanted.role,
        person=person,
        asked_at=ctx.now,
        until=ctx.now + wanted.expires if wanted.expires else None,
    )
    ticket.unanswered = False
    data = payloads.Approval(action=action.name, id=approval.id, status="requested", role=approval.role)
    data["until"] = timestamp(approval.until) if approval.until else None
    ctx.record(Entry("approval", data, {"arguments": arguments, "person": person}))
    ctx.notify("approval", f"{action.name} waits for approval {approval.id}", role=approval.role, person=person)


def answer(ctx: TicketContext, approval_id: str, user: User, *, granted: bool, note: str | None = None) -> str:
    """Gives the action's name. The ticket's lock makes the first of two answers the only one."""
    ticket = ctx.ticket
    found = [(name, one) for name, one in ticket.approvals.items() if one.id == approval_id.strip().lower()]
    if not found:
        raise CheckError(
            f"No approval {approval_id} is waiting on {ticket.subject}. `audit show` tells what became of it."
        )
    [(action, approval)] = found
    if approval.granted_by:
        raise CheckError(f"{approval.granted_by} has already approved {approval_id}.")
    if approval.until and approval.until <= ctx.now:
        raise Outdated(f"Approval {approval_id} has expired.")
    if (approval.revision, approval.policy) != (ticket.text_revision, ctx.playbook.hash):
        raise Outdated(f"Approval {approval_id} is void: the customer has written or the policy has changed.")
    if reason := why_not_approver(user, approval, ticket, ctx.requester):
        raise CheckError(f"{user.name} cannot answer approval {approval_id}: {reason}.")
    ctx.conversation.with_staff = True
    if granted:
        approval.granted_by = user.name
        if owner := ctx.playbook.policy.duties.get(action):
            read_again(ctx, owner[0])
        data = payloads.Approval(action=action, id=approval.id, status="granted", by=user.name)
        ctx.record(Entry("approval", data, {"note": note} if note else None))
    else:
        _deny(ctx, ctx.playbook.policy.action(action), approval)
        end_approval(ctx, action, "denied", user.name, note)
    return action


def use_up(ctx: TicketContext, action: Action) -> payloads.ActionDetails:
    """Gives what the step's audit record says of its approval."""
    approval = ctx.ticket.approvals.pop(action.name, None)
    return {"approval": approval.id, "approved_by": approval.granted_by} if approval and approval.granted_by else {}


def is_denied(ctx: TicketContext, action: Action, view: View) -> bool:
    """A denial is of the payment, whichever action would make it. Raises TemplateError.

    On another ticket the same approvers may be asked again, but nothing goes round them.
    """
    ticket, playbook, asks = ctx.ticket, ctx.playbook, ctx.approval_of(action)
    if not (asks or playbook.kind(action).writes_outside):
        return False
    subjects = ticket.subject, *ticket.ancestors
    keys = _payment_keys(ctx, action, view, preview(ctx, action, view), subjects)
    for other in playbook.policy.actions:
        if other is action or (other.approval and has_same_effect(action, other, playbook.edits)):
            with suppress(TemplateError):
                keys += filter(None, [_call(ctx, other, view, preview(ctx, other, view))])
    denied_on = ctx.keys.denied_on(once.binding(ctx, keys))
    if action.approval and (action.approval.role or action.approval.person):
        denied_on &= {key_of(ticket.source, subject) for subject in subjects}
    return bool(denied_on)


def _deny(ctx: TicketContext, action: Action, approval: PendingApproval) -> None:
    view, keys = ctx.refresh(), [approval.call]
    for one in guarded_by(ctx.playbook.policy, action, ctx.playbook.edits):
        arguments = approval.arguments if one is action else None
        with suppress(TemplateError):
            arguments = arguments or preview(ctx, one, view)
        keys += _payment_keys(ctx, one, view, arguments, [ctx.ticket.subject])
    ctx.keys.deny(once.owned(ctx, keys), ctx.ticket.key)


def _call(ctx: TicketContext, action: Action, view: View, arguments: Any) -> str | None:
    # With the details that it is about, since two orders can render one call alike: bookkeeping has no arguments.
    about = [view.scope["details"].get(ctx.playbook.policy.facts[name].per) for name in action.gives]
    if label := ctx.duty_of(action)[0]:
        about += view.requests[label].identity
    return fingerprint(ctx.ticket, action, view, action.name, arguments, about)


def _payment_keys(ctx: TicketContext, action: Action, view: View, arguments: Any, subjects: Iterable[str]) -> list[str]:
    """What a write is known by: on any ticket its `once` and `per` keys, and on these its arguments and effects."""
    playbook = ctx.playbook
    if not playbook.kind(action).writes_outside:
        return []
    keys, facts = once.per_keys(ctx, action, view), playbook.policy.facts
    with suppress(TemplateError):
        keys += filter(None, [once.once_key(action, view)])
    lasting = [name for name in action.gives if facts[name].source == "agent" and not facts[name].reset]
    marks = [f"{name}={spell(action.gives[name])}" for name in lasting if not facts[name].per]
    marks += filter(None, [once.call_key(arguments)])
    return keys + [key_of("denied", ctx.ticket.source, subject, mark) for subject in subjects for mark in marks]
