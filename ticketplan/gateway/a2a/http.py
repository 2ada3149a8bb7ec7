"""A2A's JSON-RPC binding."""

import json
import logging

from a2a.server.context import ServerCallContext
from a2a.server.routes import ServerCallContextBuilder
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types.a2a_pb2 import ListTasksRequest
from a2a.utils.constants import VERSION_HEADER
from fastapi import Request, Response

from ticketplan.gateway.a2a.handler import Handler
from ticketplan.planner.errors import unknown

# Its warnings about a malformed request quote the request. The handler logs our own failures.
logging.getLogger(JsonRpcDispatcher.__module__).setLevel(logging.CRITICAL)

_INVALID_PARAMS = -32602


class _Context(ServerCallContextBuilder):
    """With the tenant set, the SDK refuses a request that names another."""

    def build(self, request: Request) -> ServerCallContext:
        headers = {VERSION_HEADER: request.headers.get(VERSION_HEADER)}
        return ServerCallContext(tenant=request.state.visit.caller.tenant, state={"headers": headers})


async def answer(request: Request) -> Response:
    if refusal := await _unknown_filter(request):
        return refusal
    return await JsonRpcDispatcher(Handler(request), _Context()).handle_requests(request)


async def _unknown_filter(request: Request) -> Response | None:
    """The SDK drops the fields that it does not know, which would list tasks that were not asked for."""
    try:
        call = await request.json()
    except (ValueError, RecursionError):
        return None
    match call:
        case {"method": "ListTasks", "params": dict(given), "id": str() | int() as number}:
            fields = ListTasksRequest.DESCRIPTOR
            for name in given:
                if name not in fields.fields_by_camelcase_name and name not in fields.fields_by_name:
                    problem = unknown("parameter", name, fields.fields_by_camelcase_name, "of ListTasks")
                    error = {"code": _INVALID_PARAMS, "message": problem}
                    return Response(
                        json.dumps({"jsonrpc": "2.0", "id": number, "error": error}), media_type="application/json"
                    )
    return None
