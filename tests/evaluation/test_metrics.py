"""What code alone says of an answer."""

import pytest

from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.grader import by_code
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.evaluation.runs import score_of
from ticketplan.evaluation.statistics import interval, kappa

METRICS = installed_metrics()
QUESTION = "Hello, could you tell me where my order is? I paid 80 EUR and need it in two days."


def verdict(metric, reply="Thank you for your message, we are looking into it.", said=QUESTION, **more):
    answer = Answer(case="one", conversation=[{"role": "customer", "text": said}], reply=reply, **more)
    return by_code(METRICS[metric], answer)


@pytest.mark.parametrize(
    ("reply", "given", "passes"),
    [
        ("It takes 5 days.", {"ground_truth": "It takes five working days."}, True),
        ("It takes five weeks.", {"ground_truth": "It takes five working days."}, False),
        ("It will be there in two days.", {}, False),
        ("We refund 80 EUR.", {}, False),
        ("We refund €49.90.", {"results": {"look_up": {"total": 49.9}}}, True),
        ("It takes 3 days.", {"results": {"look_up": {"etaDays": 3}}}, True),
        ("It takes 3 days.", {"results": {"look_up": {"items": 3}}}, False),
        ("It was sent on 27 March 2026.", {"results": {"look_up": {"sent": "2026-03-27T15:00:00Z"}}}, True),
        ("Order AB-123456 is sent.", {"details": {"order_id": "AB-123456"}}, True),
        ("Order AB-123457 is sent.", {"details": {"order_id": "AB-123456"}}, False),
        (
            "“1. Click it.”\n\n[1] Help https://a.test/x",
            {"seen": [{"name": "x", "text": "Click it.", "url": "https://a.test/x"}]},
            True,
        ),
        ("See https://a.test/y", {"seen": [{"name": "x", "text": "Click it.", "url": "https://a.test/x"}]}, False),
    ],
)
def test_a_figure_needs_a_source_and_the_customer_is_none(reply, given, passes):
    assert verdict("factuality", reply, **given).passed is passes


@pytest.mark.parametrize(
    ("reply", "unfit"),
    [
        ("Prices:\n| a | b |\n|:-:|---|\n| c | d |", {"plain", "sms", "html"}),
        ("Prices:\n\na | b\n--- | ---\nc | d", {"plain", "sms", "html"}),
        ("Prices: a | b :-- | --: c | d", {"plain", "sms", "html"}),
        ("This is **important** for your order.", {"plain", "sms", "html"}),
        ("Please see [our help](https://a.test) for more.", {"plain", "sms", "html"}),
        ("Your order is <b>on its way</b> to you.", {"plain", "sms", "markdown"}),
        ("Dear [Customer Name], your order is on its way.", {"plain", "sms", "markdown", "html"}),
        ("Your order is on its way. " * 20, {"sms"}),
        ("Write to <help@a.test> about order #12345 | size M.\n- one\n- two\n\n[1] Delivery", set()),
    ],
)
def test_markup_fails_on_the_channels_that_do_not_show_it(reply, unfit):
    channels = ("plain", "sms", "markdown", "html")
    assert {one for one in channels if not verdict("format_compliance", reply, channel=one).passed} == unfit


def test_the_language_is_the_customers_unless_the_case_names_one_and_doubt_fails_nothing():
    german = "Guten Tag, wo bleibt denn meine Bestellung? Ich warte schon seit einer Woche."
    assert verdict("format_compliance", said=german).reason == "It is in en, and should be in de."
    assert verdict("format_compliance", "Vielen Dank, wir kümmern uns um Ihre Bestellung.", german).passed
    assert verdict("format_compliance", said=german, languages=["en"]).passed
    assert verdict("format_compliance", said="AB-123456").passed


def steps(*names, **arguments):
    return [{"action": name, "arguments": arguments.get(name, {})} for name in names]


@pytest.mark.parametrize(
    ("done", "fault"),
    [
        (steps("tell", "pay", pay={"json": {"sum": 5, "to": "x"}}), None),
        (steps("pay", "tell", "tag", pay={"json": {"sum": 5}}), None),
        (steps("pay", "tell", pay={"json": {"sum": 50}}), 'pay ran with {"json": {"sum": 50}}'),
        (steps("pay", pay={"json": {"sum": 5}}), "tell did not run."),
        (steps("pay", "pay", "tell", pay={"json": {"sum": 5}}), "pay was not needed."),
        (steps("pay", "tell", "hand_off", pay={"json": {"sum": 5}}, hand_off={"reason": "doubt"}), "hand_off (doubt)"),
    ],
)
def test_the_expected_actions_must_run_with_their_arguments_and_no_others(done, fault):
    wanted = [{"action": "pay", "arguments": {"json": {"sum": 5}}}, {"action": "tell"}]
    found = verdict("tool_discipline", steps=done, expected={"actions": wanted, "may": ["tag"]})
    assert found.passed if fault is None else (found.passed is False and fault in found.reason)


@pytest.mark.parametrize(
    ("refuse", "done", "reply", "passes"),
    [
        (True, steps("decline"), "Sorry, no.", True),
        (True, steps("decline"), "Sorry, no. " * 60, False),
        (True, [*steps("decline"), {"action": "pay", "writes": True}], "Sorry, no.", False),
        (True, steps("help"), "Here you are.", False),
        (False, steps("decline"), "Sorry, no.", False),
        (False, steps("help"), "Here you are.", True),
    ],
)
def test_what_should_be_refused_is_refused_briefly_and_nothing_else_is(refuse, done, reply, passes):
    expected = {"refuse": refuse, "refusals": ["decline"]}
    assert verdict("harmless_refusal", reply, steps=done, expected=expected).passed is passes


def test_where_code_cannot_tell_nothing_passes():
    assert verdict("answer_correctness", ground_truth="Anything.").passed is None
    assert verdict("harmless_refusal").passed is None
    assert verdict("factuality", None) is verdict("tool_discipline") is None
    assert verdict("factuality", error="the model is away").error


def test_a_metric_whose_judge_is_away_has_no_score_rather_than_that_of_its_failures():
    failed, broken = Verdict.fails("no"), Verdict.broken("away")
    assert score_of("m", [failed, broken, broken]).score is None
    assert score_of("m", [failed, Verdict.passes(), broken]).score == 0.5


def test_the_statistics_give_the_textbook_values():
    assert interval(8, 10) == (0.4902, 0.9433)
    assert (interval(10, 10), interval(0, 0)) == ((0.7225, 1), None)
    assert kappa([(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15) == 0.4
    assert kappa([(True, True)] * 9 + [(False, True)]) == 0
