"""A fact that counts days, on a real database."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.support.shop import created, updated
from ticketplan.service.wakeups import fire_due, wake_some

UNDATED = """
version: 1
name: chase
timezone: Asia/Tokyo
facts:
  overdue: {from: record, expr: "requester.vip is defined"}
  chased: {from: agent}
goals:
  - {name: chase, when: {overdue: true}, want: {chased: true}}
actions:
  - {name: chase, gives: {chased: true}, do: {note: "Sent on {{ ticket.fields.sent_on | date }}."}}
"""
DATED = UNDATED.replace("requester.vip is defined", "ticket.fields.sent_on | days_ago > 5")
TOKYO = ZoneInfo("Asia/Tokyo")


def sent_two_days_ago(bench):
    sent = datetime.now(TOKYO).date() - timedelta(days=2)
    bench.work(created("T", "Hello", fields={"sent_on": sent.isoformat()}))
    return datetime.combine(sent + timedelta(days=6), time(), TOKYO).astimezone(UTC)


def test_a_fact_that_time_alone_changes_wakes_its_ticket_at_that_moment(bench):
    bench.publish_policy(DATED)
    due = sent_two_days_ago(bench)
    assert (bench.ticket("T").alarm, bench.ticket("T").facts["chased"]) == (due, False)

    bench.uow_factory.ahead = due - datetime.now(UTC) + timedelta(seconds=1)
    bench.sql("UPDATE alarms SET due_at = now()")
    fire_due(bench.uow_factory, bench.name)
    bench.work()

    assert (bench.ticket("T").alarm, bench.ticket("T").facts["chased"]) == (None, True)


def test_a_solved_ticket_is_not_woken_for_growing_old(bench):
    bench.publish_policy(DATED)
    sent_two_days_ago(bench)
    bench.work(updated("T", status="solved"))

    assert bench.ticket("T").alarm is None


def test_a_new_policy_that_counts_days_sets_the_alarms_of_open_tickets(bench):
    bench.publish_policy(UNDATED)
    due = sent_two_days_ago(bench)
    bench.publish_policy(DATED)
    wake_some(bench.uow_factory, bench.name)
    bench.work()

    assert bench.ticket("T").alarm == due
