import asyncio
import json
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.knowledge.helping import QUESTION, load
from tests.support import forking
from tests.support.agent_clients import Mcp, meanwhile
from tests.support.api import gateway
from tests.support.shop import APPROVED_BY_A_LEAD, EMAIL, REFUND, created
from ticketplan.gateway import playground
from ticketplan.gateway.access import keys
from ticketplan.store import credentials

READING = {"search_tickets", "get_ticket", "search_knowledge", "explain_decision", "try_plan", "list_approvals"}
TABLES = ("tickets", "events", "audit_records", "work", "trials")


def names(page):
    return [item["ticket"] for item in page["items"]]


def test_tickets_are_found_shown_and_explained(bench, api):
    bench.work(created("T/1", "#refund AB-123456 for the kettle"))
    bench.work(created("2", "#angry about the kettle"))
    mcp = Mcp(api, bench.key("read"))

    first = mcp("search_tickets", query="Kettle", limit=1)
    assert names(first) + names(mcp("search_tickets", query="kettle", cursor=first["next"])) == ["2", "T/1"]
    assert names(mcp("search_tickets", query="ab-123456")) == ["T/1"]
    assert names(mcp("search_tickets", priority="urgent", team="Escalations")) == ["2"]
    assert mcp("get_ticket", ticket=2)["conversation"][-1]["body"] == "An angry free customer."
    assert mcp("explain_decision", ticket="T/1")["plan"] == REFUND
    assert "angry" in mcp("explain_decision", ticket="T/1", why_not="escalate")["words"]


def test_trying_a_plan_reads_the_text_takes_set_facts_and_keeps_nothing(bench, api, remote):
    mcp = Mcp(api, bench.key("read"))

    tried = meanwhile(bench, lambda: mcp("try_plan", text="#refund AB-123456", facts={"angry": True}))

    assert sorted(tried["steps"]) == sorted(["escalate", "note_why", *REFUND])
    assert (tried["facts"]["intent"]["origin"], tried["details"]) == ("model", {"order_id": "AB-123456"})
    assert mcp("try_plan", facts={"intent": "Delivery"})["steps"] == ["send_tracking"]
    assert [bench.count(table) for table in TABLES] == [0] * len(TABLES) and not remote.requests


def test_knowledge_is_searched_by_meaning_and_without_the_workers_by_words(bench, neighbour, api, monkeypatch):
    load(bench)
    mcp = Mcp(api, bench.key("read"))

    meant = meanwhile(bench, lambda: mcp("search_knowledge", query="¿Cuánto tarda la entrega?", top=1))
    assert (meant["by"], [one["article"] for one in meant["articles"]]) == ("fused", ["delivery.md"])

    monkeypatch.setattr(playground, "PATIENCE_FOR_A_MEANING", 0.01)
    worded = mcp("search_knowledge", query=QUESTION)
    assert (worded["by"], worded["articles"][0]["article"]) == ("text", "delivery.md")
    assert "help" in mcp.refusal("search_knowledge", query=QUESTION, sources=["halp"])
    assert Mcp(api, neighbour.key("all"))("search_knowledge", query=QUESTION)["articles"] == []


def test_a_ticket_that_is_submitted_twice_is_worked_once_and_its_customer_is_not_verified(bench, api, remote):
    bench.source, mcp = "mcp", Mcp(api, bench.key())
    ticket = {"ticket": "M-1", "body": "#delivery \0#refund AB-123456", "customer_email": EMAIL, "fields": {"n": 1}}

    outcomes = [mcp("submit_ticket", **ticket)["outcome"] for _ in "12"]
    unnamed = mcp("submit_ticket", body="#delivery")["ticket"]
    bench.work()

    assert outcomes == ["accepted", "duplicate"]
    stored = bench.ticket("M-1")
    assert (stored.heard, stored.fields()["fields.n"], stored.standing, remote.refunds) == (1, 1, "handed_off", [])
    assert bench.replies(unnamed) == ["It is on its way."]


def test_a_credential_is_offered_and_allowed_only_what_its_scopes_cover(bench, api):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", "#refund AB-123456"))
    bench.staff("lead", "T", "lead"), bench.staff("intern", "T")
    sender, reader = Mcp(api, bench.key()), Mcp(api, bench.key("read"))

    assert (set(sender.tools()), set(reader.tools())) == ({"submit_ticket"}, READING)
    every = Mcp(api, bench.key("all")).tools()
    assert {name for name, tool in every.items() if not tool.annotations.read_only_hint} == {"submit_ticket"}
    for tool in READING:
        assert "needs the scope read" in sender.refusal(tool, ticket="T", query="kettle")
    assert "needs the scope events" in reader.refusal("submit_ticket", body="hello")
    waiting = {user: Mcp(api, bench.key("all", user=user))("list_approvals")["items"] for user in ("lead", "intern")}
    assert ([one["id"] for one in waiting["lead"]], waiting["intern"]) == ([bench.approval("T")], [])
    assert bench.count("tickets") == 1


