import random
import re
import subprocess
import sys
from pathlib import Path

import psutil
import psycopg
import pytest

from tests.support.deployment import Gate
from tests.support.fake_llm import failure
from tests.support.shop import AGENT, REFUND, SHOP, created, message, read_tags, updated
from tests.support.taps import tapped
from tests.support.waiting import wait_until
from ticketplan.domain.jobs import Queue
from ticketplan.supervisor import Role


def test_each_action_travels_as_one_celery_message_of_its_own(deployment):
    tenant = deployment.tenant()
    actions, effects = map(deployment.broker.config.queue_name, (Queue.ACTIONS, Queue.EFFECTS))
    with tapped(deployment.broker_server, {actions, effects}) as messages:
        tenant.send(created("T", "#angry #refund AB-123456"))
        deployment.at_rest(tenant, 1)

    assert [(queue, body[0][0]["action"]) for queue, _, body in messages] == [
        (actions, "escalate"),
        (actions, "note_why"),
        (effects, "look_up_order"),
        (effects, "refund"),
        (actions, "confirm_refund"),
    ]
    assert {headers["task"] for _, headers, _ in messages} == {"ticketplan.actions", "ticketplan.effects"}
    assert tenant.ticket("T").agenda.done == ["escalate", "note_why", *REFUND]


def test_duplicated_and_reordered_events_end_in_the_same_state_with_nothing_doubled(deployment):
    tenant = deployment.tenant()
    events = []
    for number in range(20):
        name = f"T{number}"
        events += [
            created(name, f"#refund AB-{number:06}", priority="low"),
            updated(name, priority="high", tags=["first"]),
            message(name, "please hurry"),
            updated(name, tags=["last"], assignee="a-1", author=AGENT),
        ] * 2
    random.Random(1).shuffle(events)
    for event in events:
        tenant.send(event)
    wait_until(lambda: tenant.count("events") == 80)
    deployment.at_rest(tenant, 20)

    assert sorted(request.body["order"] for request in deployment.remote.posts()) == [f"AB-{n:06}" for n in range(20)]
    for number in range(20):
        ticket = tenant.ticket(f"T{number}")
        assert (ticket.fields()["priority"], ticket.fields()["tags"]) == ("high", ["last"])
        assert len(tenant.records(ticket.subject, "event")) == 4
        assert ticket.agenda.done.count("refund") == 1
    tenant.assert_log_is_sound()


def test_the_documented_snippet_publishes_an_event_that_is_worked(deployment):
    tenant, url = deployment.tenant(), deployment.broker_server.url
    page = (Path(__file__).parents[2] / "docs" / "events.md").read_text()
    library = "import redis" if url.startswith("redis") else "import pika"
    [snippet] = [code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if library in code]
    snippet = snippet.replace("ticketplan.events", deployment.broker.config.events_queue(tenant.name))
    snippet = re.sub(r'"(redis|amqp)://[^"]*"', repr(url.removesuffix("/")), snippet)
    subprocess.run([sys.executable, "-c", snippet], check=True)
    deployment.at_rest(tenant, 1)

    assert [record["kind"] for record in tenant.records("T-1")][:3] == ["event", "extraction", "decision"]


def test_broken_events_are_quarantined_with_their_reasons_and_their_neighbours_go_on(deployment):
    tenant = deployment.tenant()
    dirty = created("B", "#angry nul \0 lone \ud800", title="\0t", fields={"k\0\udc00": float("nan")})
    broken = [b"not json", b"\xff\xfe\x00", b"", b"[" * 100_000, created("X", "x", priority="soonish"), {"id": "1"}]
    tenant.send(created("A", "#angry"), *broken, dirty, created("Y", "y" * 1_100_000), created("C", "#angry"))
    deployment.at_rest(tenant, 3)

    assert [tenant.ticket(name).agenda.done for name in "ABC"] == [["escalate", "note_why"]] * 3
    assert tenant.ticket("B").body == "#angry nul  lone \ufffd"
    reasons = [item["reason"] for item in tenant.cli("parked", "list", "--json").json]
    assert len(reasons) == 7
    for expected in ("not JSON", "nested more than", "data.priority", "type: should be", "the limit is"):
        assert any(expected in reason for reason in reasons), expected
    assert (b"not json",) in tenant.sql("SELECT raw FROM quarantine")
    tenant.assert_log_is_sound()


