"""The refunds starter, worked by the real roles against the example order service."""

import importlib.util
import json
from pathlib import Path

import httpx2
import pytest

from tests.support.listening import serving
from tests.support.shop import created, message
from ticketplan.policy_files import STARTERS, load_to_run
from ticketplan.store import policies

SERVER = Path(__file__).parents[2] / "examples" / "order_service" / "server.py"
SMALL, LARGE = "AB-100001", "AB-100002"
REQUEST = {"order": SMALL, "amount": "24.90", "currency": "EUR"}


@pytest.fixture
def service():
    spec = importlib.util.spec_from_file_location("order_service", SERVER)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with (
        serving(module.OrderService("127.0.0.1", 0)) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}") as client,
    ):
        client.server = server
        yield client


@pytest.fixture
def desk(bench, service):
    # A burst is the engine's business, and would only make these tests wait.
    policy = load_to_run(STARTERS / "refunds").model_copy(update={"burst": None})
    with bench.transaction() as transaction:
        policies.publish(transaction, policy, note="", by="test")
    bench.connect(shop={"kind": "http", "url": str(service.base_url)})
    return bench


def customer(number, verified=True):
    return {"role": "customer", "email": f"customer{number}@example.test", "verified": verified}


def refunded(service):
    return [(refund["order"], refund["amount"]) for refund in service.get("/refunds").json()["refunds"]]


def test_a_small_order_is_refunded_once_however_many_tickets_ask(desk, service):
    desk.work(*(created(name, f"#refund {SMALL}", author=customer(1)) for name in ("T-1", "T-2")))
    desk.work(created("T-3", f"#refund {SMALL}", author=customer(1)))

    assert refunded(service) == [(SMALL, "24.90")]
    assert sum("We have refunded" in reply for name in ("T-1", "T-2") for reply in desk.replies(name)) == 1
    assert "already been refunded" in desk.replies("T-3")[0]
    desk.assert_log_is_sound()


def test_a_missing_order_id_is_asked_for_and_a_large_refund_waits_for_a_lead(desk, service):
    desk.work(created("T-1", "#refund the armchair", author=customer(2)))
    desk.work(message("T-1", f"It is {LARGE}", author=customer(2)))
    assert refunded(service) == []

    desk.staff("lead-1", "T-1", "lead").answer_approval(desk.approval("T-1"), granted=True)
    desk.work()
    assert refunded(service) == [(LARGE, "349.00")]
    assert [reply.split()[0] for reply in desk.replies("T-1")] == ["Which", "A", "We"]


def test_nothing_is_paid_to_a_stranger_or_an_unverified_sender_or_for_an_unknown_order(desk, service):
    desk.work(
        created("stranger", f"#refund {SMALL}", author=customer(2)),
        created("unverified", f"#refund {SMALL}", author=customer(1, verified=False)),
        created("unknown", "#refund ZZ-999999", author=customer(1)),
    )
    assert refunded(service) == []
    assert list(desk.ticket("unverified").approvals) == ["refund_with_approval"]
    for name in ("stranger", "unknown"):
        assert (desk.ticket(name).standing, desk.replies(name)) == ("handed_off", [])


def test_a_refund_whose_answer_is_lost_is_sent_again_and_paid_once(desk, service, monkeypatch):
    handler, lost = service.server.RequestHandlerClass, []
    answer = handler.answer

    def lose_the_first(self, status, content):
        if self.command == "POST" and not lost:
            lost.append(status)
        else:
            answer(self, status, content)

    monkeypatch.setattr(handler, "answer", lose_the_first)
    desk.work(created("T-1", f"#refund {SMALL}", author=customer(1)))

    assert (lost, refunded(service)) == ([201], [(SMALL, "24.90")])
    assert "We have refunded" in desk.replies("T-1")[0]


def test_the_service_repeats_its_answer_for_a_key_and_refuses_any_other_second_refund(service):
    def post(key, **changes):
        return service.post("/refunds", json=REQUEST | changes, headers={"Idempotency-Key": key})

    assert post("too-much", amount="999.00").status_code == 422
    first, again = post("one"), post("one")
    assert (first.status_code, again.status_code, again.json()) == (201, 201, first.json())
    assert (post("one", order=LARGE).status_code, post("two").status_code) == (422, 409)
    assert refunded(service) == [(SMALL, "24.90")]
    assert service.get(f"/orders/{SMALL}").json()["status"] == "refunded"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", json.dumps({"order": [SMALL]}).encode()])
def test_the_service_says_what_it_wants_in_place_of_a_broken_request(service, body):
    answer = service.post("/refunds", content=body)
    assert (answer.status_code, "JSON object" in answer.json()["error"]) == (400, True)
