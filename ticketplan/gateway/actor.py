"""Who is recorded as having stepped in."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from ticketplan.domain.people import User
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.tickets import detail_of
from ticketplan.gateway.ticket_names import TicketName
from ticketplan.service.staff import MAX_NOTE, Staff
from ticketplan.store import users


class Act(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # With room left to name the key.
    note: Annotated[str | None, Field(max_length=MAX_NOTE - 100, description="Kept beside the audit record.")] = None
    user: Annotated[str | None, Field(alias="as", max_length=500, description="Needs the scope act-as.")] = None


def step_in(
    visit: Visit, name: TicketName, act: Act, do: Callable[[Staff], object], *, needs_a_user: bool = False
) -> dict[str, Any]:
    """Gives the ticket as it stands afterwards. The workers go on from there."""
    caller, user, note = visit.caller, visit.caller.user, act.note
    if act.user is not None and Scope.ACT_AS not in caller.scopes:
        raise Problem(403, "Only a key with the scope act-as may act as someone else.")
    with visit.reading() as transaction:
        ticket = name.find(transaction)
        if act.user is not None:
            user = users.find(transaction, act.user)
            note = f"{note or ''} (through {caller.name})".strip()
    if user is None and needs_a_user:
        raise Problem(403, 'Only a user can do this. Sign in, use a key made with --user, or send {"as": USER}.')
    do(
        Staff(
            visit.services.uow_factory(), caller.tenant, user or User(caller.name), ticket.subject, ticket.source, note
        )
    )
    with visit.reading() as transaction:
        shown = detail_of(transaction, TicketName(ticket.subject, ticket.source).find(transaction))
    may_read = Scope.READ in caller.scopes or Scope.CONVERSATION in caller.scopes
    return shown if may_read else shown | {"replies": None}