def test_another_tenant_finds_nothing(bench, neighbour, api):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", "#refund AB-123456"))
    mcp = Mcp(api, neighbour.key("all"))

    assert "unknown argument 'tenant'" in mcp.refusal("search_tickets", tenant=bench.name)
    assert mcp("search_tickets")["items"] == mcp("list_approvals")["items"] == []
    for tool in ("get_ticket", "explain_decision"):
        assert "There is no ticket 'T'" in mcp.refusal(tool, ticket="T")


def test_bad_input_is_refused_in_words_that_say_what_to_do(bench, api, monkeypatch, caplog):
    bench.work(created("T", "hello"), created("T", "hello") | {"source": "mail"})
    monkeypatch.setattr(playground, "PATIENCE", 0.01)
    caplog.set_level("INFO")
    mcp, nested = Mcp(api, bench.key("all")), json.loads('{"a":' * 40 + "1" + "}" * 40)

    for tool, arguments, words in [
        ("get_ticket", {"ticket": "T"}, "mail, shop. Give one as `source`"),
        ("explain_decision", {"ticket": "T", "source": "shop", "why_not": "refnud"}, "refund"),
        ("search_tickets", {"cursor": "rubbish"}, "previous page"),
        ("try_plan", {"facts": {"intent": "PRIVATE"}}, "delivery"),
        ("try_plan", {"text": "hello"}, "Are the workers running?"),
        ("submit_ticket", {"body": "PRIVATE" * 20_000}, "at most 100000 characters"),
        ("submit_ticket", {"body": "hello", "fields": {"a": "x" * 1_100_000}}, "the limit is 1,048,576"),
        ("submit_ticket", {"body": "hello", "fields": nested}, "Flatten it"),
    ]:
        assert words in mcp.refusal(tool, **arguments)
    assert (bench.count("tickets"), bench.count("quarantine")) == (2, 0)
    assert "PRIVATE" not in caplog.text


def test_http_needs_a_credential_and_keeps_the_gateways_limits(bench):
    key, call = bench.key(), {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"Accept": "application/json, text/event-stream"}
    with gateway(bench, gateway_max_body=2000, gateway_rate=4) as api:
        for credential in (None, "nonsense", key[:-64] + "0" * 64):
            api(credential, "POST", "/mcp", call, status=401)
            api(credential, "GET", "/mcp", status=401)
        api(key, "POST", "/mcp", call | {"params": {"a": "x" * 2000}}, status=413)
        signed = accept | {"Authorization": f"Bearer {key}"}
        assert api.client.get("/mcp", headers=signed).status_code == 405
        assert api.client.post("/mcp", json=call, headers=signed | {"Origin": "https://a.test"}).status_code == 403
        api(key, "POST", "/mcp", call, headers=accept | {"Origin": api.url})
        api(key, "POST", "/mcp", call, headers=accept, status=429)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_old_and_new_clients_are_served_under_any_host_name_and_by_any_replica(bench, api, mode):
    key = bench.key("all")

    Mcp(api, key, {"Host": "ticketplan-gateway.support.svc"}, mode=mode)("submit_ticket", body="hello", ticket="M")

    with gateway(bench) as replica:
        call = {"name": "get_ticket", "arguments": {"ticket": "M"}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        answer = replica(key, "POST", "/mcp", request, headers={"Accept": "application/json, text/event-stream"})
    assert answer.json()["result"]["structuredContent"]["source"] == "mcp"
    assert "mcp-session-id" not in answer.headers


def test_the_command_serves_its_keys_tenant_and_scopes_until_the_key_is_revoked(bench, neighbour):
    bench.work(created("ours", "hello"))
    neighbour.work(created("theirs", "hello"))
    key = bench.key("read")
    env = {name: str(value) for name, value in neighbour.env.items()} | {"TICKETPLAN_API_KEY": key}

    async def session():
        async with Client(StdioServerParameters(command=forking.COLD[0], args=["mcp"], env=env)) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == READING
            assert names((await client.call_tool("search_tickets")).structured_content) == ["ours"]
            assert "needs the scope" in (await client.call_tool("submit_ticket", {"body": "hello"})).content[0].text
            with bench.transaction() as transaction:
                credentials.revoke_key(transaction, keys.id_of(key))
            with pytest.raises(MCPError, match="revoked"):
                await client.call_tool("search_tickets")

    asyncio.run(session())
    assert "TICKETPLAN_API_KEY: The credential" in bench.cli("mcp", env={"TICKETPLAN_API_KEY": key}, status=2).stderr
    assert "key create" in bench.cli("mcp", status=2).stderr


def test_neither_the_command_line_nor_the_gateway_loads_an_sdk_at_its_start():
    program = "import sys, ticketplan.cli.main, ticketplan.gateway.server; print({'mcp', 'a2a'} & set(sys.modules))"

    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_an_argument_that_a_tool_does_not_have_is_refused(bench, api):
    mcp = Mcp(api, bench.key("all"))

    assert "Did you mean 'assignee'?" in mcp.refusal("search_tickets", asignee="lead")
    assert "unknown argument 'dry_run'" in mcp.refusal("submit_ticket", body="#refund AB-123456", dry_run=True)
    assert bench.count("events") == 0
    assert {tool.input_schema["additionalProperties"] for tool in mcp.tools().values()} == {False}
