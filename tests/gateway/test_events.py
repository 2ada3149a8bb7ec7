import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.api import gateway
from tests.support.bench import Bench
from tests.support.servers import free_ports
from tests.support.shop import created, event, message, now, raw, updated
from tests.support.waiting import wait_until
from ticketplan.store.migrator import migrate

EVENTS = "/v1/events"


def test_an_event_is_committed_when_it_is_answered_and_a_repeat_is_a_success_that_adds_nothing(bench, api):
    key, event = bench.cli("key", "create", "--json").json[0]["key"], created("T", "#delivery")
    assert api.post(key, EVENTS, event, status=202)["results"] == [
        {"outcome": "accepted", "id": event["id"], "ticket": "T"}
    ]
    assert bench.count("events") == 1
    assert api.post(key, EVENTS, event, status=202)["duplicates"] == 1
    bench.work()

    assert len(bench.replies("T")) == 1


def test_no_answer_comes_while_the_commit_is_held_up(bench, api):
    key = bench.key()
    api.post(key, EVENTS, created("T", "hello"))
    with ThreadPoolExecutor(1) as pool:
        with bench.transaction() as transaction:
            transaction.connection.execute("SELECT FROM tickets FOR UPDATE")
            sent = pool.submit(api.post, key, EVENTS, message("T", "more"))
            wait_until(lambda: transaction.connection.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
            assert not sent.done()
        assert sent.result()["accepted"] == 1


def test_one_message_that_is_posted_many_times_at_once_is_one_message(bench, api):
    key, event = bench.key(), created("T", "#delivery")
    with ThreadPoolExecutor(8) as pool:
        receipts = list(pool.map(lambda _: api.post(key, EVENTS, event), range(16)))
    bench.work()

    assert (sum(one["accepted"] for one in receipts), len(bench.replies("T"))) == (1, 1)


def test_a_broken_event_in_a_list_is_named_and_kept_and_its_neighbours_are_in(bench, api):
    key, broken = bench.key("all"), created("B", "hello") | {"type": "ticket.craeted"}
    problem = api.post(key, EVENTS, [created("A", "hello"), broken, created("C", "a\0b")], status=422)

    assert [one["outcome"] for one in problem["results"]] == ["accepted", "quarantined", "accepted"]
    assert "Event 2" in problem["detail"]
    [kept] = api.every(key, "/v1/quarantine")
    assert (json.loads(kept["start"]), bench.ticket("C").body) == (broken, "ab")
    api.post(key, f"/v1/quarantine/{kept['id']}/retry", status=409)
    api.post(key, f"/v1/quarantine/{kept['id']}/resolve")
    assert bench.count("quarantine") == 0


def test_a_nul_and_half_a_character_are_cleaned(bench, api):
    bad = "a\u0000b\ud800c"
    api.post(bench.key(), EVENTS, raw([created("T", f"#delivery {bad}", title=bad, fields={bad: bad})]))
    bench.work()

    assert len(bench.replies("T")) == 1
    bench.assert_log_is_sound()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b"", 400, "not JSON"),
        (b'{"id": ', 400, "line 1, column 8"),
        (b"\xff{}", 400, "not UTF-8"),
        (b"[" * 100_000, 400, "nested"),
        (b"[" + b"{}," * 1000 + b"{}]", 413, "1,000 events"),
        (b" " * (5 * 1024 * 1024 + 1), 413, "5,242,880 bytes"),
        (b"{}", 422, "quarantine"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_body_that_cannot_be_used_is_refused_with_its_reason(bench, api, body, status, words):
    assert words in api.post(bench.key(), EVENTS, body, status=status)["detail"]
    assert bench.count("events") == 0


def test_a_body_that_states_no_length_is_cut_off_at_the_limit(bench):
    with gateway(bench, gateway_max_body=2048) as api:
        headers = {"Authorization": f"Bearer {bench.key()}"}
        assert api.client.post(EVENTS, content=iter([b" " * 1024] * 3), headers=headers).status_code == 413


def test_a_credential_that_sends_too_fast_is_told_to_wait_and_another_is_not(bench):
    with gateway(bench, gateway_rate=2) as api:
        key = bench.key()
        for _ in range(2):
            api.post(key, EVENTS, [])
        assert api(key, "POST", EVENTS, [], status=429).headers["retry-after"] == "1"
        api.post(bench.key(), EVENTS, [])
        api.now += 1
        api.post(key, EVENTS, [])


def test_without_a_broker_events_are_still_taken_and_worked_later(bench):
    with gateway(bench, broker_url=f"redis://127.0.0.1:{free_ports(1)[0]}/0") as api:
        api.post(bench.key(), EVENTS, created("T", "#delivery"), status=202)
        assert api.get(None, "/readyz") == {"status": "ready"}

    assert bench.count("work") == 1


def test_without_its_database_the_gateway_is_alive_not_ready_and_accepts_nothing(new_database, redis, tmp_path):
    migrate(url := new_database())
    server, _, name = url.rpartition("/")
    with Bench(url, redis.url, "http://127.0.0.1:9/v1", "http://127.0.0.1:9", tmp_path) as bench, gateway(bench) as api:
        key = bench.key()
        api.post(key, EVENTS, [])
        with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            admin.execute("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [name])
            assert api(key, "POST", EVENTS, created("T", "hello"), status=503).headers["retry-after"]
            api(None, "GET", "/readyz", status=503)
            api.get(None, "/healthz")
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

        assert api.post(key, EVENTS, created("T", "hello"))["accepted"] == 1


def test_the_first_event_of_a_new_helpdesk_is_already_in_shadow(bench):
    entry = {"kind": "native", "tenant": bench.name}
    bench.settings.connections.write_text(json.dumps({"helpdesks": {"shop": entry}}))
    with gateway(bench) as api:
        api.post(bench.key(), EVENTS, now(created("T", "#delivery")))
    bench.work()

    assert bench.outcomes("T") == [("send_tracking", "simulated")]


def many(number=250):
    return [created(f"T{one}", "hello") for one in range(number)]


def test_a_long_list_is_committed_at_once_and_folded_by_ingest_each_event_once(bench, api):
    key, events = bench.key(), many()
    receipt = api.post(key, EVENTS, [*events, events[0]], status=202)
    assert (receipt["accepted"], receipt["duplicates"], bench.count("events")) == (250, 1, 250)
    assert api.post(key, EVENTS, events)["duplicates"] == 250
    bench.ingest(events[1])

    assert (bench.count("tickets"), bench.count("audit_records"), bench.count("work")) == (250, 250, 250)


def test_what_a_long_list_says_without_times_keeps_its_order_and_does_not_outrank_a_later_event(bench, api):
    key = bench.key()
    api.post(
        key, EVENTS, now(*many(100), updated("T0", priority="high"), *(updated("T1", team=name) for name in "cab"))
    )
    api.post(key, EVENTS, now(updated("T0", priority="low")))
    bench.ingest()

    assert (bench.ticket("T0").fields()["priority"], bench.ticket("T1").fields()["team"]) == ("low", "b")


def test_an_event_of_a_long_list_that_cannot_be_folded_is_quarantined_alone(bench, api):
    key = bench.key("all")
    api.post(key, EVENTS, [event("merged", "T0", {"into": "T0"}), *many(100)])
    bench.ingest()

    [kept] = api.every(key, "/v1/quarantine")
    assert (bench.count("tickets"), bench.count("events")) == (100, 100)
    api.post(key, f"/v1/quarantine/{kept['id']}/retry", status=409)
