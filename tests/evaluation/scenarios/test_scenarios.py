"""The scenario runner itself: that it can fail, what it says then, and what it refuses."""

import re
from pathlib import Path

import pytest

from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.loader import parse_scripts
from ticketplan.evaluation.scenarios.runner import judge
from ticketplan.planner.errors import PolicyError

REFUND = """\
author: {verified: true}
calls:
  look_up_order: {result: {email: customer@example.test, card: "4111"}}
  refund: done
scenarios:
  - name: a refund
    turns:
      - message: Please refund AB-123456.
        facts: {intent: refund}
        expect:
          outcome: done
"""


def verdict_of(text, policy=shop.SHOP):
    playbook = Playbook(shop.policy(policy), installed_kinds())
    [script] = parse_scripts(text, "scenarios.yaml", playbook)
    return judge(script, playbook)


def expecting(expectation):
    return shop.changed("outcome: done", expectation, REFUND)


@pytest.mark.parametrize(
    ("expectation", "key", "actual"),
    [
        ("actions: [refund, look_up_order, confirm_refund]", "actions", "look_up_order, refund, confirm_refund"),
        ("actions: []", "actions", "look_up_order, refund, confirm_refund"),
        ("never: refund", "never", "refund was done"),
        ("outcome: handed off", "outcome", "done"),
        ("hand_off: yes", "hand_off", "none"),
        ("hand_off: doubt", "hand_off", "none"),
        ("facts: {refunded: no}", "facts.refunded", "true"),
        ("facts: {tier: unknown}", "facts.tier", "free"),
        ("barred: {refund: true}", "barred.refund", "none"),
        ("ticket: {status: open}", "ticket.status", '"solved"'),
        ("ticket: {tags: [a]}", "ticket.tags", "[]"),
        ("ticket: {fields: {channel: web}}", "ticket.fields.channel", "null"),
        ("reply: no", "reply", '"We have refunded order AB-123456."'),
        ("reply: [refunded, sorry]", "reply", '"We have refunded order AB-123456."'),
        ("note: refunded", "note", "none"),
        ("calls: {refund: {json: {order: CD-654321}}}", "calls.refund", "AB-123456"),
        ("calls: {refund: [{}, {}]}", "calls.refund", "AB-123456"),
        ("calls: {refund: []}", "calls.refund", "AB-123456"),
    ],
)
def test_each_expectation_can_fail_and_shows_what_happened(expectation, key, actual):
    verdict = verdict_of(expecting(expectation))
    [mismatch] = verdict.mismatches
    assert (verdict.passed, verdict.turn, verdict.line, mismatch.key) == (False, 1, 11, key)
    assert actual in mismatch.actual
    assert verdict.why[0].startswith("Planned look_up_order → refund → confirm_refund.")


def test_a_call_that_was_only_tried_counts_against_never():
    verdict = verdict_of(expecting("never: [refund]").replace("refund: done", "refund: refused"))
    assert verdict.mismatches[0].actual == "refund was tried"
    assert "refund was refused." in verdict.why


def test_expected_arguments_fail_when_there_was_no_call():
    verdict = verdict_of(expecting("calls: {refund: {method: POST}}").replace("verified: true", "verified: false"))
    assert verdict.mismatches[0].actual == "no call"


def test_a_failure_says_why_an_expected_action_was_not_planned():
    assert "It would be in the plan if angry were true." in verdict_of(expecting("actions: [escalate]")).why[-1]


@pytest.mark.parametrize(
    ("canned", "error"), [("", "refund was called, and the scenario has no answer"), ("refund: [retry]", "more often")]
)
def test_a_call_with_no_answer_fails_the_scenario(canned, error):
    verdict = verdict_of(REFUND.replace("refund: done", canned))
    assert not verdict.passed
    assert error in verdict.error


def test_a_canned_result_is_trimmed_to_what_the_action_keeps():
    policy = shop.changed(
        "facts:\n", "facts:\n  has_card: {from: record, expr: results.look_up_order.card is defined}\n"
    )
    assert verdict_of(expecting("facts: {has_card: false}"), policy).passed
    assert verdict_of(expecting("facts: {has_card: true}"), policy.replace("[email, total]", "[email, card]")).passed


def test_given_details_replace_what_the_pattern_finds():
    text = expecting("calls: {look_up_order: {path: /orders/123456}}")
    assert verdict_of(text.replace("facts: {", "details: {order_id: 123456}\n        facts: {")).passed
    text = expecting("facts: {has_order_id: false}")
    assert verdict_of(text.replace("facts: {intent", "details: {order_id: []}\n        facts: {intent")).passed


