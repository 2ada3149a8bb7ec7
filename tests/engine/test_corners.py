"""Where corrections, approvals, dry runs and calls in doubt meet."""

import pytest

from tests.support.remote import DROP
from tests.support.shop import APPROVED_BY_A_LEAD, CUSTOMER, EMAIL, SHOP, changed, created, message, now
from tests.support.stock import NOTED, WAITING_FOR_STAFF
from ticketplan.domain.errors import CheckError
from ticketplan.store import runs
from ticketplan.store.runs import RunTerms

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"
UNSAFE = changed(", idempotent: true", "")


def dry_run(bench):
    with bench.transaction() as transaction:
        return runs.start(transaction, RunTerms(live=False))


def test_a_look_up_does_not_undo_a_persons_word_that_the_order_is_not_theirs(bench, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK))
    bench.staff("agent", "T").correct({"order_is_theirs": "false"})
    bench.work()

    assert (bench.ticket("T").facts["order_is_theirs"], bench.ticket("T").approvals) == (False, {})


def test_of_two_events_with_one_id_in_a_batch_the_first_counts(bench):
    first = created("T", "first")
    bench.ingest(first, first | {"data": first["data"] | {"body": "second"}})

    assert bench.ticket("T").body == "first"


def test_a_message_during_a_call_is_answered_although_the_call_gives_what_it_resets(bench, remote):
    call = "do: {http: {connection: shop, post: /refunds, json: {order: tracked}}}"
    bench.publish_policy(changed('do: {reply: {text: "It is on its way."}}', call))
    remote.fault = lambda _: len(remote.posts()) == 1 and bench.ingest(message("T", "#delivery and the other one?"))
    bench.work(created("T", "#delivery"))

    assert len(remote.posts()) == 2


def test_going_live_reaches_a_dry_ticket_that_waits_for_an_approval(bench, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(asked := created("T", ASK), run=dry_run(bench))
    bench.work(asked)
    bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.work()

    assert remote.refunds == [ORDER]


def test_a_correction_made_in_a_dry_run_does_not_reach_the_live_ticket(bench, remote):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(asked := created("T", ASK), run=dry_run(bench))
    bench.staff("lead", "T", "lead").correct({"refunded": "true"})
    bench.work(asked)

    assert (bench.replies("T"), bench.ticket("T").asking) == ([WAITING_FOR_STAFF], True)


def test_erasure_keeps_a_write_in_doubt_parked(bench, remote):
    bench.publish_policy(UNSAFE)
    remote.fault = lambda request: request.method == "POST" and DROP
    bench.work(created("T", ASK))
    bench.cli("audit", "erase", "T")
    bench.work(message("T", ASK))

    assert (len(remote.posts()), bench.ticket("T").standing) == (1, "parked")


def test_a_parked_ticket_stays_parked_whatever_arrives_and_whoever_steps_in(bench, remote):
    bench.publish_policy(UNSAFE)
    remote.fault = lambda request: request.method == "POST" and DROP
    bench.work(created("T", ASK))
    bench.staff("agent", "T").cancel()
    bench.staff("agent", "T").hand_back()
    bench.work(message("T", "#angry hello?"))

    assert (len(remote.posts()), bench.ticket("T").standing) == (1, "parked")


def test_a_requester_who_is_known_only_through_the_customer_record_cannot_approve(bench):
    bench.publish_policy(changed("message.author.email", f"'{EMAIL}'", APPROVED_BY_A_LEAD))
    bench.work(created("earlier", "#delivery"))
    bench.work(created("T", ASK, author={key: CUSTOMER[key] for key in ("role", "id", "verified")}))

    with pytest.raises(CheckError, match="their own request"):
        bench.staff("lead", "T", "lead", email=EMAIL).answer_approval(bench.approval("T"), granted=True)


def test_one_message_from_the_future_does_not_deafen_the_ticket(bench):
    bench.work(created("T", "#delivery") | {"time": "2099-01-01T00:00:00Z"})
    bench.work(*now(message("T", "#delivery any news?")))

    assert bench.replies("T") == ["It is on its way.", NOTED]


def test_a_write_that_could_not_be_remembered_is_not_made(bench, remote):
    policy = changed("refunded: {from: agent, per: order_id}", "refunded: {from: agent, per: voucher}", SHOP)
    bench.publish_policy(changed("details:\n", "details:\n  voucher: {pattern: 'V\\d+'}\n", policy))
    bench.work(created("T", ASK))

    assert (remote.posts(), ("refund", "blocked") in bench.outcomes("T")) == ([], True)
