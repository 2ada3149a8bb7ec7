import json
from datetime import timedelta

import pytest

from tests.support.shop import AGENT, SHOP, changed, created, customer, event, message, now, raw, updated
from tests.support.stock import HANDED_OFF, NOTED
from ticketplan.domain.jobs import Queue

LATE = """
version: 1
name: late
facts:
  late: {from: record, expr: sla.first_response == 'breached'}
  told: {from: agent}
goals: [{name: tell, when: {late: true}, want: {told: true}}]
actions: [{name: tell, gives: {told: true}, do: {notify: {connection: mail, to: [lead@example.test], text: Late.}}}]
slas: [{name: quick, first_response: 1h}]
"""
STRANGER = customer("stranger@example.test")


def test_a_breach_that_is_on_the_broker_when_its_ticket_is_merged_tells_nobody(bench, channels):
    bench.publish_policy(LATE)
    bench.ingest(created("A", "hello"), created("late", "hello"), *now(created("B", "hello")))
    bench.run_until(lambda: bench.broker.depth(Queue.EFFECTS) == 2)
    bench.work(event("merged", "A", {"into": "B"}))

    assert (len(channels[0].mails), bench.outcomes("A"), bench.outcomes("late")) == (1, [], [("tell", "done")])


@pytest.mark.parametrize(
    ("outgoing", "replies"),
    [({"author": AGENT}, 0), ({"author": {"role": "system"}}, 0), ({"author": {"role": "system"}, "key": "ours"}, 1)],
    ids=["a colleague", "no sender", "our own echo"],
)
def test_an_outgoing_message_that_is_not_ours_stops_the_reply_that_waits_on_the_queue(bench, outgoing, replies):
    bench.ingest(created("T", "#delivery"))
    bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS))
    bench.work(message("T", "I am on it.", **outgoing))

    assert len(bench.replies("T")) == replies


def test_someone_who_writes_on_anothers_ticket_gets_nothing_of_it_and_a_person_looks(bench, remote, tag_reader):
    bench.work(created("T", "#delivery of AB-123456"))
    bench.work(message("T", "#refund it to me", author=STRANGER))

    assert (remote.posts(), len(bench.replies("T")), bench.ticket("T").agenda.handed_off) == ([], 1, "stranger")
    assert "AB-123456" not in json.dumps(tag_reader.requests[-1].body)


def test_a_stranger_cannot_put_themselves_on_the_list_of_those_who_may_write(bench):
    bench.work(created("T", "#delivery"))
    bench.work(created("T", "#delivery now", author=STRANGER, cc=[STRANGER["email"]]))

    assert (len(bench.replies("T")), bench.ticket("T").agenda.handed_off) == (1, "stranger")


@pytest.mark.parametrize(("policy", "cc"), [(SHOP, [STRANGER["email"]]), (SHOP + "strangers: allow", [])])
def test_someone_in_copy_is_no_stranger_and_a_policy_can_let_everyone_in(bench, policy, cc):
    bench.publish_policy(policy)
    bench.work(created("T", "#delivery", cc=cc))
    bench.work(message("T", "#delivery please", author=STRANGER))

    assert bench.replies("T") == ["It is on its way.", NOTED]


def test_nothing_that_is_meant_for_staff_is_public_or_mailed_to_the_customer(bench, channels):
    bench.publish_policy(SHOP + "notify: [mail]")
    bench.work(created("T", "#angry #refund", assignee="customer@example.test"))

    assert bench.sql("SELECT count(*) FROM messages WHERE role = 'ticketplan' AND NOT public") == [(2,)]
    assert bench.replies("T") == [HANDED_OFF]
    assert [recipients for recipients, _ in channels[0].mails] == [["desk@example.test"]]


def test_a_nul_byte_and_half_a_character_are_cleaned_and_hold_up_nothing(bench):
    bad = "a\u0000b\ud800c"
    middle = created("B", f"#delivery {bad}", title=bad, fields={bad: bad})
    bench.work(created("A", "#delivery"), raw(middle), created("C", "#delivery"))

    assert [bench.replies(name) for name in "ABC"] == [["It is on its way."]] * 3
    assert set("\u0000\ud800").isdisjoint(bench.ticket("B").body + "".join(bench.ticket("B").fields()))
    bench.assert_log_is_sound()


def test_an_out_of_office_answer_reopens_nothing_and_a_person_who_speaks_of_one_is_heard(bench):
    bench.publish_policy(changed("hand_off:", "slas: [{name: all, next_response: 1h}]\nhand_off:"))
    bench.work(*now(created("T", "#delivery"), message("T", "Solved.", author=AGENT), updated("T", status="solved")))
    bench.work(*now(message("T", "I am out of the office.", automatic=True)))
    bench.uow_factory.ahead = timedelta(minutes=1)
    assert (bench.ticket("T").fields()["status"], bench.count("alarms"), bench.count("messages")) == ("solved", 0, 3)

    bench.work(*now(message("T", "Your automatic reply was wrong")))
    assert (bench.ticket("T").fields()["status"], bench.count("alarms")) == ("open", 1)
