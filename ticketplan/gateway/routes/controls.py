"""Modes, pauses, caps and the report."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from ticketplan.audit.report import report
from ticketplan.domain.controls import Mode
from ticketplan.domain.events import Time
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit, Visiting, needs, router, slow
from ticketplan.gateway.pagination import BY_NUMBER, Page, Paged
from ticketplan.service.controller import Controller
from ticketplan.service.overview import overview
from ticketplan.service.staff import MAX_NOTE
from ticketplan.store.controls import history

Cap = StrictInt | Literal["off", "default"]

_MAY_READ = needs(Scope.READ, Scope.CONTROLS)

routes = router("controls")


class Noted(BaseModel):
    model_config = ConfigDict(extra="forbid")

    note: Annotated[str | None, Field(max_length=MAX_NOTE, description="Why, for the history.")] = None


class Pausing(Noted):
    actions: Annotated[list[str], Field(max_length=1000, description="With none, the whole tenant.")] = []


class NewMode(Pausing):
    mode: Annotated[Mode | None, Field(description="Null lets the actions follow the tenant's mode again.")]
    helpdesk: Annotated[str | None, Field(description="Only for this helpdesk's tickets.")] = None


class CutOver(Noted):
    helpdesk: Annotated[str, Field(description="The helpdesk's name.")]
    time: Annotated[Time, Field(description="Tickets from before it stay with people.")]


class NewCaps(Noted):
    actions: Annotated[dict[str, Cap], Field(description="Runs an hour, for each action that is named.")] = {}
    each_action: Annotated[Cap | None, Field(description="Runs an hour of any other action.")] = None
    recipient: Annotated[Cap | None, Field(description="Replies an hour to one customer.")] = None
    domain: Annotated[Cap | None, Field(description="Replies an hour to one mail domain.")] = None
    steps: Annotated[Cap | None, Field(description="Steps in a row on one ticket.")] = None
    tokens: Annotated[Cap | None, Field(description="The model's tokens in a day.")] = None


@routes.get("/v1/controls", openapi_extra=_MAY_READ)
def get_controls(visit: Visiting) -> dict[str, Any]:
    """The modes, pauses and caps, and what tickets wait in line for."""
    with visit.reading() as transaction:
        return overview(transaction)


@routes.get("/v1/controls/history", response_model=Page[dict[str, Any]], openapi_extra=_MAY_READ)
def list_control_changes(visit: Visiting, paging: Paged) -> dict[str, Any]:
    with visit.reading() as transaction:
        later = history(transaction)[paging.after(BY_NUMBER, 0) :]
    return paging.page(later, lambda change: change["version"], lambda change: [change])


@routes.post("/v1/controls/mode", openapi_extra=needs(Scope.CONTROLS))
def set_mode(visit: Visiting, given: NewMode) -> dict[str, Any]:
    return _change(visit, given, lambda one: one.set_mode(given.mode, actions=given.actions, helpdesk=given.helpdesk))


@routes.post("/v1/controls/cut-over", openapi_extra=needs(Scope.CONTROLS))
def set_cut_over(visit: Visiting, given: CutOver) -> dict[str, Any]:
    return _change(visit, given, lambda one: one.set_cut_over(given.helpdesk, given.time))


@routes.post("/v1/controls/pause", openapi_extra=needs(Scope.CONTROLS))
def pause(visit: Visiting, given: Pausing | None = None) -> dict[str, Any]:
    asked = given or Pausing()
    return _change(visit, asked, lambda one: one.pause(asked.actions))


@routes.post("/v1/controls/resume", openapi_extra=needs(Scope.CONTROLS))
def resume(visit: Visiting, given: Pausing | None = None) -> dict[str, Any]:
    asked = given or Pausing()
    return _change(visit, asked, lambda one: one.resume(asked.actions))


@routes.post("/v1/controls/caps", openapi_extra=needs(Scope.CONTROLS))
def set_caps(visit: Visiting, given: NewCaps) -> dict[str, Any]:
    general = given.model_dump(exclude={"actions", "note"}, exclude_none=True)
    return _change(visit, given, lambda one: one.set_caps(general, given.actions))


@routes.get("/v1/report", openapi_extra=needs(Scope.READ))
@slow
def get_report(
    visit: Visiting,
    since: Annotated[Time | None, Query(description="The start of the span.")] = None,
    until: Annotated[Time | None, Query(description="The end of the span.")] = None,
    source: Annotated[str | None, Query(description="Only tickets from this source.")] = None,
) -> dict[str, Any]:
    """Volumes, hand-offs, SLA attainment and shadow against people, of the tickets opened in that span."""
    with visit.reading() as transaction:
        return report(transaction, since, until, source)


def _change(visit: Visit, given: Noted, change: Callable[[Controller], object]) -> dict[str, Any]:
    change(visit.controller(given.note))
    return get_controls(visit)
