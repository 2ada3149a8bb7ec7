import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from structlog.testing import capture_logs

from tests.support.api import gateway
from tests.support.remote import Answer
from tests.support.shop import APPROVED_BY_A_LEAD, created
from tests.support.streams import following, so_far
from tests.support.waiting import wait_until
from ticketplan.domain.keys import key_of
from ticketplan.gateway.stream import reader, spans

DONE = {"component": "plan", "status": "finished", "outcome": "done"}


def told(events):
    return [{name: value for name, value in event.items() if name != "id"} for event in events]


def by_ticket(events):
    return sorted(told(events), key=lambda event: event["ticket"])


def note(transaction, subject, text):
    transaction.rows("feed.note", ticket=key_of("shop", subject), kind="writing", body=text, at=None)


def test_a_refund_is_told_step_by_step_to_its_own_tenant_alone(bench, neighbour, api):
    with following(api, bench.key("read")) as heard, following(api, neighbour.key("read")) as elsewhere:
        bench.work(created("T", "#refund AB-123456"))
        neighbour.work(created("N", "#delivery"))
        heard.until(**DONE), elsewhere.until(**DONE)

    steps = [(one["component"], one["status"], one["name"], one["progress"]) for one in heard if "component" in one]
    assert steps[:5] == [
        ("plan", "executing", None, "0 of 3 done"),
        ("action", "executing", "look_up_order", "0 of 3 done"),
        ("tool", "executing", "look_up_order", "0 of 3 done"),
        ("tool", "finished", "look_up_order", "0 of 3 done"),
        ("action", "finished", "look_up_order", "1 of 3 done"),
    ]
    assert steps[-1] == ("plan", "finished", None, "3 of 3 done")
    assert heard.until(type="CHAT", status="sent")["text"] == "We have refunded order AB-123456."
    assert ({one["ticket"] for one in heard}, {one["ticket"] for one in elsewhere}) == ({"T"}, {"N"})


def test_a_wait_and_a_failure_are_told(bench, api, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    remote.fault = lambda request: Answer(403) if "ZZ" in request.path else None
    bench.work(created("waits", "#refund AB-123456"), created("fails", "#refund ZZ-123456"))

    waits, fails = (so_far(api, bench.key("read"), path=f"/v1/tickets/{name}/stream") for name in ("waits", "fails"))
    assert "refund waits for an approval." in [one.get("message") for one in waits]
    assert [(one["ticket"], one["name"]) for one in waits + fails if one["type"] == "ERROR"] == [
        ("fails", "look_up_order")
    ]


def test_from_any_event_another_replica_goes_on_with_no_gap_and_no_repeat(bench, api, monkeypatch):
    monkeypatch.setattr(spans, "RECORDS_AT_ONCE", 7)
    key = bench.key("read")
    with following(api, key) as heard:
        bench.work(created("A", "#refund AB-123456"), created("B", "#angry"), created("C", "#delivery"))
        for ticket in "ABC":
            heard.until(ticket=ticket, **DONE)

    with gateway(bench) as other:
        assert by_ticket(so_far(other, key)) == by_ticket(heard)
        for events in (heard, so_far(other, key)):
            for number, event in enumerate(events, 1):
                assert by_ticket(so_far(other, key, event["id"])) == by_ticket(events[number:])


def test_a_transaction_that_commits_late_holds_up_nothing_and_is_not_missed(bench, api):
    bench.work(created("slow", "#delivery"))
    key = bench.key("read")
    with following(api, key) as heard:
        with bench.transaction() as transaction:
            note(transaction, "slow", "late")
            with ThreadPoolExecutor() as pool:
                pool.submit(bench.work, created("quick", "#delivery")).result()
            last = heard.until(ticket="quick", **DONE)
        heard.until(text="late")

    assert [one["text"] for one in so_far(api, key, last["id"])] == ["late"]


def test_a_reader_who_takes_nothing_is_dropped_and_the_others_go_on(bench, api, monkeypatch):
    monkeypatch.setattr(reader, "STALLED_AFTER", 1)
    bench.work(created("T", "#delivery"))
    key, place = bench.key("read"), urlsplit(api.url)
    with socket.socket() as stalled, following(api, key) as heard, capture_logs() as logs:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect((place.hostname, place.port))
        stalled.sendall(f"GET /v1/stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\r\n".encode())
        assert stalled.recv(12) == b"HTTP/1.1 200"
        with bench.transaction() as transaction:
            for _ in range(500):
                note(transaction, "T", "word " * 4000)
        bench.work(created("after", "#delivery"))

        wait_until(lambda: any(one["event"] == "slow_reader_dropped" for one in logs))
        heard.until(ticket="after", **DONE)
        assert not heard.has_ended and sum(one.get("status") == "writing" for one in heard) == 500


def test_a_stream_ends_when_its_key_is_revoked(bench, api, monkeypatch):
    monkeypatch.setattr(reader, "RECHECK_EVERY", 0.05)
    key = bench.key("read")
    with following(api, key) as heard:
        bench.cli("key", "revoke", api.get(key, "/v1/me")["key"])
        api.now += 60
        wait_until(lambda: heard.has_ended)


def test_a_wrong_id_and_one_stream_too_many_are_refused(bench):
    key = bench.key("read")
    with gateway(bench, gateway_max_streams=1) as api:
        assert "give the id" in api(key, "GET", "/v1/stream?after=nonsense", status=422).text
        assert "restore" in api(key, "GET", f"/v1/stream?after={2**40}", status=410).text
        with following(api, key, "0") as heard:
            bench.work(created("T", "#delivery"))
            heard.until(**DONE)
            assert api(key, "GET", "/v1/stream", status=503).headers["retry-after"]
