"""Server-sent events."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response

from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit, Visiting, entitled, needs, router
from ticketplan.gateway.stream.reader import Wish, open_stream
from ticketplan.gateway.ticket_names import Named

_EVENTS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}

routes = router("stream")


async def _wish(
    visit: Visiting,
    changes: Annotated[bool, Query(description="Also a CHANGE for each audit record that gives no other.")] = False,
    follow: Annotated[bool, Query(description="With false, it ends once it has caught up.")] = True,
) -> Wish:
    return Wish(visit.caller.tenant, changes=changes, follow=follow)


async def _last_id(
    last_event_id: Annotated[str | None, Header(description="Go on after this one. 0 is the very start.")] = None,
    after: Annotated[str | None, Query(description="The same, for a client that can set no header.")] = None,
) -> str | None:
    return last_event_id or after


Wished = Annotated[Wish, Depends(_wish)]
LastId = Annotated[str | None, Depends(_last_id)]


@routes.get("/v1/stream", response_class=Response, responses=_EVENTS, openapi_extra=needs(Scope.READ))
async def stream(
    request: Request,
    visit: Visiting,
    wish: Wished,
    last_id: LastId,
    ticket: Annotated[str | None, Query(min_length=1, description="Only this one, which need not exist yet.")] = None,
    source: Annotated[str | None, Query(description="Only tickets from this source.")] = None,
) -> Response:
    """PROCESSING, CHAT and ERROR: of the whole tenant from now on, or of one ticket from its start."""
    return await _open(request, visit, replace(wish, ticket=ticket, source=source), last_id)


@routes.get("/v1/tickets/{ticket}/stream", response_class=Response, responses=_EVENTS, openapi_extra=needs(Scope.READ))
async def stream_ticket(request: Request, visit: Visiting, name: Named, wish: Wished, last_id: LastId) -> Response:
    """The events of one ticket, from its start."""

    found = await visit.query(name.find)
    return await _open(request, visit, replace(wish, ticket=name.subject, source=found.source), last_id)


async def _open(request: Request, visit: Visit, wish: Wish, last_id: str | None) -> Response:
    return await open_stream(visit.services, wish, last_id, lambda: entitled(visit.services, request, [Scope.READ]))
