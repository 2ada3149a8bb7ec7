"""A CRM with one made-up customer, as an MCP server on standard input and output."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

CONTRACTS = {
    "accounts@example.test": {
        "account": "ACC-77",
        "seats": 8,
        "price_per_seat": 20,
        "changes": [{"date": "2026-02-20", "seats_before": 12, "seats_after": 8}],
    }
}

server = MCPServer("crm")


@server.tool()
def contract(email: str) -> dict[str, Any]:
    """The contract of the customer with this address."""
    if email not in CONTRACTS:
        raise ToolError("There is no such customer.")
    return CONTRACTS[email]


if __name__ == "__main__":
    server.run()
