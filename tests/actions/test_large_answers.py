"""No more of an answer is read than the limit. The servers count what they were able to send."""

import itertools
import json
import sys
import tracemalloc
import zlib

import pytest

from tests.actions.clients import test_mcp_client as mcp
from tests.actions.test_sql import orders, refunds, run  # noqa: F401
from tests.support.remote import Answer
from ticketplan.actions.a2a import A2a
from ticketplan.actions.call_runner import perform
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext

MB = 1_000_000
OVER = "the answer is over"


def peak_of(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "query",
    [
        # Only a query that is stopped early ends within the time limit.
        "SELECT generate_series(1, 3000000000)",
        "SELECT repeat('x', 30000000) AS cell; -- One row",
        "SELECT repeat('x', 10000) FROM generate_series(1, 900)",
    ],
)
def test_a_query_with_too_many_rows_or_bytes_is_refused_before_it_is_sent(postgres, query):
    outcome, memory = peak_of(lambda: run(postgres.url, query=query, timeout=20))

    assert (outcome.status, OVER in outcome.reason, memory < 3 * MB) == ("refused", True, True)


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO refunds SELECT generate_series(1, 5000) RETURNING id",
        "SELECT refund(n) FROM generate_series(1, 5000) n",
        "WITH made AS (INSERT INTO refunds SELECT generate_series(1, 5000) RETURNING id) SELECT * FROM made",
    ],
)
def test_a_write_with_too_large_an_answer_is_made_whole_and_has_no_result(orders, statement):  # noqa: F811
    orders.execute("CREATE FUNCTION refund(n int) RETURNS void LANGUAGE sql AS 'INSERT INTO refunds VALUES (n)'")

    outcome = run(orders.url, execute=statement, timeout=20)

    assert (outcome.status, outcome.result, len(refunds(orders))) == ("done", None, 5000)


@pytest.mark.parametrize(
    ("how", "statement", "rows"),
    [
        ("query", "SELECT n FROM generate_series(1, 1000) n ORDER BY n DESC;", [{"n": 1000 - n} for n in range(1000)]),
        ("query", "SELECT 1 AS one WHERE false -- None", []),
        ("query", "SELECT NULL AS one, ';' AS size, 2 AS answer", [{"one": None, "size": ";", "answer": 2}]),
        ("query", "SHOW server_encoding", [{"server_encoding": "UTF8"}]),
        ("execute", "INSERT INTO refunds VALUES ({{ details.v }}) RETURNING id", [{"id": "AB-123456"}]),
    ],
)
def test_an_answer_that_fits_comes_as_it_is(orders, how, statement, rows):  # noqa: F811
    result = run(orders.url, **{how: statement}).result

    assert (result["rows"], result["row_count"]) == (rows, len(rows))


def test_a_write_that_the_server_cannot_measure_keeps_no_more_than_the_limit(orders):  # noqa: F811
    made = "WITH made AS (INSERT INTO refunds SELECT generate_series(1, 900) RETURNING id)"

    outcome, memory = peak_of(
        lambda: run(orders.url, execute=f"{made} SELECT repeat('x', 50000) FROM made", timeout=30)
    )

    assert (outcome.status, outcome.result, len(refunds(orders)), memory < 10 * MB) == ("done", None, 900, True)


def test_a_read_that_the_server_cannot_measure_is_left_at_the_limit(postgres):
    parts = " UNION ALL ".join(["SELECT long FROM generate_series(1, 2)"] * 200)
    query = f"EXPLAIN VERBOSE {parts}".replace("long", "repeat('x', 200000)")

    outcome, memory = peak_of(lambda: run(postgres.url, query=query, timeout=30))

    assert (outcome.status, OVER in outcome.reason, memory < 10 * MB) == ("refused", True, True)


@pytest.mark.parametrize(
    ("statement", "result"),
    [
        ("CALL twice({{ details.v }}, NULL)", {"rows": [{"result": 42}], "row_count": 1, "result": 42}),
        (
            "WITH made AS (INSERT INTO refunds VALUES ('a') RETURNING id) UPDATE orders SET total = {{ details.v }}",
            {"rows": [], "row_count": 1},
        ),
    ],
)
def test_a_small_answer_that_the_server_cannot_measure_comes_as_it_is(orders, statement, result):  # noqa: F811
    orders.execute("CREATE PROCEDURE twice(n int, OUT result int) LANGUAGE sql AS 'SELECT 2 * n'")

    assert run(orders.url, 21, execute=statement).result == result


