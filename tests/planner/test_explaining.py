import json

import pytest

from tests.support.small_policies import SHOP, shop, shop_facts
from ticketplan.planner.explain.counterfactuals import why_not
from ticketplan.planner.explain.explanation import explain
from ticketplan.planner.search.planner import Planner


@pytest.fixture(scope="module")
def planner():
    return Planner(shop())


def test_an_explanation_tells_goals_steps_and_alternatives(planner):
    explanation = explain(planner, shop_facts(topic="return", overdue=True, is_owner=True))
    assert explanation.sentences() == [
        "The goal 'involve_manager' is active because overdue is true.",
        "The goal 'settle_return' is active because topic is return.",
        "The cheapest plan is 'pass_up', then 'pay_back', then 'tell', which costs 6.5.",
        "'pass_up' (cost 1) serves 'involve_manager'.",
        "'pay_back' (cost 4.5) serves 'settle_return'.",
        "'tell' (cost 1) serves 'settle_return'.",
        "Without 'pass_up', the best plan is 'phone_manager', then 'pay_back', then 'tell', which costs 8.5.",
    ]
    idle = json.loads(json.dumps(explanation.to_json()))["goals"][2]
    assert (idle["state"], idle["because"]) == ("inactive", ["silent"])


def test_an_explanation_tells_what_blocks_a_goal(planner):
    explanation = explain(planner, shop_facts(topic="return", silent=True, nudged=True), ["find_sale"])
    assert [goal.state for goal in explanation.goals] == ["inactive", "unmet", "met"]
    assert explanation.goals[1].words.endswith("It cannot be reached while is_owner is false, with 'find_sale' barred.")


def test_an_explanation_admits_a_search_over_budget(planner):
    explanation = explain(planner, shop_facts(topic="return"), budget=1)
    assert (explanation.goals[1].state, explanation.steps) == ("undecided", ())
    assert "over its budget" in explanation.summary


@pytest.mark.parametrize(
    ("action", "facts", "barred", "reason", "change", "words"),
    [
        ("tell", {"topic": "return"}, [], "planned", {}, "as step 3"),
        ("tell", {}, [], "no_active_goal", {"topic": "return"}, "because topic is other. It would be in the plan if"),
        ("pass_up", {"overdue": True}, ["pass_up"], "barred", {}, "if it were not barred"),
        ("pay_back", {"topic": "return"}, ["find_sale"], "blocked", {"is_owner": True}, "while is_owner is false"),
        ("find_sale", {"topic": "return"}, ["tell"], "goal_unmet", None, "cannot be reached because of told"),
        ("nudge", {"silent": True, "nudged": True}, [], "not_needed", {"nudged": False}, "is already met"),
        ("phone_manager", {"overdue": True}, [], "cheaper_rival", None, "through 'pass_up' and costs 1 in all"),
    ],
)
def test_why_not_gives_the_reason_and_the_smallest_change(planner, action, facts, barred, reason, change, words):
    answer = json.loads(json.dumps(why_not(planner, action, shop_facts(**facts), barred).to_json()))
    assert (answer["reason"], answer["change"], answer["complete"]) == (reason, change, True)
    assert words in answer["words"]


def test_why_not_knows_an_action_that_serves_no_goal():
    planner = Planner(shop(SHOP.replace("gives: {nudged: true}", "gives: {}")))
    assert why_not(planner, "nudge", shop_facts()).reason == "serves_no_goal"


def test_why_not_admits_a_search_that_was_cut_short(planner):
    answer = why_not(planner, "tell", shop_facts(told=True, is_owner=None, has_receipt=None), budget=30)
    assert (answer.change, answer.complete) == (None, False)
    assert "cut short" in answer.words


def test_why_not_names_the_nearest_action(planner):
    with pytest.raises(ValueError, match="Did you mean 'nudge'"):
        why_not(planner, "nuge", shop_facts())
