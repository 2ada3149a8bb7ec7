"""Why a ticket was handled as it was."""

from typing import Annotated, Any

from fastapi import Query

from ticketplan.audit.explain.account import TicketAccount, account_of
from ticketplan.audit.explain.explanation import Moment, main_moment
from ticketplan.audit.explain.why_not import answer_why_not
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit, Visiting, needs, router
from ticketplan.gateway.pagination import BY_NUMBER, Page, Paged
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.ticket_names import Named, TicketName

Decision = Annotated[int | None, Query(ge=1, description="The ticket's Nth decision.")]

routes = router("decisions")


@routes.get("/v1/tickets/{ticket}/decisions", response_model=Page[dict[str, Any]], openapi_extra=needs(Scope.READ))
def list_ticket_decisions(visit: Visiting, name: Named, paging: Paged) -> dict[str, Any]:
    """Oldest first, each with its explanation."""
    account = _account(visit, name)
    later = account.moments[paging.after(BY_NUMBER, 0) :]
    return paging.page(later, lambda moment: moment.number, account.to_json)


@routes.get("/v1/tickets/{ticket}/explanation", openapi_extra=needs(Scope.READ))
def explain(visit: Visiting, name: Named, decision: Decision = None) -> dict[str, Any]:
    """The goals, the facts with their origins, and why this plan won. By default, of the main decision."""
    account = _account(visit, name)
    chosen = _chosen(account, decision) or (main_moment(account.moments) if account.moments else None)
    return next(account.to_json(chosen))


@routes.get("/v1/tickets/{ticket}/why-not/{action}", openapi_extra=needs(Scope.READ))
def why_not(visit: Visiting, name: Named, action: str, decision: Decision = None) -> dict[str, Any]:
    """What kept the action out, and what would have led to it."""
    account = _account(visit, name)
    return answer_why_not(account, action, _chosen(account, decision)).to_json()


def _account(visit: Visit, name: TicketName) -> TicketAccount:
    with visit.reading() as transaction:
        return account_of(transaction, name.find(transaction))


def _chosen(account: TicketAccount, decision: int | None) -> Moment | None:
    if decision is not None and decision > len(account.moments):
        raise Problem(404, f"There is no decision {decision}: this ticket has {len(account.moments)}.")
    return None if decision is None else account.moments[decision - 1]
