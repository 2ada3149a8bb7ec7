"""Native events, singly or in lists."""

from collections.abc import Sequence
from typing import Any, Literal

from fastapi import Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import MAX_EVENT_BYTES, event_from, parse_event
from ticketplan.domain.sanitiser import MAX_DEPTH
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.bodies import deeper_than, items_of
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.guard import needs, router, services_of
from ticketplan.gateway.intake import Fate, Item, Refused
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.schema import EVENT, takes
from ticketplan.service.ingestion import Arrival
from ticketplan.store.events import quarantine_key

_SMALL = 16 * 1024
_BODY = takes("application/json", {"anyOf": [EVENT, {"type": "array", "items": EVENT}]})

routes = router("events")


class EventResult(BaseModel):
    outcome: Literal["accepted", "duplicate", "quarantined"]
    id: str | None = None
    ticket: str | None = None
    reason: str | None = None
    quarantine_id: str | None = None


class Receipt(BaseModel):
    accepted: int
    duplicates: int
    quarantined: int
    results: list[EventResult]


@routes.post("/v1/events", status_code=202, response_model=Receipt, openapi_extra=needs(Scope.EVENTS) | _BODY)
async def submit_events(request: Request) -> Response:
    """Answers once the events are committed. If any is malformed the answer is 422, with the same `results`."""
    services, body = services_of(request), await request.body()
    # Handing a small body to a thread costs more than reading it.
    if len(body) <= _SMALL:
        items, is_list = _read(body, services.config)
    else:
        items, is_list = await services.hearing.run(lambda: _read(body, services.config))
    if traceparent := request.headers.get("traceparent"):
        for item in items:
            if isinstance(item, Arrival):
                item.event.traceparent = item.event.traceparent or traceparent
    fates = await services.intake.take(request.state.caller.tenant, items)
    result = receipt(items, fates)
    if refused := [(number, fate.refused) for number, fate in enumerate(fates, 1) if fate.refused]:
        number, first = refused[0]
        detail = (
            f"Of {len(items):,} events, {len(refused):,} went to quarantine and the rest are in. Event {number}"
            if is_list
            else "The event went to quarantine"
        )
        raise Problem(422, f"{detail}: {first.reason}.", **result)
    return Response(to_json(result), 202, media_type="application/json")


def receipt(items: Sequence[Item], fates: Sequence[Fate]) -> dict[str, Any]:
    results = []
    for item, (outcome, refused) in zip(items, fates, strict=True):
        result: dict[str, str] = {"outcome": outcome}
        if isinstance(item, Arrival):
            result |= {"id": item.event.id, "ticket": item.event.subject}
        if refused:
            result |= {"reason": refused.reason, "quarantine_id": quarantine_key(refused.raw)}
        results.append(result)
    count = [fate.outcome for fate in fates].count
    counts = {"accepted": count("accepted"), "duplicates": count("duplicate"), "quarantined": count("quarantined")}
    return counts | {"results": results}


def _read(body: bytes, config: GatewayConfig) -> tuple[list[Item], bool]:
    documents, is_list = items_of(body, config.gateway_max_batch, config.gateway_max_depth)
    return [_item(document, raw, config.gateway_max_depth) for document, raw in documents], is_list


def _item(document: object, raw: bytes, max_depth: int) -> Item:
    # Validation holds every event to the greatest depth anyway.
    if max_depth < MAX_DEPTH and deeper_than(document, max_depth):
        return Refused(raw, f"the event is nested more than {max_depth} levels deep; flatten it")
    try:
        return Arrival(event_from(document, raw) if len(raw) <= MAX_EVENT_BYTES else parse_event(raw), raw)
    except InvalidEventError as error:
        return Refused(raw, str(error))