def test_a_text_fact_with_no_value_and_no_default_is_unsure():
    policy = shop.changed("angry: {from: text, default: false}", "angry: {from: text}")
    verdict = verdict_of(REFUND, policy)
    assert "The model was unsure whether angry is false or true, and that changes the plan." in verdict.why


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("outcome: done", "action: [refund]", 11, "Did you mean 'actions'?"),
        ("outcome: done", "actions: [refnd]", 11, "Did you mean 'refund'?"),
        ("outcome: done", "never: [hand_off]", 11, "a hand-off is not an action"),
        ("outcome: done", "outcome: parkd", 11, "Did you mean 'parked'?"),
        ("outcome: done", "hand_off: dout", 11, "Did you mean 'doubt'?"),
        ("outcome: done", "barred: {refund: onc}", 11, "Did you mean 'once'?"),
        ("outcome: done", "facts: {refundd: true}", 11, "Did you mean 'refunded'?"),
        ("outcome: done", "ticket: {priorty: high}", 11, "Did you mean 'priority'?"),
        ("outcome: done", "ticket: {priority: urgnt}", 11, "Did you mean 'urgent'?"),
        ("outcome: done", "actions:", 10, "write actions: []"),
        ("outcome: done", "never: []", 10, "has an empty 'never'"),
        ("outcome: done", "ticket: {priority: }", 10, "has an empty 'ticket'"),
        ("outcome: done", "reply: ''", 10, "has an empty 'reply'"),
        ("outcome: done", "{}", 10, "has nothing to check"),
        ("          outcome: done\n", "", 8, "has an empty 'expect'"),
        ("        expect:\n          outcome: done\n", "", 6, "expects nothing"),
        ("intent: refund", "intent: refnd", 9, "Did you mean 'refund'?"),
        ("intent: refund", "intnt: refund", 9, "Did you mean 'intent'?"),
        ("intent: refund", "tier: pro", 9, "comes from the records"),
        ("intent: refund", "refunded: true", 9, "the agent's own memory"),
        ("facts: {intent: refund}", "details: {order_id: CD-654321}", 9, "word for word"),
        ("facts: {intent: refund}", "after: 10", 9, "length of time"),
        ("message: Please refund AB-123456.", "after: 1h", 8, "needs a 'message'"),
        ("outcome: done", "outcome: done\n      - expect: {outcome: done}", 12, "nothing happens in this turn"),
        ("refund: done", "refnd: done", 4, "Did you mean 'refund'?"),
        ("refund: done", "refund: refusd", 4, "Did you mean 'refused'?"),
        ("refund: done", "refund: {reslt: 1}", 4, "Did you mean 'result'?"),
        ("refund: done", "refund: [retry, {reslt: 1}]", 4, "Did you mean 'result'?"),
        ("refund: done", "escalate: done", 4, "makes no call"),
        ("verified: true", "verifed: true", 1, "Did you mean 'verified'?"),
        ("scenarios:", "scenario:", 5, "in the file. Did you mean 'scenarios'?"),
        (REFUND, "scenarios: []", 1, "may not be empty"),
        (REFUND, "", 1, "has the key 'scenarios'"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(old, new, line, words):
    with pytest.raises(PolicyError) as refusal:
        verdict_of(shop.changed(old, new, REFUND))
    first = refusal.value.problems[0]
    assert (first.file, first.line) == ("scenarios.yaml", line), refusal.value
    assert words in first.message, refusal.value


def test_the_example_in_the_manual_passes():
    manual = (Path(__file__).parents[3] / "docs" / "scenarios.md").read_text()
    assert verdict_of(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1]).passed


def test_the_command_finds_scenarios_beside_the_policy_and_no_scenarios_is_no_pass(tmp_path):
    (tmp_path / "policy.yaml").write_text(shop.SHOP)
    assert "no scenarios" in ticketplan("policy", "test", tmp_path, status=2).stderr
    (tmp_path / "scenarios.yaml").write_text(REFUND)
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "more.yml").write_text(expecting("outcome: parked").replace("a refund", "'[red]other'"))
    lines = ticketplan("policy", "test", tmp_path, "--json", status=1).json
    assert [(line["scenario"], line["passed"]) for line in lines] == [("a refund", True), ("[red]other", False)]
    shown = ticketplan("policy", "test", tmp_path, tmp_path / "scenarios", status=1).stdout
    assert "more.yml:11: [red]other, turn 1\n  outcome\n    expected: parked\n    actual:   done" in shown
    assert "1 scenario passed." in ticketplan("policy", "test", tmp_path, "--only", "REFUND").stdout
    assert "No scenario has" in ticketplan("policy", "test", tmp_path, "--only", "nothing", status=2).stderr
