"""Tickets and their conversations."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import AwareDatetime, BaseModel, ConfigDict, TypeAdapter

from ticketplan.domain.events import Priority, Status
from ticketplan.domain.summary import ticket_json
from ticketplan.domain.ticket import Ticket, TicketState
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visiting, needs, router
from ticketplan.gateway.pagination import Page, Paged, Seq
from ticketplan.gateway.ticket_names import Named
from ticketplan.planner.policy.values import Value
from ticketplan.store import pages

_SEARCHED_AT_ONCE = 1000
_BY_MESSAGE: TypeAdapter[tuple[Any, int]] = TypeAdapter(tuple[AwareDatetime, Seq])

routes = router("tickets")


class TicketSummary(BaseModel):
    model_config = ConfigDict(extra="allow")

    ticket: str
    source: str
    outcome: TicketState
    reason: str | None
    facts: dict[str, Value | None]
    fields: dict[str, Any]
    actions: list[str]
    simulated: list[str]
    waiting_for: list[str]
    specialists: list[dict[str, Any]]
    needs: list[str] = []
    unanswered_since: datetime | None = None


class ListedTicket(TicketSummary):
    first_seen: datetime
    updated_at: datetime


class TicketDetail(TicketSummary):
    live: bool
    taken_over: bool
    cancelled: bool
    plan: list[str]
    clocks: dict[str, Value | None]
    requester: dict[str, str | None]


class ConversationEntry(BaseModel):
    role: str
    public: bool
    body: str
    sent_at: datetime


def detail_of(ticket: Ticket) -> dict[str, Any]:
    return ticket_json(ticket) | {
        "live": ticket.live,
        "taken_over": ticket.taken_over,
        "cancelled": ticket.cancelled,
        "plan": ticket.course.steps if ticket.course else [],
        "clocks": ticket.clocks,
        "requester": {"id": ticket.requester_id, "email": ticket.requester_email},
    }


@routes.get("/v1/tickets", response_model=Page[ListedTicket], openapi_extra=needs(Scope.READ))
def list_tickets(
    visit: Visiting,
    paging: Paged,
    outcome: Annotated[TicketState | None, Query(description="Only tickets that stand so.")] = None,
    source: Annotated[str | None, Query(description="Only tickets from this source.")] = None,
    ticket: Annotated[str | None, Query(description="Only tickets with this id.")] = None,
    asking: Annotated[bool | None, Query(description="An approval or a question waits for a person.")] = None,
    needs_person: Annotated[bool | None, Query(description="It is on the inbox's list.")] = None,
    status: Annotated[Status | None, Query(description="Only tickets with this status.")] = None,
    priority: Annotated[Priority | None, Query(description="Only tickets with this priority.")] = None,
    team: Annotated[str | None, Query(description="Only this team's tickets.")] = None,
    assignee: Annotated[str | None, Query(description="Only this person's tickets.")] = None,
    tag: Annotated[str | None, Query(description="Only tickets with this tag.")] = None,
) -> dict[str, Any]:
    """Newest first. With a filter on fields, a page may be short or empty and still have a `next`."""
    given = {"status": status, "priority": priority, "team": team, "assignee": assignee}
    wanted = {name: value for name, value in given.items() if value is not None}

    def matching(row: pages.Listed) -> Iterator[dict[str, Any]]:
        # Fields are worked out from the events and the agent's writes, so SQL cannot filter by them.
        shown = ticket_json(Ticket.model_validate_json(row.state))
        fields = shown["fields"]
        if all(fields.get(name) == value for name, value in wanted.items()) and tag in (None, *(fields["tags"] or ())):
            yield shown | {"first_seen": row.first_seen, "updated_at": row.updated_at}

    asked = _SEARCHED_AT_ONCE if wanted or tag is not None else paging.limit
    with visit.reading() as transaction:
        rows = pages.tickets(
            transaction,
            paging.after_time(),
            asked + 1,
            standing=outcome,
            source=source,
            subject=ticket,
            asking=asking,
            needs_person=needs_person,
        )
    return paging.page(rows, lambda row: row[:2], matching, asked)


@routes.get("/v1/tickets/{ticket}", response_model=TicketDetail, openapi_extra=needs(Scope.READ))
def get_ticket(visit: Visiting, name: Named) -> dict[str, Any]:
    with visit.reading() as transaction:
        return detail_of(name.find(transaction))


@routes.get(
    "/v1/tickets/{ticket}/conversation",
    response_model=Page[ConversationEntry],
    openapi_extra=needs(Scope.READ, Scope.CONVERSATION),
)
def get_conversation(
    visit: Visiting,
    name: Named,
    paging: Paged,
    public: Annotated[bool, Query(description="Only what the customer may see.")] = False,
) -> dict[str, Any]:
    """Oldest first. Without the scope `read`, it is always only what the customer may see."""
    everything = Scope.READ in visit.caller.scopes and not public
    after = paging.after(_BY_MESSAGE, (None, 0))
    with visit.reading() as transaction:
        rows = pages.messages(transaction, name.find(transaction).key, after, paging.limit + 1, private=everything)
    return paging.page(rows, lambda row: row[:2], lambda row: [row._asdict()])
