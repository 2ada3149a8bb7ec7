import itertools
import threading

import pytest

from tests.support.remote import DROP, Answer
from tests.support.shop import REFUND, changed, created, message
from tests.support.stock import TOLD
from ticketplan.domain.jobs import Queue
from ticketplan.store import runs
from ticketplan.store.runs import RunTerms

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"
UNSAFE = changed(", idempotent: true", "")
CHECKED = changed(", idempotent: true", ', check: {get: "/refunds/{{ details.order_id }}"}')


def first_posts(*faults):
    """Spoils the first POSTs, each with the next fault."""
    remaining = list(faults)
    return lambda request: remaining.pop(0)(request) if request.method == "POST" and remaining else None


def applied_then_dropped(remote):
    return lambda request: remote.serve(request) and DROP


def start_run(bench, **terms):
    with bench.transaction() as transaction:
        return runs.start(transaction, RunTerms(**terms))


def test_a_refund_is_looked_up_made_and_confirmed(bench, remote):
    bench.work(created("T", ASK))

    assert bench.ticket("T").agenda.done == REFUND
    assert remote.refunds == [ORDER]
    assert bench.replies("T") == [f"We have refunded order {ORDER}."]
    refund = bench.records("T", "action")[1]["data"]
    assert (refund["before"]["refunded"], refund["after"]["refunded"]) == (False, True)
    bench.assert_log_is_sound()


def test_the_intent_is_committed_and_no_lock_is_held_while_the_call_is_out(bench, remote):
    seen = []

    def look(request):
        seen.append(bench.records("T")[-1]["kind"])
        seen.append(len(bench.sql("SELECT id FROM tickets FOR UPDATE NOWAIT")))

    remote.fault = first_posts(look)
    bench.work(created("T", ASK))

    assert seen == ["intent", 1]


def test_only_the_kept_parts_of_an_answer_are_stored(bench):
    bench.work(created("T", ASK))

    assert bench.ticket("T").agenda.results["look_up_order"].data.keys() == {"email", "total"}
    assert not any("4111-1111" in line for line in bench.export())


def test_a_hope_that_turns_out_false_bars_the_call_and_hands_off(bench, remote):
    remote.owners[ORDER] = "someone.else@example.test"
    bench.work(created("T", ASK))

    ticket = bench.ticket("T")
    assert (ticket.agenda.done, ticket.standing, remote.refunds) == (["look_up_order"], "handed_off", [])
    assert bench.records("T", "decision")[-1]["data"]["barred"] == {"look_up_order": "gives_false"}


def test_a_forged_sender_gets_no_refund(bench, remote):
    bench.work(created("T", ASK, author={"role": "customer", "email": "customer@example.test"}))

    assert (bench.ticket("T").standing, remote.refunds) == ("handed_off", [])


def test_a_second_order_never_reuses_the_first_orders_checks(bench, remote):
    remote.owners["CD-654321"] = "someone.else@example.test"
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: bench.ticket("T").agenda.done == ["look_up_order"])

    bench.work(message("T", "sorry, I meant CD-654321"))

    assert [request.path for request in remote.requests] == [f"/orders/{ORDER}", "/orders/CD-654321"]
    assert (bench.ticket("T").standing, remote.refunds) == ("handed_off", [])


@pytest.mark.parametrize("text", ["any news?", f"#refund any news on {ORDER}?"])
def test_asking_for_news_after_a_refund_never_refunds_again(bench, remote, text):
    bench.publish_policy(changed('    once: "refund {{ details.order_id }}"\n', ""))
    bench.work(created("T", ASK))
    bench.work(message("T", text))

    assert len(remote.posts()) == 1


def test_a_once_key_holds_across_tickets_that_are_planned_together(bench, remote):
    bench.work(created("A", ASK), created("B", ASK))

    assert len(remote.posts()) == 1
    assert sorted(bench.ticket(name).standing for name in "AB") == ["done", "handed_off"]


def test_a_refused_call_gives_its_once_key_back_and_the_planner_takes_another_way(bench, remote):
    voucher = "  - {name: voucher, needs: {order_is_theirs: true}, gives: {refunded: true}, cost: 9}\n"
    bench.publish_policy(changed("rules:\n", voucher + "rules:\n"))
    remote.fault = first_posts(lambda _: Answer(422, "too late"))
    bench.work(created("A", ASK))
    bench.work(created("B", ASK))

    assert bench.outcomes("A")[1:3] == [("refund", "refused"), ("voucher", "done")]
    assert bench.ticket("B").agenda.done == REFUND


def test_a_call_that_did_not_go_through_is_tried_again_with_one_key_after_its_backoff(bench, remote):
    remote.fault = first_posts(lambda _: Answer(429), lambda _: Answer(429))
    bench.work(created("T", ASK))

    assert [outcome for name, outcome in bench.outcomes("T") if name == "refund"] == ["retry", "retry", "done"]
    assert len({request.headers["Idempotency-Key"] for request in remote.posts()}) == 1


def test_retry_after_sets_the_pause_and_a_new_event_does_not_shorten_it(bench, remote):
    remote.fault = first_posts(lambda _: Answer(429, None, {"Retry-After": "3600"}))
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: ("refund", "retry") in bench.outcomes("T"))
    bench.ingest(message("T", "hello?"))
    bench.run_until(lambda: len(bench.records("T", "decision")) == 2)

    assert bench.sql("SELECT queue, due_at > now() + '59 min', alive_at FROM work") == [("effects", True, None)]


