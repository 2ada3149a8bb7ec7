"""Tickets and their conversations."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from ticketplan.domain.conversation import RequestStatus
from ticketplan.domain.events import Priority, Status
from ticketplan.domain.ticket import Ticket, TicketState
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visiting, needs, router
from ticketplan.gateway.pagination import Page, Paged, Seq
from ticketplan.gateway.ticket_names import Named
from ticketplan.planner.policy.values import Value
from ticketplan.store import pages, summaries
from ticketplan.store.database import Transaction

_SEARCHED_AT_ONCE = 1000
_BY_MESSAGE: TypeAdapter[tuple[Any, int]] = TypeAdapter(tuple[AwareDatetime, Seq])

routes = router("tickets")


class CustomerRequest(BaseModel):
    name: str
    status: RequestStatus


class CustomerQuestion(BaseModel):
    request: str | None = Field(description="Null for a clarification, or for a step that waits.")
    name: str
    kind: Literal["choose", "value", "confirm", "clarify"]
    options: list[str] = Field(description="The labels, in the order of their numbers.")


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
    replies: list[str] | None = Field(
        description="What the agent has sent the customer, oldest first. Null for a key that may not read it."
    )
    requests: list[CustomerRequest]
    asks: list[CustomerQuestion] = Field(max_length=1, description="The open question to the customer.")
    resolved: bool = Field(description="Settled with no person, and not only routed or acknowledged.")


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


def detail_of(transaction: Transaction, ticket: Ticket) -> dict[str, Any]:
    return summaries.of_ticket(transaction, ticket) | {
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

    def matching(row: pages.Listed) -> Iterator[tuple[Ticket, pages.Listed]]:
        # Fields are worked out from the events and the agent's writes, so SQL cannot filter by them.
        fields = (found := Ticket.model_validate_json(row.state)).fields()
        if all(fields.get(name) == value for name, value in wanted.items()) and tag in (None, *(fields["tags"] or ())):
            yield found, row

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
        page = paging.page(rows, lambda row: row[:2], matching, asked)
        shown = summaries.of_tickets(transaction, (found for found, _ in page["items"]))
        times = [{"first_seen": row.first_seen, "updated_at": row.updated_at} for _, row in page["items"]]
        return page | {"items": [one | seen for one, seen in zip(shown, times, strict=True)]}


@routes.get("/v1/tickets/{ticket}", response_model=TicketDetail, openapi_extra=needs(Scope.READ))
def get_ticket(visit: Visiting, name: Named) -> dict[str, Any]:
    with visit.reading() as transaction:
        return detail_of(transaction, name.find(transaction))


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
