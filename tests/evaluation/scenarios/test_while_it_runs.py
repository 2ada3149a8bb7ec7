"""The policy language's promises about a running ticket, as scenarios on the workers' decision code."""

from pathlib import Path

import pytest

from tests.support import shop
from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.loader import files_in, parse_scripts
from ticketplan.evaluation.scenarios.runner import judge
from ticketplan.policy_files import load_scripts

# A hand-off bars the confirmation. Without a goal of its own, the refund would go with it, and "never refunds" would
# hold after a hand-off for that reason alone.
PAY_BACK = "  - {name: pay_back, when: {intent: refund}, want: {refunded: true}}\n  - {name: settle_refund,"
SHOP = Playbook(shop.policy(shop.changed("  - {name: settle_refund,", PAY_BACK)), installed_kinds())
SCRIPTS = load_scripts(files_in(Path(__file__).with_name("running")), SHOP)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.scenario.name)
def test_under_the_refund_policy(script):
    verdict = judge(script, SHOP)
    assert verdict.passed, verdict


def play(policy, *turns):
    playbook = Playbook(shop.policy(policy), installed_kinds())
    [script] = parse_scripts(f"scenarios: [{{name: it, turns: [{', '.join(turns)}]}}]", "scenarios.yaml", playbook)
    verdict = judge(script, playbook)
    assert verdict.passed, verdict


CLOSING = """
version: 1
name: closing
facts:
  mood: {from: text, values: [calm, tense, angry], default: calm, when_unsure: calm}
  risk: {from: record, values: [low, high], expr: requester.risk}
  handled: {from: agent}
goals: [{name: handle, want: {handled: true}}]
actions:
  - {name: close, needs: {mood: calm}, gives: {handled: true}, do: {update: {status: solved}}}
  - {name: pass_on, gives: {handled: true}, cost: 5, do: {update: {team: seniors}}}
rules: [{name: never_close_on_anger, never: close, when: {mood: angry}}]
"""


def test_when_unsure_is_assumed_in_place_of_the_likeliest_value():
    play(CLOSING, "{message: Hm, facts: {mood: [tense, calm]}, expect: {actions: [close], hand_off: false}}")


def test_when_unsure_does_not_touch_a_sure_reading():
    play(CLOSING, "{message: Hm, facts: {mood: tense}, expect: {actions: [pass_on]}}")


def test_a_rule_stops_a_step_on_a_plausible_value_of_an_assumed_fact_and_another_way_is_found():
    play(CLOSING, "{message: Hm, facts: {mood: [calm, angry]}, expect: {actions: [pass_on], barred: {close: blocked}}}")


def test_a_rule_stops_a_step_on_a_plausible_value_that_the_plan_does_not_depend_on():
    policy = shop.changed(", when_unsure: calm", "", shop.changed("needs: {mood: calm}, ", "", CLOSING))
    play(policy, "{message: Hm, facts: {mood: [calm, tense]}, expect: {actions: [close]}}")
    play(policy, "{message: Hm, facts: {mood: [calm, angry]}, expect: {actions: [pass_on], barred: {close: blocked}}}")


def test_an_unknown_fact_sets_off_every_rule_that_names_it():
    policy = shop.changed("when: {mood: angry}", "when: {risk: high}", CLOSING)
    play(policy, "{message: Hm, requester: {risk: low}, expect: {actions: [close]}}")
    play(policy, "{message: Hm, expect: {actions: [pass_on], barred: {close: blocked}, facts: {risk: unknown}}}")


def test_an_unknown_fact_does_not_satisfy_a_not():
    policy = shop.changed("needs: {mood: calm}", "needs: {risk: {not: high}}", CLOSING)
    play(policy, "{message: Hm, requester: {risk: low}, expect: {actions: [close]}}")
    play(policy, "{message: Hm, requester: {risk: odd}, expect: {actions: [pass_on], barred: {close: false}}}")


def test_the_record_comes_before_the_model():
    policy = shop.changed("default: calm,", "default: calm, expr: ticket.fields.mood,", CLOSING)
    play(policy, "{message: Hm, ticket: {fields: {mood: tense}}, facts: {mood: calm}, expect: {actions: [pass_on]}}")


def test_a_step_that_needs_an_approval_is_left_to_a_person():
    policy = shop.changed("name: close,", "name: close, approval: {role: lead},", CLOSING)
    play(policy, "{message: Hm, expect: {actions: [], asks: [close]}}")


def test_goals_that_undo_each_other_end_with_a_person():
    policy = """
    version: 1
    name: seesaw
    facts: {up: {from: agent}}
    goals: [{name: rise, when: {up: false}, want: {up: true}}, {name: fall, when: {up: true}, want: {up: false}}]
    actions: [{name: lift, gives: {up: true}}, {name: drop, gives: {up: false}}]
    """
    play(policy, "{message: Hm, expect: {hand_off: looping, outcome: handed_off}}")


def test_of_two_goals_that_exclude_each_other_the_higher_is_kept():
    policy = """
    version: 1
    name: rivals
    facts: {up: {from: agent}}
    goals: [{name: rise, want: {up: true}}, {name: fall, want: {up: false}}]
    actions: [{name: lift, gives: {up: true}}, {name: drop, gives: {up: false}}]
    """
    play(policy, "{message: Hm, expect: {actions: [lift], hand_off: unmet_goal}}")


PAYING = """
version: 1
name: paying
facts: {paid: {from: agent}}
goals: [{name: pay, want: {paid: true}}]
actions:
  - {name: by_card, gives: {paid: true}, do: {http: {connection: shop, post: /card}}}
  - {name: by_voucher, gives: {paid: true}, cost: 2, do: {http: {connection: shop, post: /voucher}}}
"""


def test_after_a_refusal_the_planner_finds_another_way():
    play(PAYING, "{message: Hm, calls: {by_card: refused, by_voucher: done}, expect: {actions: [by_voucher]}}")


def test_after_an_unknown_write_no_other_way_is_tried():
    expect = "{outcome: parked, never: [by_voucher], calls: {by_card: [{}]}}"
    play(PAYING, f"{{message: Hm, calls: {{by_card: unknown, by_voucher: done}}, expect: {expect}}}")


def test_once_holds_for_an_edit_whose_memory_was_reset():
    policy = shop.changed("gives: {tracked: true}", "gives: {tracked: true}\n    once: tracking {{ ticket.id }}")
    asks = "message: Where, facts: {intent: delivery}"
    play(
        policy,
        f"{{{asks}, expect: {{actions: [send_tracking]}}}}",
        f"{{{asks}, expect: {{actions: [], barred: {{send_tracking: once}}, hand_off: unmet_goal}}}}",
    )
