"""What the buttons on a ticket do."""

import re
from collections.abc import Callable

from ticketplan.domain.errors import CheckError
from ticketplan.domain.jobs import KEY
from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView, act
from ticketplan.gateway.console.ticket import named_ticket
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.parked import release
from ticketplan.service.staff import Staff, why_not_answer

pages = Pages()


@pages.post("/tickets/{key}/approval", (Scope.APPROVE,))
@act
def answer_approval(view: PageView) -> str:
    staff, ticket = _at_work(view)
    # Until it is clear that this one is theirs, they may have no right to learn anything of the ticket.
    approval = next((one for one in ticket.approvals.values() if one.id == view["id"]), None)
    if approval is None:
        raise CheckError("That approval no longer waits. Someone has answered it, or it has become void.")
    with view.visit.reading() as transaction:
        if reason := why_not_answer(transaction, staff.user, approval, ticket, may_work=view.may(Scope.WORK)):
            raise CheckError(f"You cannot answer that approval: {reason}.")
    granted = _one_of(view, "answer", "approve", "deny") == "approve"
    action = staff.answer_approval(approval.id, granted=granted)
    return f"{'Approved' if granted else 'Denied'} {action} on {ticket.subject}."


@pages.post("/tickets/{key}/correct", (Scope.WORK,))
@act
def correct(view: PageView) -> str:
    staff, ticket = _at_work(view)
    fact, value = view["fact"], None if view["withdraw"] else view["value"]
    if view.number("revision") != ticket.text_revision:
        raise CheckError(f"The customer has written on {ticket.subject} meanwhile. Read that first.")
    # Whoever saw a colleague's answer on the page means to change it.
    standing = ticket.corrections.get(fact)
    staff.correct({fact: value}, overrule=standing is not None and view["replaces"] == standing.by)
    did = f"Withdrew the correction of {fact}" if value is None else f"Set {fact} to {value}"
    return f"{did}. {ticket.subject} is planned again."


@pages.post("/tickets/{key}/step-in", (Scope.WORK,))
@act
def step_in(view: PageView) -> str:
    staff, ticket = _at_work(view)
    name = ticket.subject
    acts: dict[str, tuple[Callable[[], object], str]] = {
        "take-over": (staff.take_over, f"{name} is yours. The agent sends the customer nothing more."),
        "answered": (lambda: staff.mark_answered(view.number("revision")), f"Nobody waits for an answer on {name}."),
        "hand-back": (staff.hand_back, f"The agent has {name} again."),
        "cancel": (staff.cancel, f"Cancelled the plan of {name}."),
        "stop": (lambda: staff.cancel_specialist(view["run"]), f"Cancelled that specialist on {name}."),
        "send": (
            lambda: staff.send_draft(view["text"], view.number("revision"), view.number("draft") or None),
            f"The reply to {name} is on its way.",
        ),
        "retry": (staff.retry_parked, f"{name} is being tried again."),
        "done": (lambda: staff.resolve_parked(done=True), f"Noted that the write of {name} took effect."),
        "not-done": (lambda: staff.resolve_parked(done=False), f"Noted that the write of {name} did not take effect."),
        "by-hand": (lambda: staff.resolve_parked(done=None), f"{name} is yours to deal with by hand."),
    }
    do, said = acts[_one_of(view, "act", *acts)]

    do()
    return said


@pages.post("/quarantine/{key}", (Scope.WORK,))
@act
def settle_quarantined(view: PageView) -> str:
    key, retry = view.request.path_params["key"], _one_of(view, "act", "retry", "drop") == "retry"
    if not re.fullmatch(KEY, key):
        raise Problem(404, "There is no such event.")

    if not release(view.visit, key, retry=retry, advice="Have a mended one sent, then drop it."):
        raise CheckError("That event is no longer in quarantine.")
    return "The event is taken in." if retry else "The event is dropped."


def _at_work(view: PageView) -> tuple[Staff, Ticket]:
    caller = view.caller
    assert caller.user is not None
    with view.visit.reading() as transaction:
        ticket = named_ticket(view, transaction)
    note = view["note"] or None
    return Staff(view.services.uow_factory(), caller.tenant, caller.user, ticket.subject, ticket.source, note), ticket


def _one_of(view: PageView, name: str, *choices: str) -> str:
    if view[name] not in choices:
        raise Problem(422, f"The form's {name} must be one of {', '.join(choices)}.")
    return view[name]
