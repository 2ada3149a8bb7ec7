"""A2A's JSON-RPC binding."""

import logging

from a2a.server.context import ServerCallContext
from a2a.server.routes import ServerCallContextBuilder
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.constants import VERSION_HEADER
from fastapi import Request, Response

from gateway.a2a.handler import Handler

# Its warnings about a malformed request quote the request. The handler logs our own failures.
logging.getLogger(JsonRpcDispatcher.__module__).setLevel(logging.CRITICAL)


class _Context(ServerCallContextBuilder):
    """With the tenant set, the SDK refuses a request that names another."""

    def build(self, request: Request) -> ServerCallContext:
        headers = {VERSION_HEADER: request.headers.get(VERSION_HEADER)}
        return ServerCallContext(tenant=request.state.visit.caller.tenant, state={"headers": headers})


async def answer(request: Request) -> Response:
    return await JsonRpcDispatcher(Handler(request), _Context()).handle_requests(request)