def test_a_call_that_keeps_failing_is_given_up_after_its_attempts(bench, remote):
    remote.fault = lambda _: Answer(500)
    bench.work(created("T", ASK))

    assert (len(remote.requests), bench.ticket("T").standing) == (3, "handed_off")
    assert bench.outcomes("T")[-3:] == [("look_up_order", "failed"), TOLD, ("hand_off", "done")]


def test_an_idempotent_write_with_no_answer_is_sent_again_under_the_same_key(bench, remote):
    remote.fault = first_posts(applied_then_dropped(remote))
    bench.work(created("T", ASK))

    assert (len(remote.posts()), remote.refunds, bench.ticket("T").agenda.done) == (2, [ORDER], REFUND)


@pytest.mark.parametrize("answer", [DROP, Answer(502), Answer(303)])
def test_any_other_write_with_an_unknown_outcome_parks_the_ticket_and_tries_nothing_else(bench, remote, answer):
    voucher = "  - {name: voucher, gives: {refunded: true}, cost: 9}\n"
    bench.publish_policy(changed("rules:\n", voucher + "rules:\n", UNSAFE))
    remote.fault = first_posts(lambda _: answer)
    bench.work(created("T", ASK))
    bench.work(message("T", "#angry any news?"))

    ticket = bench.ticket("T")
    assert (len(remote.posts()), ticket.standing, ticket.agenda.done) == (1, "parked", ["look_up_order"])
    assert bench.count("once_keys") == 2  # Its `once` key, and that of its `per` fact.


def test_a_check_that_finds_the_write_counts_it_as_done_without_sending_again(bench, remote):
    bench.publish_policy(CHECKED)
    remote.fault = first_posts(applied_then_dropped(remote))
    bench.work(created("T", ASK))

    assert (len(remote.posts()), bench.ticket("T").agenda.done) == (1, REFUND)


def test_a_check_that_does_not_find_the_write_parks_the_ticket(bench, remote):
    bench.publish_policy(CHECKED)
    remote.fault = first_posts(lambda _: DROP)
    bench.work(created("T", ASK))

    assert (len(remote.posts()), bench.ticket("T").standing) == (1, "parked")


def test_a_refusal_does_not_clear_an_earlier_unknown(bench, remote):
    remote.fault = first_posts(applied_then_dropped(remote), lambda _: Answer(409))
    bench.work(created("T", ASK))

    assert (bench.ticket("T").standing, bench.count("once_keys")) == ("parked", 2)


def test_the_time_limit_covers_the_whole_call_even_when_the_server_drips(bench, remote):
    bench.publish_policy(changed("timeout: 2s", "timeout: 500ms", UNSAFE))
    over = threading.Event()
    drip = itertools.takewhile(lambda _: not over.wait(0.05), itertools.repeat(b" "))
    remote.fault = first_posts(lambda _: Answer(200, drip))
    bench.work(created("T", ASK))
    over.set()

    assert bench.records("T", "action")[-1]["attached"]["content"] == {"error": "no answer within 0.5 s"}


def test_a_message_during_a_call_waits_and_the_refund_is_remembered_for_the_order_it_was_for(bench, remote):
    remote.fault = first_posts(lambda _: bench.ingest(message("T", "#refund also CD-654321")))
    bench.work(created("T", ASK))
    bench.work(message("T", f"#refund and what of {ORDER}?"))

    assert [request.body["order"] for request in remote.posts()] == [ORDER, "CD-654321"]


def test_a_call_is_settled_under_the_policy_that_began_it(bench, remote):
    remote.fault = first_posts(lambda request: bench.publish_policy("version: 1\nname: empty") or DROP)
    bench.work(created("T", ASK))

    assert (bench.ticket("T").agenda.done, remote.refunds) == (["look_up_order", "refund"], [ORDER])


def test_a_dry_run_reads_but_only_simulates_writes_and_takes_no_once_key(bench, remote):
    bench.work(created("T", ASK), run=start_run(bench, live=False))

    assert bench.outcomes("T") == [("look_up_order", "done"), ("refund", "simulated"), ("confirm_refund", "done")]
    assert (len(remote.requests), remote.posts(), bench.count("once_keys")) == (1, [], 0)


def test_a_simulated_write_never_counts_as_done_once_the_ticket_is_live(bench, remote):
    bench.work(asked := created("T", ASK), run=start_run(bench, live=False))
    bench.work(asked)

    ticket = bench.ticket("T")
    assert (remote.refunds, ticket.agenda.done, ticket.agenda.simulated) == ([ORDER], REFUND, [])


def test_a_run_that_the_database_does_not_know_is_dry(bench, remote):
    bench.work(created("T", ASK), run="made up")

    assert (remote.posts(), bench.ticket("T").agenda.simulated) == ([], ["refund"])


def test_a_missing_connection_delays_the_work_and_uses_no_attempt(bench, remote):
    bench.connect(shop={"kind": "http", "url": remote.url, "tenants": ["another"]})
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: bench.broker.depth(Queue.EFFECTS))
    bench.turn(Queue.EFFECTS)

    [(attempts, reason)] = bench.sql("SELECT attempts, delay_reason FROM work")
    assert (attempts, remote.requests, bench.records("T", "intent")) == (0, [], [])
    assert "no http connection named 'shop'" in reason


def test_a_closed_ticket_gets_no_write_and_no_reply(bench, remote):
    bench.work(created("T", ASK, status="closed"))

    assert (remote.posts(), bench.replies("T"), bench.ticket("T").standing) == ([], [], "done")
