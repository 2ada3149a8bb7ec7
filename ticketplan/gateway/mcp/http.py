"""MCP's Streamable HTTP. No request depends on an earlier one, so any replica can answer any."""

from functools import cache
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from mcp.server import MCPServer
from mcp.server.context import ServerRequestContext
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.types import Message

from ticketplan.gateway.guard import Visit
from ticketplan.gateway.mcp.server import create_server


async def answer(request: Request, visit: Visit) -> Response:
    config, sent = visit.services.config, []

    async def keep(message: Message) -> None:
        sent.append(message)

    # The check of Host protects servers that ask for no credential. A Service or an Ingress has any name.
    origins = [f"{parts.scheme}://{parts.netloc}"] if (parts := urlsplit(config.public_url or "")).netloc else []
    security = TransportSecuritySettings(validate_host=False, allowed_origins=origins)
    server = _server()
    server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        transport_security=security,
        max_request_body_size=config.gateway_max_body,
    )
    # That call made a new manager. It holds no session, and so need not outlive the request.
    manager = server.session_manager
    async with manager.run():
        await manager.handle_request(request.scope, request.receive, keep)
    start, *rest = sent
    return Response(b"".join(one.get("body", b"") for one in rest), start["status"], Headers(raw=start["headers"]))


@cache
def _server() -> MCPServer[None]:
    return create_server(_visitor)


async def _visitor(context: ServerRequestContext[Any, Any]) -> Visit:
    assert context.request is not None
    visit: Visit = context.request.state.visit
    return visit
