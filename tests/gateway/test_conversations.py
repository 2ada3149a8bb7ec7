"""Requests, replies and the open question, as each interface shows them."""

import json

import psycopg
import pytest
from prometheus_client import REGISTRY, generate_latest

from tests.engine.conversation.returns import POLICY
from tests.support.agent_clients import A2a, Mcp, state, text
from tests.support.bench import Bench
from tests.support.returns_desk import BOOTS, KETTLE, ORDER_LABELS, open_desk, serve_orders
from tests.support.shop import APPROVED_BY_A_LEAD, created, message, now
from ticketplan import Client
from ticketplan.store.migrator import migrate

WHICH_ORDER = {"request": "return_items", "name": "order", "kind": "choose", "options": ORDER_LABELS}
CONFIRM = {"request": "return_items", "name": "confirm", "kind": "confirm", "options": []}
BOOKED = "Your return of AB-1001 is booked."
KEYS = ("replies", "requests", "asks", "resolved")


@pytest.fixture
def desk(bench, remote):
    open_desk(bench, remote)


def talk(bench, ticket, first, *more):
    for event in now(created(ticket, first), *(message(ticket, one) for one in more)):
        bench.work(event)


@pytest.mark.parametrize(
    ("live", "time"),
    [(False, None), (True, None), (True, "2020-03-02T10:0{}:00Z"), (False, "2020-03-02T10:00:00Z")],
    ids=["dry", "live", "long past", "all at one moment"],
)
def test_runs_in_one_home_carry_a_conversation_to_its_end(bench, remote, tmp_path, live, time):
    serve_orders(remote)
    (policy := tmp_path / "policy.yaml").write_text(POLICY)
    file, shown = tmp_path / "turn.jsonl", []
    run = ["run", file, "--policy", policy, "--connections", bench.settings.connections, *["--live"] * live]
    env = {"TICKETPLAN_LLM_BASE_URL": "", "TICKETPLAN_LLM_MODEL": "", "TICKETPLAN_CONNECTIONS": "missing.yaml"}
    turns = [
        created("T", "I want to send something back"),
        *(message("T", one) for one in ("1", "the kettle, tomorrow", "Yes")),
    ]
    for number, event in enumerate(turns):
        file.write_text(json.dumps(event | {"time": time and time.format(number)}))
        shown += bench.cli(*run, "--json", env=env).json

    assert [one["asks"] for one in (shown[0], *shown[2:])] == [[WHICH_ORDER], [CONFIRM], []]
    assert [(len(one["replies"]), one["resolved"]) for one in shown] == [(1, False), (2, False), (3, False), (4, True)]
    assert [one["waiting_for"] for one in shown[::2]] == [
        ["the customer to give order for return_items"],
        ["the customer to confirm return_items"],
    ]
    assert (shown[-1]["replies"][-1], shown[-1]["requests"]) == (BOOKED, [{"name": "return_items", "status": "done"}])
    assert len(remote.posts()) == live
    assert bench.cli("ticket", "show", "T", "--json").json == shown[-1:]
    table = bench.cli(*run, env=env).stdout
    assert f"return_items: done{' (simulated)' * (not live)}" in table and BOOKED in table and "1 resolved" in table
    assert bench.cli("report", "--json").json[0]["requests"][0]["done"] == 1


def test_the_api_mcp_and_the_client_show_the_same_conversation_until_it_is_erased(bench, desk, api):
    key = bench.key("read")
    talk(bench, "T", KETTLE, "tomorrow")
    talk(bench, "other", "I want to send something back")

    expected = [bench.replies("T"), [{"name": "return_items", "status": "open"}], [CONFIRM], False]
    with Client(api.url, key) as client:
        other, listed = client.tickets()
        for shown in (client.ticket("T"), listed, Mcp(api, key)("get_ticket", ticket="T")):
            assert [shown[name] for name in KEYS] == expected
        assert (other["asks"], len(other["replies"]), len(listed["replies"])) == ([WHICH_ORDER], 1, 2)

        bench.cli("audit", "erase", "T", "--reason", "asked")
        assert (client.ticket("T")["replies"], client.ticket("T")["asks"]) == ([], [])


def test_a_ticket_that_people_have_asks_nothing_and_is_never_resolved(bench, desk, api):
    talk(bench, "T", KETTLE, "tomorrow")
    kim = bench.staff("kim", "T", "admin")

    taken = api.post(bench.key("work", user="kim"), "/v1/tickets/T/take-over", {})
    assert (taken["asks"], taken["replies"]) == ([], None)
    bench.work()
    kim.hand_back()
    bench.work()
    bench.work(*now(message("T", "Yes")))

    shown = api.get(bench.key("read"), "/v1/tickets/T")
    assert (shown["replies"][-1], shown["outcome"], shown["resolved"]) == (BOOKED, "done", False)


