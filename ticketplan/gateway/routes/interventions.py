"""Questions, corrections, takeover and cancellation."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, Field

from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.actor import Act, step_in
from ticketplan.gateway.guard import Visiting, needs, router
from ticketplan.gateway.pagination import Page, Paged
from ticketplan.gateway.routes.tickets import TicketDetail
from ticketplan.gateway.ticket_names import Named
from ticketplan.planner.policy.values import Value, spell
from ticketplan.service.staff import Staff
from ticketplan.store import pages

_SEARCHED_AT_ONCE = 500

routes = router("stepping in")


class Question(BaseModel):
    ticket: str
    source: str
    fact: str
    plausible: list[Value]


class Overruling(Act):
    overrule: Annotated[bool, Field(description="Even though a colleague was first.")] = False


class Corrections(Overruling):
    facts: Annotated[
        dict[str, Value | None], Field(min_length=1, max_length=200, description="Null withdraws a correction.")
    ]


class Sending(Act):
    text: Annotated[str | None, Field(description="In place of the draft's own.")] = None
    draft: Annotated[int | None, Field(description="The ticket's `draft`, as it was when you read it.")] = None


class Stopping(Act):
    run: Annotated[str, Field(pattern="^[0-9a-f]{8}$", description="From the ticket's `specialists`.")]


class HandBack(Act):
    unlock: Annotated[bool, Field(description="Also let the agent change the fields that people set.")] = False


@routes.get("/v1/questions", response_model=Page[Question], openapi_extra=needs(Scope.READ))
def list_questions(visit: Visiting, paging: Paged) -> dict[str, Any]:
    """The unsure facts on which a plan depends, oldest ticket first. A correction answers one."""

    def asked(row: pages.Listed) -> Iterator[Question]:
        ticket = Ticket.model_validate_json(row.state)
        for fact, values in ticket.questions.items():
            yield Question(ticket=ticket.subject, source=ticket.source, fact=fact, plausible=list(values))

    with visit.reading() as transaction:
        rows = pages.asking(transaction, paging.after_time(), _SEARCHED_AT_ONCE + 1)
    return paging.page(rows, lambda row: row[:2], asked, _SEARCHED_AT_ONCE)


@routes.post("/v1/tickets/{ticket}/corrections", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def correct(visit: Visiting, name: Named, act: Corrections) -> dict[str, Any]:
    """Set facts, all or none. The ticket is planned again."""
    facts = {fact: None if value is None else spell(value) for fact, value in act.facts.items()}
    return step_in(visit, name, act, lambda staff: staff.correct(facts, overrule=act.overrule))


@routes.post("/v1/tickets/{ticket}/take-over", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def take_over(visit: Visiting, name: Named, act: Overruling | None = None) -> dict[str, Any]:
    """Assign the ticket to yourself. The agent sends the customer nothing more."""
    given = act or Overruling()
    return step_in(visit, name, given, lambda staff: staff.take_over(overrule=given.overrule), needs_a_user=True)


@routes.post("/v1/tickets/{ticket}/mark-answered", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def mark_answered(visit: Visiting, name: Named, act: Act | None = None) -> dict[str, Any]:
    """Note that the customer was answered by other means, or needs no answer."""
    return step_in(visit, name, act or Act(), Staff.mark_answered)


@routes.post("/v1/tickets/{ticket}/hand-back", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def hand_back(visit: Visiting, name: Named, act: HandBack | None = None) -> dict[str, Any]:
    """End a hand-off, a takeover or a cancellation."""
    given = act or HandBack()
    return step_in(visit, name, given, lambda staff: staff.hand_back(unlock=given.unlock))


@routes.post("/v1/tickets/{ticket}/send-draft", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def send_draft(visit: Visiting, name: Named, act: Sending | None = None) -> dict[str, Any]:
    """Send the reply that the agent left as a draft. The agent keeps the ticket."""
    given = act or Sending()
    return step_in(
        visit, name, given, lambda staff: staff.send_draft(given.text, number=given.draft), needs_a_user=True
    )


@routes.post("/v1/tickets/{ticket}/cancel", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def cancel(visit: Visiting, name: Named, act: Act | None = None) -> dict[str, Any]:
    """Stop the plan, with its approvals, waits and retries, until the ticket is handed back."""
    return step_in(visit, name, act or Act(), Staff.cancel)


@routes.post("/v1/tickets/{ticket}/cancel-specialist", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def cancel_specialist(visit: Visiting, name: Named, act: Stopping) -> dict[str, Any]:
    """Stop one specialist, and those that it has called. Whoever waits for it gets its progress so far."""
    return step_in(visit, name, act, lambda staff: staff.cancel_specialist(act.run))
