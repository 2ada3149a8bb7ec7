"""Searches billing-log.txt, as an MCP server on standard input and output."""

from pathlib import Path

from mcp.server import MCPServer

server = MCPServer("logs")


@server.tool()
def grep(word: str) -> dict[str, list[str]]:
    """The newest 20 lines that hold this word."""
    lines = Path(__file__).with_name("billing-log.txt").read_text(encoding="utf-8").splitlines()
    return {"lines": [line for line in lines if word.casefold() in line.casefold()][-20:]}


if __name__ == "__main__":
    server.run()
