"""A correction that gets round an approval needs someone who could have given that approval."""

from collections.abc import Iterable

from ticketplan.domain.errors import CheckError
from ticketplan.domain.facts import View
from ticketplan.domain.people import Approver, User, why_not_approver
from ticketplan.engine.context import TicketContext
from ticketplan.planner.expressions.evaluator import TemplateError, render
from ticketplan.planner.policy.values import spell
from ticketplan.planner.proofs.authority import Bypass


def check_corrections(ctx: TicketContext, names: Iterable[str], user: User, *, is_user: bool) -> None:
    """Call it once they are made, since one that is withdrawn counts by the value that it uncovers."""
    view = ctx.refresh()
    for name in names:
        for bypass in ctx.playbook.bypasses:
            if (bypass.fact, bypass.value) != (name, view.values[name]):
                continue
            if why := _why_not(ctx, view, bypass, user) or (None if is_user else "it needs a user"):
                raise CheckError(
                    f"{user.name} cannot make {name} {spell(bypass.value)} on {ctx.ticket.subject}. "
                    f"That would get round the approval of {bypass.action.name}, and {why}."
                )


def _why_not(ctx: TicketContext, view: View, bypass: Bypass, user: User) -> str | None:
    approval = bypass.action.approval
    assert approval is not None
    try:
        person = approval.person and render(approval.person, view.scope).strip()
    except TemplateError:
        return "it is not known who may give that"
    return why_not_approver(user, Approver(approval.role, person), ctx.ticket, ctx.requester)
