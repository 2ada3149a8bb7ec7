"""Ticketplan as an MCP server. Its tools look, try and submit; none approves or executes."""
