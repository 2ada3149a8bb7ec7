"""What the buttons on a ticket do."""

import re
from collections.abc import Callable

import structlog
from fastapi import Response

from ticketplan.consumers.roles.ingest import release_quarantined
from ticketplan.domain.errors import CheckError, InvalidEventError
from ticketplan.domain.jobs import KEY
from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.console.ticket import named_ticket
from ticketplan.gateway.problems import Problem
from ticketplan.service.staff import Staff, why_not_answer

log = structlog.get_logger()

pages = Pages()


@pages.post("/tickets/{key}/approval", (Scope.APPROVE,))
def answer_approval(view: PageView) -> Response:
    staff, ticket = _at_work(view)

    def answer() -> str:
        # Until it is clear that this one is theirs, they may have no right to learn anything of the ticket.
        approval = next((one for one in ticket.approvals.values() if one.id == view["id"]), None)
        if approval is None:
            raise CheckError("That approval no longer waits. Someone has answered it, or it has become void.")
        with view.reading() as transaction:
            if reason := why_not_answer(transaction, staff.user, approval, ticket, may_work=view.may(Scope.WORK)):
                raise CheckError(f"You cannot answer that approval: {reason}.")
        granted = _one_of(view, "answer", "approve", "deny") == "approve"
        action = staff.answer_approval(approval.id, granted=granted)
        return f"{'Approved' if granted else 'Denied'} {action} on {ticket.subject}."

    return view.act(answer)


@pages.post("/tickets/{key}/correct", (Scope.WORK,))
def correct(view: PageView) -> Response:
    staff, ticket = _at_work(view)
    fact, value = view["fact"], None if view["withdraw"] else view["value"]

    def put_right() -> str:
        if view.number("revision") != ticket.text_revision:
            raise CheckError(f"The customer has written on {ticket.subject} meanwhile. Read that first.")
        # Whoever saw a colleague's answer on the page means to change it.
        standing = ticket.corrections.get(fact)
        staff.correct({fact: value}, overrule=standing is not None and view["replaces"] == standing.by)
        did = f"Withdrew the correction of {fact}" if value is None else f"Set {fact} to {value}"
        return f"{did}. {ticket.subject} is planned again."

    return view.act(put_right)


@pages.post("/tickets/{key}/step-in", (Scope.WORK,))
def step_in(view: PageView) -> Response:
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

    def act() -> str:
        do()
        return said

    return view.act(act)


@pages.post("/quarantine/{key}", (Scope.WORK,))
def settle_quarantined(view: PageView) -> Response:
    key, retry = view.request.path_params["key"], _one_of(view, "act", "retry", "drop") == "retry"
    if not re.fullmatch(KEY, key):
        raise Problem(404, "There is no such event.")

    def settle() -> str:
        try:
            if not release_quarantined(view.services.uow_factory(), view.caller.tenant, key, retry=retry):
                raise CheckError("That event is no longer in quarantine.")
        except InvalidEventError as error:
            raise CheckError(f"The event is still broken ({error}). Have a mended one sent, then drop it.") from None
        log.info("quarantine_released", tenant=view.caller.tenant, id=key, by=view.caller.name, retried=retry)
        return "The event is taken in." if retry else "The event is dropped."

    return view.act(settle)


def _at_work(view: PageView) -> tuple[Staff, Ticket]:
    caller = view.caller
    assert caller.user is not None
    with view.reading() as transaction:
        ticket = named_ticket(view, transaction)
    note = view["note"] or None
    return Staff(view.services.uow_factory(), caller.tenant, caller.user, ticket.subject, ticket.source, note), ticket


def _one_of(view: PageView, name: str, *choices: str) -> str:
    if view[name] not in choices:
        raise Problem(422, f"The form's {name} must be one of {', '.join(choices)}.")
    return view[name]
