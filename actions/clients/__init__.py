"""Clients on the official MCP and A2A SDKs. Each takes a second to import, so it is loaded by its first call."""
