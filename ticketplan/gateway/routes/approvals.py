"""The calls that wait for a person."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, ConfigDict

from ticketplan.domain.needs import open_approvals
from ticketplan.domain.summary import approval_json
from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.actor import Act, step_in
from ticketplan.gateway.guard import Visit, Visiting, needs, router
from ticketplan.gateway.pagination import Page, Paged
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.ticket_names import Named, TicketName
from ticketplan.service.staff import Staff, why_not_answer
from ticketplan.store import pages

_SEARCHED_AT_ONCE = 500

routes = router("approvals")


class WaitingApproval(BaseModel):
    model_config = ConfigDict(extra="allow")

    ticket: str
    source: str
    id: str
    action: str
    arguments: Any
    role: str | None
    person: str | None
    asked_at: datetime
    until: datetime | None
    live: bool


class Answered(BaseModel):
    ticket: str
    source: str
    id: str
    granted: bool


@routes.get("/v1/approvals", response_model=Page[WaitingApproval], openapi_extra=needs(Scope.READ, Scope.APPROVE))
def list_approvals(
    visit: Visiting, paging: Paged, mine: Annotated[bool, Query(description="Only those you may answer.")] = False
) -> dict[str, Any]:
    """Each call exactly as it would be made, oldest ticket first. A user without `read` sees only their own."""
    caller, may_work = visit.caller, Scope.WORK in visit.caller.scopes
    approver = caller.user if mine or Scope.READ not in caller.scopes else None

    def waiting(row: pages.Listed) -> Iterator[dict[str, Any]]:
        ticket = Ticket.model_validate_json(row.state)
        for action, approval in open_approvals(ticket):
            if approver is None or why_not_answer(transaction, approver, approval, ticket, may_work=may_work) is None:
                yield approval_json(ticket, action, approval)

    with visit.reading() as transaction:
        rows = pages.asking(transaction, paging.after_time(), _SEARCHED_AT_ONCE + 1)
        return paging.page(rows, lambda row: row[:2], waiting, _SEARCHED_AT_ONCE)


@routes.post("/v1/tickets/{ticket}/approvals/{approval}/approve", openapi_extra=needs(Scope.APPROVE))
def approve(visit: Visiting, name: Named, approval: str, act: Act | None = None) -> Answered:
    """Let that one call be made, once."""
    return _answer(visit, name, approval, act or Act(), granted=True)


@routes.post("/v1/tickets/{ticket}/approvals/{approval}/deny", openapi_extra=needs(Scope.APPROVE))
def deny(visit: Visiting, name: Named, approval: str, act: Act | None = None) -> Answered:
    """Refuse that call for good."""
    return _answer(visit, name, approval, act or Act(), granted=False)


def _answer(visit: Visit, name: TicketName, approval_id: str, act: Act, *, granted: bool) -> Answered:
    """The answer shows nothing of the ticket, which an approver may have no right to read."""
    approval_id = approval_id.strip().lower()

    def answer(staff: Staff) -> None:
        with visit.reading() as transaction:
            ticket = name.find(transaction)
            approval = next((one for one in ticket.approvals.values() if one.id == approval_id), None)
            if approval is None:
                raise Problem(409, f"No approval {approval_id} is waiting. It may have been answered, or become void.")
            if reason := why_not_answer(
                transaction, staff.user, approval, ticket, may_work=Scope.WORK in visit.caller.scopes
            ):
                raise Problem(403, f"{staff.user.name} cannot answer approval {approval_id}: {reason}.")
        staff.answer_approval(approval_id, granted=granted)

    after = step_in(visit, name, act, answer, needs_a_user=True)
    return Answered(ticket=after["ticket"], source=after["source"], id=approval_id, granted=granted)
