"""A text that waits for the turn's one reply, when something comes between its step and that reply."""

import pytest

from tests.support.remote import DROP, Answer
from tests.support.shop import changed, created, event, updated
from tests.support.stock import HANDED_OFF
from ticketplan.domain.needs import needs_of

ASK = "#refund AB-123456"
REFUNDED = "We have refunded order AB-123456."
# A call follows the reply, so its text is gathered.
LOG = "  - {name: log, needs: {refund_confirmed: true}, gives: {logged: true}, do: {http: {connection: shop, get: /}}}"
LOGGED_AFTERWARDS = changed("rules:", f"{LOG}\nrules:", changed("  noted:", "  logged: {from: agent}\n  noted:"))
LOGGED_AFTERWARDS = changed("want: {refund_confirmed: true}", "want: {logged: true}", LOGGED_AFTERWARDS)


@pytest.fixture
def gathered(bench, remote):
    remote.fault = lambda request: request.path == "/" and Answer(200, {})
    bench.publish_policy(LOGGED_AFTERWARDS)
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: ("confirm_refund", "done") in bench.outcomes("T"))
    assert bench.replies("T") == []


def test_it_goes_out_once_when_the_ticket_comes_to_rest(bench, gathered):
    bench.work()
    bench.staff("agent", "T").take_over()
    bench.staff("agent", "T").hand_back()
    bench.work()

    assert (bench.replies("T"), bench.ticket("T").fields()["status"]) == ([REFUNDED], "solved")


@pytest.mark.parametrize("stop", ["take_over", "cancel"])
def test_it_stays_unsent_while_people_have_the_ticket_and_goes_out_after_the_hand_back(bench, remote, gathered, stop):
    getattr(agent := bench.staff("agent", "T"), stop)()
    bench.work()
    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([], ["unanswered"])

    agent.hand_back()
    bench.work()

    assert (bench.replies("T"), remote.refunds) == ([REFUNDED], ["AB-123456"])
    bench.assert_log_is_sound()


def test_the_target_of_a_merge_tells_what_the_merged_ticket_had_not_yet_told(bench, remote, gathered):
    bench.work(event("merged", "T", {"into": "U"}), created("U", ASK))

    assert (bench.replies("T"), bench.replies("U"), remote.refunds) == ([], [REFUNDED], ["AB-123456"])


def test_a_step_that_may_speak_on_a_solved_ticket_sends_its_text_itself(bench, remote):
    remote.fault = lambda request: request.path == "/" and Answer(200, {})
    policy = changed(
        "    gives: {refund_confirmed: true}\n",
        "    gives: {refund_confirmed: true}\n    when_solved: true\n",
        LOGGED_AFTERWARDS,
    )
    bench.publish_policy(policy.replace("other, sticky: true", "other"))
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: ("refund", "done") in bench.outcomes("T"))
    bench.work(updated("T", status="solved", author={"role": "agent", "id": "a-1"}))

    assert bench.replies("T") == [REFUNDED]


def test_it_outlasts_a_call_that_backs_off_and_goes_out_with_the_notice_of_the_hand_off(bench, remote, gathered):
    remote.fault = lambda _: Answer(404 if len(remote.requests) > 3 else 503)
    bench.work()

    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([f"{REFUNDED}\n\n{HANDED_OFF}"], ["hand_off"])
    assert ("log", "retry") in bench.outcomes("T")


def test_it_goes_out_once_a_person_has_settled_the_write_that_parked_the_ticket(bench, remote):
    remote.fault = lambda request: request.path == "/" and DROP
    bench.publish_policy(changed("get: /}", "post: /}", LOGGED_AFTERWARDS))
    bench.work(created("T", ASK))
    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([], ["parked"])

    bench.staff("lead", "T", "lead").resolve_parked(done=True)
    bench.work()

    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([REFUNDED], [])


def test_it_becomes_a_draft_if_draft_mode_has_begun(bench, gathered):
    bench.controls.set_mode("draft")
    bench.work()
    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([], ["draft"])

    bench.staff("agent", "T", "agent").send_draft()
    bench.work()

    assert (bench.replies("T"), bench.ticket("T").fields()["status"]) == ([REFUNDED], "solved")


def test_it_is_not_sent_in_shadow_and_the_customer_stays_listed(bench, gathered):
    bench.controls.set_mode("shadow")
    bench.work()

    assert (bench.replies("T"), needs_of(bench.ticket("T"))) == ([], ["unanswered"])
    bench.assert_log_is_sound()
