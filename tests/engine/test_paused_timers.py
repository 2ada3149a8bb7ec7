"""A timer counts only the time in which its `while` holds."""

from datetime import datetime, timedelta
from itertools import permutations

import pytest

from tests.promises.shops import dated
from tests.support.shop import created, updated
from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.loader import parse_scripts
from ticketplan.evaluation.scenarios.runner import judge
from ticketplan.planner.policy.parser import parse_policy

POLICY = """
version: 1
name: idle
timers:
  idle: {after: 3d, since: customer_message, while: {status: open, team: [desk, sales]}}
facts:
  idle: {from: record, expr: timers.idle}
  snooze: {from: record, expr: "'snooze' in ticket.tags"}
  snoozed: {from: agent}
  closed: {from: agent, reset: on_message}
  seen: {from: agent, reset: on_message}
goals:
  - {name: see, want: {seen: true}}
  - {name: snooze, when: {snooze: true}, want: {snoozed: true}}
  - {name: close, when: {idle: true}, want: {closed: true}}
actions:
  - {name: see, gives: {seen: true}, do: {note: {text: seen}}}
  - {name: snooze, gives: {snoozed: true}, do: {update: {status: pending}}}
  - {name: close, needs: {idle: true}, gives: {closed: true}, do: {update: {status: solved}}}
"""
SCENARIOS = """
scenarios:
  - name: snoozed from day 0 to day 7, it closes on day 10
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk}, expect: {actions: [see]}}
      - {after: 1h, ticket: {status: pending}, expect: {actions: []}}
      - {after: 167h, ticket: {status: open}, expect: {actions: []}}
      - {after: 70h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [close]}}
  - name: the time between two pauses counts, whichever field made them
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk}}
      - {after: 1d, ticket: {team: legal}}
      - {after: 5d, ticket: {status: pending}}
      - {after: 5d, ticket: {team: sales}}
      - {after: 5d, ticket: {status: open}}
      - {after: 1d, ticket: {status: pending}}
      - {after: 5d, ticket: {status: open}, expect: {actions: []}}
      - {after: 23h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [close]}}
  - name: the agent's own change pauses it
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk}}
      - {after: 2d, ticket: {tags: [snooze]}, expect: {actions: [snooze]}}
      - {after: 7d, ticket: {status: open}, expect: {actions: []}}
      - {after: 23h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [close]}}
  - name: a pause before the newest message does not put it off
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk, tags: [snooze]}}
      - {after: 7d, message: It still leaks., expect: {actions: [see]}}
      - {after: 71h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [close]}}
  - name: it counts again from the message that reopens a ticket
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk}}
      - {after: 1h, ticket: {status: pending}}
      - {after: 7d, message: It still leaks.}
      - {after: 2d, ticket: {status: pending}}
      - {after: 7d, ticket: {status: open}}
      - {after: 23h, expect: {actions: []}}
      - {after: 1h, expect: {actions: [close]}}
  - name: a move between two values that both match is no pause
    turns:
      - {message: The kettle leaks., ticket: {status: open, team: desk}}
      - {after: 2d, ticket: {team: sales}}
      - {after: 1d, expect: {actions: [close]}}
"""
PLAYBOOK = Playbook(parse_policy(POLICY, "policy", kinds=installed_kinds()), installed_kinds())


@pytest.mark.parametrize("script", parse_scripts(SCENARIOS, "scenarios", PLAYBOOK), ids=lambda one: one.scenario.name)
def test_scenario(script):
    verdict = judge(script, PLAYBOOK)
    assert verdict.passed, verdict


def hours_until_due(ticket):
    return round((ticket.alarm - datetime.fromisoformat(ticket.created[0])) / timedelta(hours=1))


def test_a_pause_counts_by_the_events_own_times_in_whatever_order_they_come(bench):
    bench.publish_policy(POLICY)
    for number, order in enumerate(permutations([("pending", -40), ("open", -10)])):
        bench.work(dated(created(f"T{number}", "Hello", status="open", team="desk"), hours=-48))
        for status, hours in order:
            bench.work(dated(updated(f"T{number}", status=status), hours=hours))

        assert hours_until_due(bench.ticket(f"T{number}")) == 72 + 30


def test_a_ticket_that_was_stored_snoozed_and_with_no_history_does_not_close_as_it_wakes(bench):
    bench.publish_policy(POLICY)
    bench.work(dated(created("T", "Hello", status="pending", team="desk"), hours=-200))
    bench.sql("UPDATE tickets SET state = state::jsonb - 'field_history'")
    bench.work(dated(updated("T", status="open"), hours=-1))

    assert hours_until_due(bench.ticket("T")) == 199 + 72
