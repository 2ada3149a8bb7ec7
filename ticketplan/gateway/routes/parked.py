"""Work that has stopped and needs a person: parked tickets, and events in quarantine."""

import uuid
from datetime import datetime
from typing import Annotated, Any, Literal

import structlog
from pydantic import BaseModel, Field

from ticketplan.consumers.roles.ingest import release_quarantined
from ticketplan.domain.errors import CheckError, InvalidEventError
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.actor import Act, step_in
from ticketplan.gateway.guard import Visit, Visiting, needs, router
from ticketplan.gateway.pagination import Page, Paged
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.tickets import TicketDetail
from ticketplan.gateway.ticket_names import Named
from ticketplan.service.staff import Staff
from ticketplan.store import events, pages

log = structlog.get_logger()

routes = router("parked work")


class ParkedTicket(BaseModel):
    ticket: str
    source: str
    reason: str
    since: datetime


class Quarantined(BaseModel):
    id: str
    origin: str
    reason: str
    since: datetime
    size: int
    start: str


class Resolution(Act):
    done: Annotated[bool | None, Field(description="Whether the write that is in doubt took effect.")] = None


class Released(BaseModel):
    id: uuid.UUID
    outcome: Literal["accepted", "dropped"]


@routes.get("/v1/parked", response_model=Page[ParkedTicket], openapi_extra=needs(Scope.READ))
def list_parked(visit: Visiting, paging: Paged) -> dict[str, Any]:
    def shown(row: pages.Parked) -> list[ParkedTicket]:
        return [ParkedTicket(ticket=row.subject, source=row.source, reason=row.reason, since=row.updated_at)]

    with visit.reading() as transaction:
        rows = pages.parked(transaction, paging.after_time(), paging.limit + 1)
    return paging.page(rows, lambda row: row[:2], shown)


@routes.post("/v1/parked/{ticket}/retry", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def retry_parked(visit: Visiting, name: Named, act: Act | None = None) -> dict[str, Any]:
    """Try again. A write that may have happened is never repeated on a guess."""
    return step_in(visit, name, act or Act(), Staff.retry_parked)


@routes.post("/v1/parked/{ticket}/resolve", response_model=TicketDetail, openapi_extra=needs(Scope.WORK))
def resolve_parked(visit: Visiting, name: Named, act: Resolution | None = None) -> dict[str, Any]:
    """Say whether a write happened, or take a failing ticket from the agent."""
    given = act or Resolution()
    return step_in(visit, name, given, lambda staff: staff.resolve_parked(done=given.done))


@routes.get("/v1/quarantine", response_model=Page[Quarantined], openapi_extra=needs(Scope.READ))
def list_quarantine(visit: Visiting, paging: Paged) -> dict[str, Any]:
    def shown(row: events.Quarantined) -> list[dict[str, Any]]:
        return [row._asdict() | {"since": row.received_at, "start": row.start.decode(errors="replace")}]

    with visit.reading() as transaction:
        rows = pages.quarantine(transaction, paging.after_time(), paging.limit + 1)
    return paging.page(rows, lambda row: row[:2], shown)


@routes.post("/v1/quarantine/{id}/retry", openapi_extra=needs(Scope.WORK))
def retry_quarantined(visit: Visiting, id: uuid.UUID) -> Released:
    """Take it in, if it can now be read."""
    return _release(visit, id, retry=True)


@routes.post("/v1/quarantine/{id}/resolve", openapi_extra=needs(Scope.WORK))
def resolve_quarantined(visit: Visiting, id: uuid.UUID) -> Released:
    """Drop it."""
    return _release(visit, id, retry=False)


def release(visit: Visit, key: str, *, retry: bool, advice: str) -> bool:
    """False if it is not in quarantine. `advice` is for one that is still broken."""
    try:
        found = release_quarantined(visit.services.uow_factory(), visit.caller.tenant, key, retry=retry)
    except InvalidEventError as error:
        raise CheckError(f"The event is still broken ({error}). {advice}") from None
    if found:
        # It belongs to no ticket, and so to no audit chain.
        log.info("quarantine_released", tenant=visit.caller.tenant, id=key, by=visit.caller.name, retried=retry)
    return found


def _release(visit: Visit, key: uuid.UUID, *, retry: bool) -> Released:
    if not release(visit, str(key), retry=retry, advice="Send a mended one, then resolve this."):
        raise Problem(404, f"Nothing in quarantine has the id {key}.")
    return Released(id=key, outcome="accepted" if retry else "dropped")
