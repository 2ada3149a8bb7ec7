"""The refunds starter, worked by the real roles against the example order service."""

import json
import subprocess

import pytest

from tests.promises.shops import dry_run, needs
from tests.support.bench import Bench
from tests.support.shop import created, message, now
from ticketplan.policy_files import STARTERS, load_to_run
from ticketplan.store import policies
from ticketplan.store.migrator import migrate

SMALL, LARGE = "AB-100001", "AB-100002"
REQUEST = {"order": SMALL, "amount": "24.90", "currency": "EUR"}


@pytest.fixture
def desk(bench, service, reader):
    return staffed(bench, service, reader)


def staffed(bench, service, reader):
    # A burst is the engine's business, and would only make these tests wait.
    policy = load_to_run(STARTERS / "refunds").model_copy(update={"burst": None})
    with bench.transaction() as transaction:
        policies.publish(transaction, policy, note="", by="test")
    bench.connect(shop={"kind": "http", "url": str(service.base_url)})
    bench.read_with(reader)
    return bench


def customer(number, verified=True):
    return {"role": "customer", "email": f"customer{number}@example.test", "verified": verified}


def ask(desk, ticket, order, author, **how):
    desk.work(*now(created(ticket, f"Please refund order {order}.", title="", author=author)), **how)


def agree(desk, ticket, author, **how):
    desk.work(*now(message(ticket, "Yes, please.", author=author)), **how)


def settle(desk, ticket, order, author, **how):
    ask(desk, ticket, order, author, **how)
    agree(desk, ticket, author, **how)


def answer_as_lead(desk, ticket, granted):
    desk.staff("lead-1", ticket, "lead").answer_approval(desk.approval(ticket), granted=granted)
    desk.work()


def refunded(service):
    return [(refund["order"], refund["amount"]) for refund in service.get("/refunds").json()["refunds"]]


@pytest.fixture
def posts(service, monkeypatch):
    """The service would refuse a second refund, so what it was asked counts."""
    asked, refund = [], service.server.shop.refund
    monkeypatch.setattr(service.server.shop, "refund", lambda body, key: asked.append(body) or refund(body, key))
    return asked


def test_a_small_order_is_refunded_after_a_yes_and_once_however_many_tickets_ask(desk, service, posts):
    for name in ("T-1", "T-2"):
        ask(desk, name, SMALL, customer(1))
    assert posts == [] and "€24.90" in desk.replies("T-1")[0]
    desk.work(*now(*(message(name, "Yes", author=customer(1)) for name in ("T-1", "T-2"))))
    ask(desk, "T-3", SMALL, customer(1))

    assert posts == [REQUEST]
    assert sum("We have refunded" in reply for name in ("T-1", "T-2") for reply in desk.replies(name)) == 1
    assert "already been refunded" in desk.replies("T-3")[0]
    desk.assert_log_is_sound()


def test_a_shop_that_still_shows_a_refunded_order_as_delivered_is_not_asked_again(desk, service, posts):
    settle(desk, "T-1", SMALL, customer(1))
    service.server.shop.orders[SMALL]["status"] = "delivered"
    settle(desk, "T-2", SMALL, customer(1))

    assert (posts, needs(desk, "T-2")) == ([REQUEST], ["hand_off"])


def test_a_missing_order_id_is_asked_for_and_a_large_refund_waits_for_a_lead(desk, service):
    desk.work(*now(created("T-1", "I want a refund for the armchair.", title="", author=customer(2))))
    desk.work(*now(message("T-1", f"It is {LARGE}", author=customer(2))))
    agree(desk, "T-1", customer(2))
    assert refunded(service) == []

    answer_as_lead(desk, "T-1", granted=True)
    assert refunded(service) == [(LARGE, "349.00")]
    assert [reply[:7] for reply in desk.replies("T-1")] == ["Which o", "We can ", "A colle", "We have"]


def test_nothing_is_paid_or_told_to_a_stranger_or_for_an_unknown_order(desk, posts):
    settle(desk, "stranger", SMALL, customer(2))
    settle(desk, "unknown", "ZZ-999999", customer(1))
    settle(desk, "lookalike", SMALL, customer(1) | {"email": "cu\u017ftomer1@example.test"})

    assert posts == []
    for name in ("stranger", "unknown", "lookalike"):
        assert (desk.ticket(name).standing, desk.replies(name)) == ("handed_off", desk.replies("unknown")[:1])


@pytest.mark.parametrize(("asks", "agrees"), [(False, False), (False, True), (True, False)])
def test_nothing_is_paid_without_a_lead_unless_both_the_request_and_the_yes_are_verified(desk, posts, asks, agrees):
    ask(desk, "T", SMALL, customer(1, verified=asks))
    for _ in range(2):
        agree(desk, "T", customer(1, verified=agrees))

    assert posts == []
    assert asks or "24.90" not in "".join(desk.replies("T"))
    assert asks or list(desk.ticket("T").approvals) == ["refund_with_approval"]


def test_a_denial_holds_on_a_new_ticket_where_only_a_lead_can_lift_it(desk, posts):
    settle(desk, "T", SMALL, customer(1, verified=False))
    answer_as_lead(desk, "T", granted=False)
    settle(desk, "again", SMALL, customer(1))
    assert (posts, needs(desk, "T"), needs(desk, "again")) == ([], ["hand_off"], ["hand_off"])

    settle(desk, "reviewed", SMALL, customer(1, verified=False))
    answer_as_lead(desk, "reviewed", granted=True)
    assert posts == [REQUEST]


def test_a_dry_run_pays_nothing_and_uses_nothing_up(desk, posts):
    settle(desk, "dry", SMALL, customer(1), run=dry_run(desk))
    assert (posts, desk.ticket("dry").agenda.simulated) == ([], ["refund_automatically"])

    settle(desk, "live", SMALL, customer(1))
    assert posts == [REQUEST]


def test_a_live_yes_pays_nothing_that_only_a_dry_run_asked_for(desk, posts):
    ask(desk, "T", SMALL, customer(1), run=dry_run(desk))
    agree(desk, "T", customer(1))

    assert posts == []


def test_a_restore_that_forgets_the_refund_does_not_repeat_it(
    postgres, new_database, redis, service, posts, reader, tmp_path
):
    def run(program, *arguments):
        subprocess.run([postgres.server.bin / program, *arguments], check=True, capture_output=True)

    migrate(url := new_database())
    with Bench(url, redis.url, str(service.base_url), str(service.base_url), tmp_path) as bench:
        ask(staffed(bench, service, reader), "T", SMALL, customer(1))
        run("pg_dump", "--format=custom", f"--file={tmp_path}/backup", url)
        agree(bench, "T", customer(1))
        bench.database.close()
        run("pg_restore", "--clean", "--single-transaction", f"--dbname={url}", tmp_path / "backup")
        # So that only the look for the refund can tell.
        service.server.shop.orders[SMALL]["status"] = "delivered"
        agree(bench, "T", customer(1))

        assert (posts, bench.ticket("T").standing) == ([REQUEST], "done")


def test_a_refund_whose_answer_is_lost_is_looked_for_and_paid_once(desk, service, monkeypatch):
    handler, lost = service.server.RequestHandlerClass, []
    answer = handler.answer

    def lose_the_first(self, status, content):
        if self.command == "POST" and not lost:
            lost.append(status)
        else:
            answer(self, status, content)

    monkeypatch.setattr(handler, "answer", lose_the_first)
    settle(desk, "T-1", SMALL, customer(1))

    assert (lost, refunded(service)) == ([201], [(SMALL, "24.90")])
    assert "We have refunded" in desk.replies("T-1")[-1]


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
