"""A policy that asks the agent of `a2a_peer`."""

from datetime import timedelta

from tests.support import shop

POLICY = """
version: 1
name: reviews
facts:
  risk: {from: record, values: [1, 2], expr: results.review.data.risk}
  reviewed: {from: agent, reset: on_message}
goals: [{name: review, want: {reviewed: true}}]
actions:
  - name: review
    gives: {reviewed: true}
    retry: {attempts: 2, backoff: 50ms}
    do: {a2a: {connection: reviewer, text: "{{ message.body }}", data: {ticket: "{{ ticket.id }}"}, within: 1h}}
hand_off: {team: support}
"""


def beside(do):
    """With a second goal, whose one step does this."""
    policy = shop.changed("facts:\n", "facts:\n  also: {from: agent}\n", POLICY)
    policy = shop.changed("true}}]", "true}}, {name: also, want: {also: true}}]", policy)
    return shop.changed("hand_off:", f"  - {{name: other, gives: {{also: true}}, do: {do}}}\nhand_off:", policy)


def until_it_waits(bench, event):
    bench.ingest(event)
    bench.run_until(lambda: bench.records("T-1", "remote"))
    bench.uow_factory.ahead += timedelta(minutes=1)
    bench.run_until(lambda: bench.ticket("T-1").standing == "waiting")
