"""Scenarios of requests: what a turn can state, what it can expect, and that each expectation can fail."""

import pytest

from tests.engine.conversation.returns import ORDERS, POLICY
from tests.support.chat import playbook_from
from ticketplan.evaluation.scenarios.loader import parse_scripts
from ticketplan.evaluation.scenarios.runner import as_json, judge
from ticketplan.planner.errors import PolicyError

CLAIMS = """
version: 1
name: claims
requests:
  claim:
    describe: claim for a damage
    collect:
      cause: {values: [water, fire], examples: {water: A pipe burst}, ask: "What caused it?"}
      amount: {type: money, ask: "How much is it?"}
      photo: {type: attachment, ask: Please send a photo.}
      insured: {type: yes_no, ask: "Are you insured elsewhere?"}
    reply: We have your claim.
    names: {reply: acknowledge_claim}
"""
KETTLE = "{message: I want to send back the kettle of AB-1001 on Friday., requests: return_items"
JACKET = "{message: I want to send back the jacket and the boots of AB-1002 on Friday., requests: return_items}"


def verdict_of(*turns, policy=POLICY):
    calls = f"calls: {{orders: {{result: {as_json(ORDERS)}}}, return_items: done}}" * (policy is POLICY)
    text = f"author: {{verified: true}}\n{calls}\nscenarios:\n- name: it\n  turns:\n"
    playbook = playbook_from(policy)
    [script] = parse_scripts(text + "".join(f"  - {turn}\n" for turn in turns), "scenarios.yaml", playbook)
    return judge(script, playbook)


def passes(*turns, **keys):
    verdict = verdict_of(*turns, **keys)
    assert verdict.passed, verdict
    return True


def test_a_return_is_played_from_an_example_to_its_end_with_no_model():
    assert passes(
        "{message: I want to send the kettle back, expect: {actions: [orders], asks: pick_up, reply: On which day,"
        " requests: {return_items: open}, answers: {order: AB-1001, lines: kettle, pick_up: null}, resolved: false}}",
        "{message: Friday, expect: {asks: confirm, answers: {pick_up: 2026-01-09}, never: return_items}}",
        "{message: 'Yes', expect: {actions: [orders, return_items], asks: [], requests: {return_items: done},"
        " answers: {return_items.lines: [kettle]}, calls: {return_items: {json: {order: AB-1001}}},"
        " reply: is booked, resolved: true, language: en}}",
    )


@pytest.mark.parametrize(
    ("expectation", "key", "actual"),
    [
        ("requests: {return_items: done}", "requests", "return_items: open"),
        ("requests: {}", "requests", "return_items: open"),
        ("answers: {lines: [kettle, lamp]}", "answers.lines", "kettle"),
        ("answers: {pick_up: null}", "answers.pick_up", "2026-01-09"),
        ("answers: {order_status.order: AB-1001}", "answers.order_status.order", "no answer"),
        ("asks: order", "asks", "confirm"),
        ("asks: []", "asks", "confirm"),
        ("options: [kettle]", "options", "none"),
        ("language: de", "language", "en"),
        ("resolved: true", "resolved", "false"),
        ("actions: [orders, return_items]", "actions", "orders"),
    ],
)
def test_each_expectation_of_a_conversation_can_fail(expectation, key, actual):
    [mismatch] = verdict_of(f"{KETTLE}, expect: {{{expectation}}}}}").mismatches
    assert (mismatch.key, mismatch.actual) == (key, actual)


def test_a_request_s_name_stands_for_its_approved_step_and_for_its_second_time():
    assert passes(
        f"{KETTLE}}}",
        "{message: 'yes'}",
        JACKET,
        "{message: 'yes', expect: {asks: return_items, reply: false, sent: true}}",
        "{approve: return_items, expect: {requests: {return_items: done, 'return_items#2': done},"
        " calls: {'return_items#2': {json: {order: AB-1002}}},"
        " answers: {return_items.order: AB-1001, order: AB-1002}}}",
    )
    verdict = verdict_of(JACKET, "{message: 'yes'}", "{approve: return_items, expect: {never: return_items}}")
    assert verdict.mismatches[0].actual == "return_items was done"


@pytest.mark.parametrize("stated", ["[order_status, return_items]", "{Where: order_status, send back: return_items}"])
def test_one_message_makes_two_requests(stated):
    assert passes(
        f"{{message: 'Where is AB-1002? I want to send back the lamp of AB-1001.', requests: {stated},"
        " expect: {requests: {order_status: done, return_items: open}, reply: [AB-1002 is delivered, which day]}}"
    )


def test_an_unclear_request_is_clarified_in_the_stated_language():
    assert passes(
        "{message: AB-1001, requests: [[order_status, return_items]], language: de,"
        " expect: {asks: clarify, options: [wissen wo, zurückschicken], language: de, reply: false}}",
        "{message: '2', expect: {asks: lines, options: [kettle, lamp, blue mug], reply: Welche Artikel}}",
    )


@pytest.mark.parametrize("stated", ["", "requests: other,"])
def test_a_message_that_makes_no_request_goes_to_staff(stated):
    assert passes(f"{{message: Please delete my account., {stated} expect: {{requests: {{}}, hand_off: true}}}}")


@pytest.mark.parametrize("cause", ["{message: A pipe burst.}", "{message: It rained in., values: {cause: water}}"])
def test_each_kind_of_answer_can_be_given_and_expected(cause):
    assert passes(
        "{message: I have a claim., requests: claim, expect: {asks: cause, options: [water, fire]}}",
        cause,
        "{message: 20 euros, expect: {answers: {cause: water, amount: 20 EUR}, asks: photo}}",
        "{message: Here., attachments: roof.jpg, expect: {answers: {photo: roof.jpg, amount: 20}}}",
        "{message: 'No', expect: {answers: {insured: no}, actions: acknowledge_claim}}",
        policy=CLAIMS,
    )


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ("requests: clam, expect: {asks: []}", "Did you mean 'claim'"),
        ("requests: {leak: claim}, expect: {asks: []}", "'leak' must stand in the message"),
        ("values: {cause: wind}, expect: {asks: []}", "value 'wind'"),
        ("values: {amount: 3}, expect: {asks: []}", "'amount'"),
        ("expect: {requests: {claim: finished}}", "withdrawn"),
        ("expect: {requests: {'claim#x': done}}", "'claim#x'"),
        ("expect: {answers: {amont: 3}}", "Did you mean 'amount'"),
        ("expect: {asks: confrm}", "Did you mean 'confirm'"),
    ],
)
def test_a_mistake_about_a_request_is_refused_with_its_line(turn, message):
    with pytest.raises(PolicyError, match=f"scenarios.yaml:6.*{message}"):
        verdict_of(f"{{message: I have a claim., {turn}}}", policy=CLAIMS)