def long_answer(remote, message, form, megabytes=200):
    """The message, with that much in place of its word LONG."""
    head, tail = json.dumps(message).encode().split(b"LONG")
    headers = {"Content-Type": "text/event-stream" if form == "stream" else "application/json"}
    if form == "stream":
        head, tail = b"id: 1\ndata: " + head, tail + b"\n\n"

    def pieces():
        for remote.megabytes_sent, piece in enumerate(itertools.chain([head], [b"x" * MB] * megabytes, [tail])):
            yield piece

    if form == "gzip":
        packer = zlib.compressobj(1, wbits=31)
        packed = b"".join(map(packer.compress, pieces())) + packer.flush()
        remote.megabytes_sent = 0
        return Answer(200, iter([packed]), headers | {"Content-Encoding": "gzip"})
    return Answer(200, pieces(), headers)


def mcp_answer(request):
    """By the MCP specification of 2025-06-18."""
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "serverInfo": {"name": "s", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "dump", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "LONG"}]},
    }
    result = results.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
    return {"jsonrpc": "2.0", "id": request.get("id")} | answer


def serve_mcp(remote, form, megabytes=200):
    def answer(request):
        if not (request.body and "id" in request.body):
            return Answer(202 if request.body else 405)
        if request.body["method"] == "tools/call":
            return long_answer(remote, mcp_answer(request.body), form, megabytes)
        return Answer(200, mcp_answer(request.body), {"Content-Type": "application/json"})

    remote.fault = answer
    return {"kind": "mcp", "url": remote.url}


@pytest.mark.parametrize("form", ["json", "stream", "gzip"])
def test_an_mcp_answer_over_http_is_read_no_further_than_the_limit(remote, form):
    assert "keep" in mcp.run(serve_mcp(remote, form, megabytes=3), "dump").reason

    outcome, memory = peak_of(lambda: mcp.run(serve_mcp(remote, form), "dump"))

    assert (outcome.status, "4,194,304" in outcome.reason) == ("refused", True)
    assert (remote.megabytes_sent < 50, memory < 30 * MB) == (True, True)


def test_an_mcp_write_whose_answer_is_too_large_may_have_happened(remote):
    assert mcp.run(serve_mcp(remote, "json"), "dump", read_only=False).status == "unknown"


def test_an_mcp_answer_over_stdio_is_read_no_further_than_the_limit():
    answers = {method: mcp_answer({"method": method}) for method in ("initialize", "tools/list", "tools/call", "")}
    program = f"""
import json, sys
for request in filter(lambda one: "id" in one, map(json.loads, sys.stdin)):
    answer = {answers}.get(request["method"], {answers[""]}) | {{"id": request["id"]}}
    head, *tail = json.dumps(answer).split("LONG")
    print(head, *["x" * {MB}] * 200 * len(tail), *tail, sep="", flush=True)
"""
    outcome, memory = peak_of(lambda: mcp.run({"kind": "mcp", "command": [sys.executable, "-c", program]}, "dump"))

    assert (outcome.status, "4,194,304" in outcome.reason, memory < 60 * MB) == ("refused", True, True)


@pytest.mark.parametrize(("form", "read_only", "status"), [("json", False, "unknown"), ("gzip", True, "refused")])
def test_an_agents_answer_is_read_no_further_than_the_limit(remote, form, read_only, status):
    """By the A2A specification 1.0."""
    card = {
        "name": "a",
        "supportedInterfaces": [{"url": remote.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
    }
    said = {"message": {"messageId": "1", "role": "ROLE_AGENT", "parts": [{"text": "LONG"}]}}

    def send(megabytes):
        remote.fault = lambda request: (
            long_answer(remote, {"jsonrpc": "2.0", "id": request.body["id"], "result": said}, form, megabytes)
            if request.body
            else Answer(200, card)
        )
        context = CallContext("default", "T", "act", "key", 30, Connection(kind="a2a", url=remote.url))
        kind = A2a(connection="agent", text="Hello", read_only=read_only)
        return perform(kind, {"text": "Hello", "on_behalf_of": {}}, context, unknown=False)

    assert len(send(1).result.text) == MB
    outcome, memory = peak_of(lambda: send(200))

    assert (outcome.status, OVER in outcome.reason) == (status, True)
    assert (remote.megabytes_sent < 50, memory < 30 * MB) == (True, True)