def test_a_drafted_question_is_neither_a_reply_nor_asked(bench, desk, api):
    bench.cli("mode", "set", "draft")
    talk(bench, "T", "I want to send something back")
    bench.staff("kim", "T", "admin")
    key = bench.key("read", "work", user="kim")

    drafted = api.get(key, "/v1/tickets/T")
    assert (drafted["replies"], drafted["asks"]) == ([], [])
    api.post(key, "/v1/tickets/T/send-draft", {"draft": drafted["draft"]})
    bench.work()
    sent = api.get(key, "/v1/tickets/T")
    assert (len(sent["replies"]), sent["asks"]) == (1, [WHICH_ORDER])


def test_a_requests_reply_whose_own_mode_is_draft_waits_for_a_person(bench, desk):
    bench.controls.set_mode("draft", actions=["return_items.reply"])
    talk(bench, "T", KETTLE, "tomorrow", "Yes")
    assert (len(bench.replies("T")), bench.ticket("T").has_draft, bench.ticket("T").is_solved) == (2, True, False)

    bench.staff("kim", "T").send_draft()
    bench.work()
    assert (bench.replies("T")[2:], bench.ticket("T").is_solved) == ([BOOKED], True)


def test_the_report_tells_what_was_settled_from_what_people_did(bench, desk):
    talk(bench, "settled", KETTLE, "tomorrow", "Yes")
    talk(bench, "withdrawn", BOOTS, "Never mind, forget it")
    talk(bench, "open", BOOTS)
    talk(bench, "approved", BOOTS, "tomorrow", "Yes")
    bench.staff("kim", "approved", "lead").answer_approval(bench.approval("approved"), granted=True)
    bench.work()

    [report] = bench.cli("report", "--json").json
    assert report["settlements"] == {"resolved": 2, "with_people": 1, "routed_or_acknowledged": 0, "open": 1}
    assert report["requests"] == [
        {"request": "return_items", "open": 1, "done": 2, "refused": 0, "withdrawn": 1, "handed_off": 0}
    ]


def test_a_ticket_that_is_only_routed_is_done_but_not_resolved(bench):
    bench.work(created("routed", "#angry"), created("solved", "#refund AB-123456"))

    [report] = bench.cli("report", "--json").json
    assert (report["outcomes"], report["resolved"]) == ({"done": 2}, 1)
    assert "1 only routed or acknowledged" in bench.cli("report").stdout


def test_after_an_upgrade_a_ticket_that_a_person_had_approved_is_not_resolved(
    new_database, redis, tag_reader, remote, tmp_path
):
    migrate(url := new_database())
    with Bench(url, redis.url, tag_reader.url, remote.url, tmp_path) as bench:
        bench.work(created("alone", "#refund AB-111111"))
        bench.publish_policy(APPROVED_BY_A_LEAD)
        bench.work(created("approved", "#refund AB-222222"))
        bench.staff("kim", "approved", "lead").answer_approval(bench.approval("approved"), granted=True)
        bench.work()
        bench.sql("UPDATE tickets SET state = (state::jsonb #- '{agenda,conversation}')::json")
        with psycopg.connect(url) as connection:
            connection.execute("UPDATE ticketplan.alembic_version SET version_num = '0018'")
        assert bench.ticket("approved").is_resolved

        migrate(url, up_to="0019")

        assert [bench.ticket(name).is_resolved for name in ("alone", "approved")] == [True, False]
        assert bench.ticket("approved").agenda.done == bench.ticket("alone").agenda.done


def test_a_task_needs_input_while_its_request_waits_for_the_caller(bench, remote, api):
    open_desk(bench, remote, POLICY.replace("that: message.author.verified", "that: 'true'").replace("r.email", "r.id"))
    agent = A2a(api, bench.key("a2a"))
    task = agent.send("I want to send something back")
    bench.work()

    asking = agent.get(task)
    assert (state(asking), asking["metadata"]["asks"]) == ("INPUT_REQUIRED", [WHICH_ORDER])
    assert text(asking["status"]["message"]).startswith("Which order is it?\n1. AB-1001")
    for answer in ("1", "the kettle, tomorrow", "Yes"):
        assert state(agent.get(task)) == "INPUT_REQUIRED"
        agent.send(answer, taskId=task["id"])
        bench.work()

    for done in (agent.get(task), agent.get(task)):
        about = done["metadata"]
        assert (state(done), about["replies"][-1], about["asks"], about["resolved"]) == ("COMPLETED", BOOKED, [], True)


