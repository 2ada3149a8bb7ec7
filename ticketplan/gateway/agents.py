"""The routes for other agents. Each SDK takes a second to import, so it is loaded by its first request."""

import asyncio
from importlib import import_module

from fastapi import Request, Response
from starlette.types import Message

from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import PUBLIC, Visit, Visiting, needs, router, services_of
from ticketplan.gateway.routes.schema import takes

_JSON_RPC = takes("application/json", {"type": "object"})

routes = router("agents")


@routes.api_route("/mcp", methods=["POST", "GET", "DELETE"], openapi_extra=needs() | _JSON_RPC)
async def mcp(request: Request, visit: Visiting) -> Response:
    await _load("ticketplan.gateway.mcp.http")
    from ticketplan.gateway.mcp.http import answer

    return await answer(await _unread(request, visit), visit)


@routes.post("/a2a", openapi_extra=needs(Scope.A2A) | _JSON_RPC)
async def a2a(request: Request, visit: Visiting) -> Response:
    await _load("ticketplan.gateway.a2a.http")
    from ticketplan.gateway.a2a.http import answer

    return await answer(await _unread(request, visit))


@routes.get("/.well-known/agent-card.json", openapi_extra=PUBLIC)
async def agent_card(request: Request) -> Response:
    await _load("ticketplan.gateway.a2a.card")
    from ticketplan.gateway.a2a.card import answer

    return answer(services_of(request).config.public_url or str(request.base_url))


async def _load(module: str) -> None:
    """On a thread, so that other requests are answered meanwhile."""
    await asyncio.to_thread(import_module, module)


async def _unread(request: Request, visit: Visit) -> Request:
    """The guard has read the body, within its limits. An SDK wants to read it for itself."""
    waiting = [{"type": "http.request", "body": await request.body()}]

    async def receive() -> Message:
        return waiting.pop() if waiting else await request.receive()

    again = Request(request.scope, receive)
    again.state.visit = visit
    return again
