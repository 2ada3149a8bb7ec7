"""An approval is for one call: its action, its arguments, the text that it rests on and the policy."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from actions.kinds import Call, Edit
from audit.records import Entry
from consumers.engine import once
from consumers.engine.case import Case
from consumers.engine.consulting import drafted_text
from consumers.engine.waiting import end_approval
from planner.authority import guarded_by, has_same_effect
from planner.expressions import TemplateError, render
from planner.policy import Action
from planner.values import spell
from tickets.agenda import Approval
from tickets.errors import CheckFailed
from tickets.facts import View, fingerprint
from tickets.keys import key_of, timestamp
from tickets.people import User, why_not_approver


class Outdated(CheckFailed):
    """The ticket has to be planned again, and may then ask again."""


def preview(case: Case, action: Action, view: View) -> Any:
    """What the step would send or write. Raises TemplateError."""
    kind = case.playbook.kind(action)
    if isinstance(kind, Edit):
        fields, text = kind.rendered(view.scope)
        return {"fields": fields, "text": drafted_text(case, action) or text}
    return kind.arguments(view.scope) if isinstance(kind, Call) else None


def clearance(case: Case, action: Action, view: View) -> Literal["granted", "asked"]:
    """Ask for the approval unless this very call has its answer. Raises TemplateError if it cannot be shown."""
    wanted = case.approval_of(action)
    assert wanted is not None
    ticket, arguments = case.ticket, preview(case, action, view)
    person = wanted.person and render(wanted.person, view.scope).strip()
    if person == "":
        raise TemplateError("the approver's name is empty")
    call = _call(case, action, view, arguments)
    binding = call, person, ticket.text_revision, case.playbook.hash, case.for_real
    if held := ticket.approvals.get(action.name):
        fits = (held.call, held.person, held.revision, held.policy, held.live) == binding
        if fits and (held.until is None or case.now < held.until):
            return "granted" if held.granted_by else "asked"
        end_approval(case, action.name, "void")
    approval = ticket.approvals[action.name] = Approval(
        id=secrets.token_hex(4),
        call=str(call),
        arguments=arguments,
        revision=ticket.text_revision,
        policy=case.playbook.hash,
        live=case.for_real,
        role=wanted.role,
        person=person,
        asked_at=case.now,
        until=case.now + wanted.expires if wanted.expires else None,
    )
    ticket.unanswered = False
    data = {"action": action.name, "id": approval.id, "status": "requested", "role": approval.role}
    until = {"until": approval.until and timestamp(approval.until)}
    case.record(Entry("approval", data | until, {"arguments": arguments, "person": person}))
    case.notify("approval", f"{action.name} waits for approval {approval.id}", role=approval.role, person=person)
    return "asked"


def answer(case: Case, approval_id: str, user: User, *, granted: bool, note: str | None = None) -> str:
    """Gives the action's name. The ticket's lock makes the first of two answers the only one."""
    ticket = case.ticket
    found = [(name, one) for name, one in ticket.approvals.items() if one.id == approval_id.strip().lower()]
    if not found:
        raise CheckFailed(
            f"No approval {approval_id} is waiting on {ticket.subject}. `audit show` tells what became of it."
        )
    [(action, approval)] = found
    if approval.granted_by:
        raise CheckFailed(f"{approval.granted_by} has already approved {approval_id}.")
    if approval.until and approval.until <= case.now:
        raise Outdated(f"Approval {approval_id} has expired.")
    if (approval.revision, approval.policy) != (ticket.text_revision, case.playbook.hash):
        raise Outdated(f"Approval {approval_id} is void: the customer has written or the policy has changed.")
    if reason := why_not_approver(user, approval, ticket, case.requester):
        raise CheckFailed(f"{user.name} cannot answer approval {approval_id}: {reason}.")
    if granted:
        approval.granted_by = user.name
        data = {"action": action, "id": approval.id, "status": "granted", "by": user.name}
        case.record(Entry("approval", data, {"note": note} if note else None))
    else:
        _deny(case, case.playbook.policy.action(action), approval)
        end_approval(case, action, "denied", user.name, note)
    return action


def use_up(case: Case, action: Action) -> dict[str, str]:
    """Gives what the step's audit record says of its approval."""
    approval = case.ticket.approvals.pop(action.name, None)
    return {"approval": approval.id, "approved_by": approval.granted_by} if approval and approval.granted_by else {}


def is_denied(case: Case, action: Action, view: View) -> bool:
    """A denial is of the payment, whichever action would make it. Raises TemplateError.

    On another ticket the same approvers may be asked again, but nothing goes round them.
    """
    ticket, playbook, asks = case.ticket, case.playbook, case.approval_of(action)
    if not (asks or playbook.writes_outside(action)):
        return False
    subjects = ticket.subject, *ticket.ancestors
    keys = _payment_keys(case, action, view, preview(case, action, view), subjects)
    for other in playbook.policy.actions:
        if other is action or (other.approval and has_same_effect(action, other)):
            with suppress(TemplateError):
                keys += filter(None, [_call(case, other, view, preview(case, other, view))])
    denied_on = case.keys.denied_on(once.binding(case, keys))
    if action.approval and (action.approval.role or action.approval.person):
        denied_on &= {key_of(ticket.source, subject) for subject in subjects}
    return bool(denied_on)


def _deny(case: Case, action: Action, approval: Approval) -> None:
    view, keys = case.look(), [approval.call]
    for one in guarded_by(case.playbook.policy, action):
        arguments = approval.arguments if one is action else None
        with suppress(TemplateError):
            arguments = arguments or preview(case, one, view)
        keys += _payment_keys(case, one, view, arguments, [case.ticket.subject])
    case.keys.deny(once.owned(case, keys), case.ticket.key)


def _call(case: Case, action: Action, view: View, arguments: Any) -> str | None:
    # With the details that it is about, since two orders can render one call alike: bookkeeping has no arguments.
    about = [view.scope["details"].get(case.playbook.policy.facts[name].per) for name in action.gives]
    return fingerprint(case.ticket, action, view, action.name, arguments, about)


def _payment_keys(case: Case, action: Action, view: View, arguments: Any, subjects: Iterable[str]) -> list[str]:
    """What a write is known by: on any ticket its `once` and `per` keys, and on these its arguments and effects."""
    playbook = case.playbook
    if not playbook.writes_outside(action):
        return []
    keys, facts = once.per_keys(case, action, view), playbook.policy.facts
    with suppress(TemplateError):
        keys += filter(None, [once.once_key(action, view)])
    lasting = [name for name in action.gives if facts[name].source == "agent" and not facts[name].reset]
    marks = [f"{name}={spell(action.gives[name])}" for name in lasting if not facts[name].per]
    marks += filter(None, [once.call_key(arguments)])
    return keys + [key_of("denied", case.ticket.source, subject, mark) for subject in subjects for mark in marks]
