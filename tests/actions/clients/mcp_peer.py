"""An MCP server on the official SDK. Run as a program, it speaks on standard input and output."""

import asyncio
import os
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import EmbeddedResource, TextResourceContents, ToolAnnotations


def crm(credits):
    server = MCPServer("crm", log_level=None)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def customer(email: str) -> dict[str, Any]:
        if email == "nobody":
            raise ToolError("There is no such customer.")
        return {"email": email, "tier": "pro", "token": os.environ.get("CRM_TOKEN"), "variables": sorted(os.environ)}

    @server.tool(annotations=ToolAnnotations(read_only_hint=False))
    async def credit(email: str, ctx: Context) -> dict[str, Any]:
        credits.append((email, ctx.request_context.meta["ticketplan/idempotency-key"]))
        if email == "slow":
            await asyncio.sleep(60)
        if email == "breaks":
            raise RuntimeError
        return {"credited": True}

    @server.tool(structured_output=False)
    def terms() -> EmbeddedResource:
        return EmbeddedResource(resource=TextResourceContents(uri="file:///terms.txt", text="Thirty days."))

    return server


if __name__ == "__main__":
    crm([]).run()
