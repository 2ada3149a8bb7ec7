"""An MCP server and an A2A agent for each tenant, on the official SDKs. Each passes its writes on to the shop."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.tasks import TaskUpdater
from google.protobuf.json_format import MessageToDict
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from benchmarks.chaos.evidence import TENANTS
from benchmarks.chaos.stand_ins import Shop
from tests.actions.clients.a2a_peer import Reviewer
from tests.support.hosting import hosted
from tests.support.remote import DROP, Request


@contextmanager
def peers(shop: Shop) -> Iterator[dict[str, dict]]:
    """Gives their entries in the connections file."""
    with ExitStack() as stack:
        connections = {}
        for tenant in TENANTS:
            write = partial(_write, shop, tenant)
            for kind, app, path in (("mcp", partial(_crm, write), "/mcp"), ("a2a", _Agent(write).app, "")):
                host = stack.enter_context(hosted(app))
                connections[f"{tenant}-{kind}"] = {"kind": kind, "url": host.url + path, "tenants": [tenant]}
        yield connections


async def _write(shop: Shop, tenant: str, action: str, order: str, key: str, body: dict) -> bool:
    """False if a fault has taken the shop's answer."""
    request = Request("POST", f"/{tenant}/{action}/{order}", {"Idempotency-Key": key}, body)
    return await asyncio.to_thread(lambda: shop.fault(request) or shop.serve(request)) != DROP


def _crm(write, _url: str):
    server = MCPServer("crm", log_level="CRITICAL")

    @server.tool()
    async def credit(order: str, body: dict[str, str], ctx: Context) -> dict[str, Any]:
        if not await write("credit", order, ctx.request_context.meta["ticketplan/idempotency-key"], body):
            raise ToolError("It broke half way.")
        return {"order": order}

    return server.streamable_http_app()


class _Agent(Reviewer):
    def __init__(self, write) -> None:
        super().__init__()
        self._write = write

    async def execute(self, context, event_queue) -> None:
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task, message = TaskUpdater(event_queue, context.task_id, context.context_id), context.message
        if await self._write("review", context.get_user_input(), message.message_id, MessageToDict(message)):
            await task.add_artifact([new_text_part("It is filed.")])
            await task.complete()
        else:
            await task.failed()
