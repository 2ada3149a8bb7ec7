"""Finds out, without writing, whether a connection that actions use can be reached."""

import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

import psycopg

from ticketplan.actions.connections import Connection
from ticketplan.connectors.api import advice
from ticketplan.connectors.base import Finding
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, call
from ticketplan.store.conninfo import TLS_ADVICE, is_about_tls, parameters_of

_TIMEOUT = 10
_PORTS = {"http": 80, "https": 443, "smtp": 25, "smtps": 465}


def probe(connection: Connection) -> Iterator[Finding]:
    url = connection.url.get_secret_value()
    if connection.kind == "http":
        yield _http(url, connection.revealed_headers)
    elif connection.kind == "sql":
        yield _sql(url)
    elif connection.kind == "mcp":
        from ticketplan.actions.clients import mcp

        yield _greeting("tools", mcp.tools_in_words(connection, _TIMEOUT))
    elif connection.kind == "a2a":
        from ticketplan.actions.clients import a2a

        yield _greeting("agent card", a2a.card_in_words(connection, _TIMEOUT))
    elif connection.kind == "plugin":
        yield Finding("settings", True, "Only the plug-in knows how to use them, so nothing was tried.")
    else:
        yield _port(url)


def _greeting(name: str, outcome: Outcome) -> Finding:
    if outcome.status == "done":
        return Finding(name, True, outcome.result)
    return Finding(name, False, f"It failed: {outcome.reason}. Check the connection's settings.")


def _http(url: str, headers: dict[str, str]) -> Finding:
    try:
        call("GET", url, headers, None, _TIMEOUT, 1024)
    except CallError as failure:
        # Many APIs have nothing at their base address.
        if failure.status not in (400, 404, 405):
            return Finding("address", False, advice(failure, credential="`headers`"))
    return Finding("address", True, "It answers.")


def _sql(url: str) -> Finding:
    try:
        parameters = parameters_of(url, writes=False)
        parameters["connect_timeout"] = _TIMEOUT
        psycopg.connect(**parameters).close()
    except psycopg.OperationalError as error:
        advice = TLS_ADVICE if is_about_tls(error) else "Check `url`."
        return Finding("sign-in", False, f"{str(error).strip().splitlines()[0]}. {advice}")
    except psycopg.Error:
        return Finding("sign-in", False, "`url` should look like postgresql://user:password@host:5432/name.")
    return Finding("sign-in", True)


def _port(url: str) -> Finding:
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), _TIMEOUT).close()
    except (OSError, ValueError) as error:
        return Finding("address", False, f"It cannot be reached ({type(error).__name__}). Check `url`.")
    return Finding("address", True, "It takes connections. Only sending a message would show more.")
