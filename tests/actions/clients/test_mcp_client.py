import sys

import psutil
import pytest

from tests.actions.clients import mcp_peer
from tests.support import shop
from tests.support.hosting import hosted
from tests.support.servers import free_ports
from ticketplan.actions.call_runner import perform
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext
from ticketplan.actions.mcp import Mcp
from ticketplan.actions.probes import probe

STDIO = {"kind": "mcp", "command": [sys.executable, mcp_peer.__file__], "env": {"CRM_TOKEN": "t0ken"}}
POLICY = """
version: 1
name: credits
facts:
  pro: {from: record, expr: results.look_up.tier == 'pro'}
  credited: {from: agent}
goals: [{name: credit, want: {credited: true}}]
actions:
  - name: look_up
    gives: {pro: true}
    do:
      mcp: {connection: crm, tool: customer, arguments: {email: "{{ requester.email }}"}, read_only: true, keep: [tier]}
  - name: credit
    needs: {pro: true}
    gives: {credited: true}
    do: {mcp: {connection: crm, tool: credit, arguments: {email: "{{ message.body }}"}}}
"""


@pytest.fixture
def crm():
    credits = []
    with hosted(lambda _: mcp_peer.crm(credits).streamable_http_app()) as host:
        host.credits = credits
        host.connection = {"kind": "mcp", "url": f"{host.url}/mcp", "headers": {"Authorization": "Bearer s3cret"}}
        yield host


def run(connection, tool, *, read_only=True, timeout=30, **arguments):
    kind = Mcp.model_validate({"connection": "crm", "tool": tool, "arguments": arguments, "read_only": read_only})
    context = CallContext("default", "T", "act", "key-1", timeout, Connection(**connection))
    return perform(kind, kind.arguments({}), context, unknown=False)


def test_a_server_over_http_serves_a_policys_reads_and_writes(bench, crm):
    bench.connect(crm=crm.connection)
    bench.publish_policy(POLICY)
    bench.work(shop.created("T-1", "a@example.test"))

    assert bench.outcomes("T-1") == [("look_up", "done"), ("credit", "done")]
    assert bench.ticket("T-1").agenda.results["look_up"].data == {"tier": "pro"}
    assert crm.credits == [("a@example.test", bench.records("T-1", "intent")[1]["data"]["key"])]
    assert {headers[b"authorization"] for headers in crm.headers} == {b"Bearer s3cret"}


def test_a_write_that_breaks_in_the_tool_parks_the_ticket_and_is_not_repeated(bench, crm):
    bench.connect(crm=crm.connection)
    bench.publish_policy(POLICY)
    bench.work(shop.created("T-1", "breaks"))

    assert (bench.ticket("T-1").standing, len(crm.credits)) == ("parked", 1)


def test_a_server_over_stdio_gets_its_own_variables_and_none_of_the_workers(monkeypatch):
    monkeypatch.setenv("TICKETPLAN_LLM_API_KEY", "ours")
    result = run(STDIO, "customer", email="{{ '名前' }}").result

    assert (result["email"], result["token"]) == ("名前", "t0ken")
    assert "TICKETPLAN_LLM_API_KEY" not in result["variables"]


def test_a_server_that_hangs_is_ended_at_the_time_limit():
    hanging = {"kind": "mcp", "command": [sys.executable, "-c", "import time; time.sleep(600)  # hangs"]}
    assert run(hanging, "customer", timeout=1).status == "retry"
    alive = [one for one in psutil.Process().children() if one.status() != psutil.STATUS_ZOMBIE]
    assert [one for one in alive if "# hangs" in " ".join(one.cmdline())] == []


@pytest.mark.parametrize(
    "tool, arguments, status, words",
    [
        ("customer", {"email": "nobody"}, "refused", "There is no such customer."),
        ("customer", {}, "refused", "email"),
        ("custommer", {}, "refused", "Did you mean 'customer'?"),
        ("credit", {"email": "a"}, "refused", "its server says it is not"),
        ("credit", {"email": "slow", "read_only": False, "timeout": 2}, "unknown", "no answer within 2 s"),
    ],
)
def test_what_goes_wrong_in_a_call_has_its_outcome(crm, tool, arguments, status, words):
    outcome = run(crm.connection, tool, **arguments)
    assert outcome.status == status and words in outcome.reason
    assert len(crm.credits) == (status == "unknown")


@pytest.mark.parametrize("status, outcome", [(401, "refused"), (404, "refused"), (429, "retry"), (502, "retry")])
def test_a_write_that_never_reached_the_tool_is_certain_not_to_have_happened(crm, status, outcome):
    crm.status = status
    answer = run(crm.connection, "credit", read_only=False, email="a")
    assert (answer.status, answer.reason) == (outcome, f"HTTP {status}")


def test_a_server_that_is_not_there_is_tried_again_and_its_address_is_not_told():
    [port] = free_ports(1)
    for connection in ({"url": f"http://127.0.0.1:{port}/s3cret"}, {"command": ["no-such-program", "s3cret"]}):
        outcome = run({"kind": "mcp"} | connection, "credit", read_only=False)
        assert outcome.status == "retry" and "s3cret" not in outcome.reason


def test_testing_a_connection_lists_its_tools(crm):
    [finding] = probe(Connection(**crm.connection))
    assert tuple(finding) == ("tools", True, "customer(email), credit(email), terms()")


def test_testing_a_connection_shows_why_its_server_did_not_start(capfd):
    [finding] = probe(Connection(kind="mcp", command=[sys.executable, "no-such-script.py"]))
    assert not finding[1] and "no-such-script.py" in capfd.readouterr().err


def test_an_embedded_text_is_part_of_the_result(crm):
    assert run(crm.connection, "terms").result == "Thirty days."


@pytest.mark.parametrize(
    "settings, words",
    [({}, "either a url or a command"), ({"command": "python crm.py"}, "must be a list"), ({"url": "ws://x"}, "http")],
)
def test_a_connection_that_cannot_work_is_refused(settings, words):
    with pytest.raises(ValueError, match=words):
        Connection(kind="mcp", **settings)
