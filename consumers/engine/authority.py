"""A correction that gets round an approval needs someone who could have given that approval."""

from collections.abc import Iterable

from consumers.engine.case import Case
from planner.authority import Bypass
from planner.expressions import TemplateError, render
from planner.values import spell
from tickets.errors import CheckFailed
from tickets.facts import View
from tickets.people import Approver, User, why_not_approver


def check_corrections(case: Case, names: Iterable[str], user: User, *, is_user: bool) -> None:
    """Call it once they are made, since one that is withdrawn counts by the value that it uncovers."""
    view = case.look()
    for name in names:
        for bypass in case.playbook.bypasses:
            if (bypass.fact, bypass.value) != (name, view.values[name]):
                continue
            if why := _why_not(case, view, bypass, user) or (None if is_user else "it needs a user"):
                raise CheckFailed(
                    f"{user.name} cannot make {name} {spell(bypass.value)} on {case.ticket.subject}. "
                    f"That would get round the approval of {bypass.action.name}, and {why}."
                )


def _why_not(case: Case, view: View, bypass: Bypass, user: User) -> str | None:
    approval = bypass.action.approval
    assert approval is not None
    try:
        person = approval.person and render(approval.person, view.scope).strip()
    except TemplateError:
        return "it is not known who may give that"
    return why_not_approver(user, Approver(approval.role, person), case.ticket, case.requester)
