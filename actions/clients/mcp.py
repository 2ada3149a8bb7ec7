"""Calls tools on an MCP server. Each call has a session of its own, and over stdio a process of its own."""

import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TextIO

import httpx2
import mcp_types
from anyio.streams.text import TextReceiveStream
from mcp import Client, MCPError, StdioServerParameters
from mcp.client import stdio
from mcp.client.streamable_http import streamable_http_client

from ticketplan.actions.clients.exchanges import Exchange, converse
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.errors import unknown

IDEMPOTENCY_KEY = "ticketplan/idempotency-key"

_MOST_PAGES = 50
_NOT_UNDERSTOOD = (mcp_types.INVALID_PARAMS, mcp_types.INVALID_REQUEST, mcp_types.METHOD_NOT_FOUND)
_exchange: ContextVar[Exchange] = ContextVar("exchange")


class _CountedOutput(TextReceiveStream):
    """A server's output. A message is a line."""

    _line = 0

    async def receive(self) -> str:
        text = await super().receive()
        if exchange := _exchange.get(None):
            data = text.encode(errors="replace")
            exchange.count(len(data), self._line + len(data.partition(b"\n")[0]))
            self._line = len(data.rpartition(b"\n")[2]) + (0 if b"\n" in data else self._line)
        return text


# The SDK has no limit on a line, and no other place for one.
vars(stdio)["TextReceiveStream"] = _CountedOutput


def call_tool(name: str, arguments: dict[str, Any], context: CallContext, *, read_only: bool) -> Outcome:
    async def talk(exchange: Exchange) -> None:
        assert context.connection is not None
        async with _client(context.connection, exchange) as client:
            tools = await _tools(client)
            if name not in tools:
                exchange.outcome = Outcome.refused(unknown("tool", name, tools, "on the MCP server"))
            elif read_only and _admits_writing(tools[name]):
                exchange.outcome = Outcome.refused(f"the policy calls {name} read-only, and its server says it is not")
            else:
                exchange.is_sent = True
                meta: Any = {IDEMPOTENCY_KEY: context.key}
                exchange.outcome = _outcome(await client.call_tool(name, arguments, meta=meta), read_only=read_only)

    return converse(talk, context.timeout, _judge, writes=not read_only)


def tools_in_words(connection: Connection, seconds: float) -> Outcome:
    async def talk(exchange: Exchange) -> None:
        async with _client(connection, exchange, complaints=sys.__stderr__) as client:
            tools = (await _tools(client)).values()
            told = (f"{tool.name}({', '.join(tool.input_schema.get('properties', ()))})" for tool in tools)
            exchange.outcome = Outcome.done(", ".join(told) or "It offers none.")

    return converse(talk, seconds, _judge)


@asynccontextmanager
async def _client(
    connection: Connection, exchange: Exchange, complaints: TextIO | None = None
) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if connection.command:
            program, *arguments = (word.get_secret_value() for word in connection.command)
            env = {name: value.get_secret_value() for name, value in connection.env.items()}
            # What a server prints during a call may quote a customer.
            complaints = complaints or stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115
            _exchange.set(exchange)
            transport = stdio.stdio_client(StdioServerParameters(command=program, args=arguments, env=env), complaints)
        else:
            url = connection.url.get_secret_value()
            http = httpx2.AsyncClient(**exchange.http_options(url, connection.revealed_headers))
            await stack.enter_async_context(http)
            transport = streamable_http_client(url, http_client=http, max_sse_event_size=None)
        yield await stack.enter_async_context(Client(transport))


async def _tools(client: Client) -> dict[str, mcp_types.Tool]:
    tools: dict[str, mcp_types.Tool] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return tools


def _admits_writing(tool: mcp_types.Tool) -> bool:
    hints = tool.annotations
    return (
        hints is not None
        and not hints.read_only_hint
        and (hints.read_only_hint is False or bool(hints.destructive_hint))
    )


def _outcome(result: mcp_types.CallToolResult, *, read_only: bool) -> Outcome:
    blocks = (one.resource if isinstance(one, mcp_types.EmbeddedResource) else one for one in result.content)
    text = "\n".join(
        one.text for one in blocks if isinstance(one, mcp_types.TextContent | mcp_types.TextResourceContents)
    )
    if result.is_error:
        # The protocol does not tell a tool that declined from one that broke half way.
        return (Outcome.refused if read_only else Outcome.unknown)(text or "the tool failed")
    if result.structured_content is not None:
        return Outcome.done(result.structured_content)
    try:
        return Outcome.done(json.loads(text))
    except (ValueError, RecursionError):
        return Outcome.done(text)


def _judge(error: BaseException) -> Outcome | None:
    if isinstance(error, FileNotFoundError):
        return Outcome.retry("there is no such program as its `command` names")
    if isinstance(error, MCPError):
        is_refusal = error.code in _NOT_UNDERSTOOD
        return (Outcome.refused if is_refusal else Outcome.unknown)(f"MCP error {error.code}: {error.message}")
    return None
