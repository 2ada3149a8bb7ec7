"""The OpenAPI description."""

from typing import Any

from fastapi import Request
from pydantic import TypeAdapter

from ticketplan.domain.events import Event
from ticketplan.gateway.guard import needs, router
from ticketplan.gateway.problems import MEDIA_TYPE, ProblemBody

_PLACE = "#/components/schemas/{model}"

PROBLEM: dict[str, Any] = {
    "description": "A problem",
    "content": {MEDIA_TYPE: {"schema": {"$ref": _PLACE.format(model="Problem")}}},
}
EVENT = {"$ref": _PLACE.format(model="Event")}

routes = router("schema")


def takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """For the `openapi_extra` of a route that reads its body itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@routes.get("/openapi.json", openapi_extra=needs())
async def openapi(request: Request) -> dict[str, Any]:
    """This description. Each route's `x-access` lists the scopes of which it needs one."""
    document: dict[str, Any] = request.app.openapi()
    components = document["components"]
    if "securitySchemes" not in components:
        event = TypeAdapter(Event).json_schema(ref_template=_PLACE)
        components["schemas"] |= event.pop("$defs") | {"Event": event, "Problem": ProblemBody.model_json_schema()}
        components["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
    return document
