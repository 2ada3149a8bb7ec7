import json

from tests.support import shop
from tests.support.servers import free_ports


def test_status_says_what_waits_in_each_place_for_how_long_and_why(bench):
    bench.publish_policy(shop.APPROVED_BY_A_LEAD)
    bench.work(shop.created("asks", "#refund AB-000001"), b"no event")
    bench.connect()
    bench.ingest(shop.created("put off", "#refund AB-000002"))
    bench.run_until(lambda: bench.sql("SELECT id FROM work WHERE delay_reason IS NOT NULL"))
    bench.ingest(shop.created("unread", "Hello"))
    bench.sql("UPDATE work SET due_at = now() - interval '2 hours' WHERE queue = 'nlp'")
    bench.send(shop.created("sent", "Hello"))
    bench.connect_helpdesk("quiet", silent_after="1ms")

    [state], said = bench.cli("status", "--json").json, " ".join(bench.cli("status").stdout.split())

    waiting = {name: pile["waiting"] for name, pile in state["backlog"].items() if pile["waiting"]}
    assert waiting == dict.fromkeys(["events", "nlp", "effects", "approvals", "quarantined", "unanswered"], 1)
    assert 7200 <= state["backlog"]["nlp"]["seconds"] < 7300
    assert "Texts to read 1 2h" in said
    assert "has no http connection named 'shop'" in said
    assert "The helpdesk quiet has sent nothing yet" in said


def test_status_works_without_the_broker_and_the_connections_and_says_what_it_could_not_see(bench):
    bench.ingest(shop.created("unread", "Hello"))
    bench.settings.connections.write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": "${UNSET}"}}}))

    [state] = bench.cli("status", "--json", env={"TICKETPLAN_BROKER_URL": f"redis://127.0.0.1:{free_ports(1)[0]}"}).json

    assert state["backlog"]["nlp"]["waiting"] == 1
    assert "UNSET" in state["unknown"]["helpdesks"]
    assert "Cannot reach the broker" in state["unknown"]["events in the broker"]


def test_status_counts_the_customers_who_wait_for_a_person(bench):
    bench.work(shop.created("T", "It rains"))

    assert bench.cli("status", "--json").json[0]["backlog"]["unanswered"]["waiting"] == 1
    assert "Customers who wait for a person 1" in " ".join(bench.cli("status").stdout.split())