def test_output_that_does_not_validate_sends_the_ticket_to_a_person(deployment):
    tenant = deployment.tenant()
    tenant.send(created("bad", "#rubbish #angry #refund AB-123456"), created("good", "#angry"))
    deployment.at_rest(tenant, 2)

    bad = tenant.ticket("bad")
    assert (bad.agenda.handed_off, bad.agenda.done, tenant.records("bad", "decision")) == ("unreadable", [], [])
    assert tenant.ticket("good").standing == "done"


def test_an_endpoint_that_is_down_delays_tickets_and_uses_no_attempt(deployment):
    tenant = deployment.tenant()
    deployment.llm.answer = lambda _: failure(503)
    tenant.send(created("T", "#angry"))
    assert wait_until(lambda: tenant.sql("SELECT attempts FROM work WHERE delay_reason IS NOT NULL")) == [(0,)]
    deployment.llm.answer = read_tags
    deployment.at_rest(tenant, 1)

    assert tenant.ticket("T").agenda.done == ["escalate", "note_why"]


def test_a_slow_model_is_not_asked_twice(deployment):
    tenant, gate = deployment.tenant(), Gate()
    deployment.llm.answer = lambda text: gate.hold() or read_tags(text)
    tenant.send(created("T", "#angry"))
    wait_until(gate.reached.is_set)
    [(began,)] = tenant.sql("SELECT now()")
    wait_until(lambda: tenant.sql("SELECT now() > %s + interval '6 s'", [began])[0][0], what="three sweeps' time")
    gate.open()
    deployment.at_rest(tenant, 1)

    assert len(deployment.llm.requests) == 1


def test_the_nlp_service_has_no_database_setting_and_no_database_driver(deployment):
    tenant = deployment.tenant()
    deployment.kill(Role.NLP)
    deployment.start(Role.NLP, cold=True)
    tenant.send(created("T", "#angry"))
    deployment.at_rest(tenant, 1)

    parent = psutil.Process(deployment.workers[Role.NLP].pid)
    for process in [parent, *parent.children()]:
        assert "TICKETPLAN_DATABASE_URL" not in process.environ()
        assert not [mapped.path for mapped in process.memory_maps() if "libpq" in mapped.path]


def test_a_second_tenant_sees_nothing_through_the_applications_own_role(deployment):
    first, second = deployment.tenant(), deployment.tenant(SHOP.replace("name: refunds", "name: other"))
    event = created("T", "#refund AB-123456", requester={"tier": "pro"}) | {"tenant": second.name}
    first.send(event, b"broken")
    deployment.at_rest(first, 1)

    tables = ["events", "quarantine", "customers", "tickets", "messages", "once_keys", "audit_records"]
    assert all(first.count(table) for table in tables)
    assert [second.count(table) for table in tables] == [0] * len(tables)
    assert second.sql("SELECT name FROM policies") == [("other",)]
    assert "no ticket 'T'" in second.cli("audit", "show", "T", status=2).stderr
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        second.sql("INSERT INTO once_keys VALUES (%s, gen_random_uuid(), gen_random_uuid())", [first.name])

    second.send(event)
    deployment.at_rest(second, 1)
    assert second.ticket("T").agenda.done == REFUND


def test_no_worker_logs_a_customers_text(deployment):
    tenant = deployment.tenant()
    tenant.send(created("T", "#rubbish SECRET"), b"SECRET", created("U", "SECRET", priority="SECRET"))
    deployment.at_rest(tenant, 1)

    assert "event_quarantined" in deployment.log(Role.INGEST)
    assert [role for role in Role if "SECRET" in deployment.log(role)] == []