def test_the_stream_tells_of_requests_and_of_each_reply_once(bench, desk, api):
    talk(bench, "T", KETTLE, "tomorrow", "Yes")

    with Client(api.url, bench.key("read")) as client:
        events = list(client.stream("T", follow=False))

    sent = [one for one in events if one["type"] == "CHAT"]
    assert [one["text"] for one in sent] == bench.replies("T")
    assert [one.get("asks") for one in sent] == ["value", "confirm", None]
    of_request = [one["event"] for one in events if one.get("component") == "request"]
    assert (of_request[0], of_request[-2:]) == ("opened", ["confirmed", "done"])


def test_files_and_the_language_come_through_each_protocol_and_are_erased_with_the_text(bench, desk, api):
    photo = {"name": "my-house.jpg", "type": "image/jpeg", "size": 3}
    parts = [{"raw": "AAAA", "filename": photo["name"], "mediaType": photo["type"]}, {"url": f"{api.url}/my-house"}]
    task = A2a(api, bench.key("a2a")).send(*parts, metadata={"language": "de-AT"})
    Mcp(api, bench.key("events"))("submit_ticket", body="ok", ticket="M", attachments=[photo], language="de")
    bench.work(created("T", KETTLE, attachments=[photo], language="de"))

    def tables_with_the_name():
        tables = ("tickets", "events", "audit_records", "audit_attachments", "messages", "cards")
        hexed = b"my-house".hex()
        return [one for one in tables if bench.sql(f"SELECT 1 FROM {one} t WHERE t::text ~ 'my-house|{hexed}'")]

    assert "tickets" in tables_with_the_name()
    for bench.source, name in (("a2a", task["id"]), ("mcp", "M"), ("shop", "T")):
        assert (bench.ticket(name).message.attachments[0], bench.ticket(name).language) == (photo, "de")
        bench.cli("audit", "erase", name, "--reason", "asked")
    assert tables_with_the_name() == []
    schemas = api.get(bench.key("read"), "/openapi.json")["components"]["schemas"]
    assert schemas["Attachment"]["properties"]["size"]["description"] == "In bytes."


def test_a_second_requests_approval_is_answered_like_any_and_counted_under_its_name(bench, desk, api, remote):
    def ended(status):
        labels = {"request": "return_items", "status": status}
        return REGISTRY.get_sample_value("ticketplan_requests_total", labels) or 0

    before = ended("done")
    bench.staff("kim", "T", "lead")
    talk(bench, "T", KETTLE, "tomorrow", "Yes", BOOTS, "tomorrow", "Yes")
    talk(bench, "U", BOOTS, "Never mind, forget it", BOOTS, "tomorrow", "Yes")

    waiting = {one["ticket"]: one for one in bench.cli("approval", "list", "--json").json}
    assert {one["action"] for one in waiting.values()} == {"return_items.approved#2"}
    bench.cli("approval", "deny", "U", waiting["U"]["id"], "--as", "kim")
    bench.work()
    with Client(api.url, bench.key("approve", user="kim")) as client:
        assert [one["id"] for one in client.approvals()] == [waiting["T"]["id"]]
        client.approve("T", waiting["T"]["id"])
    bench.work()

    assert [one.body["order"] for one in remote.posts()] == ["AB-1001", "AB-1002"]
    assert (bench.ticket("U").standing, ended("done") - before) == ("handed_off", 2)
    assert "#2" not in generate_latest().decode()


def test_pausing_a_request_holds_its_write_even_where_that_needs_an_approval(bench, desk, remote):
    bench.controls.pause(["return_items"])
    talk(bench, "T", BOOTS, "tomorrow", "Yes")
    assert (bench.ticket("T").approvals, len(bench.ticket("T").holds)) == ({}, 1)

    bench.controls.resume(["return_items"])
    bench.work()
    bench.staff("kim", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.work()
    assert len(remote.posts()) == 1


def test_a_policy_is_shown_as_written_and_can_be_published_again_unchanged(bench, api):
    key = bench.key("policies")
    published = api.post(key, "/v1/policies", POLICY)

    shown = bench.cli("policy", "show").stdout
    assert "return_items.open" not in shown and "compiled" not in shown
    for again in (shown, api.get(key, "/v1/policies/current")["policy"]):
        assert api.post(key, "/v1/policies", again) == published | {"changed": False}
    assert KETTLE in shown and KETTLE not in bench.cli("policy", "show", "--no-examples").stdout


def test_erasing_a_ticket_takes_its_words_out_of_a_requests_examples(bench, remote):
    said = "I want to send the kettle back because my aunt in Leeds already owns the very same one"
    open_desk(bench, remote, POLICY.replace(f'["{KETTLE}"]', f'["{KETTLE}", "{said}"]'))
    talk(bench, "T", said)

    bench.cli("audit", "erase", "T", "--reason", "asked")

    shown = bench.cli("policy", "show").stdout
    assert "Leeds" not in shown and KETTLE in shown
    talk(bench, "U", KETTLE)
    assert bench.replies("U") == ["On which day shall we collect them?"]
    bench.assert_log_is_sound()
