import json

from benchmarks.planner_problems import shared_prerequisite
from tests.support.small_policies import shop, shop_facts, small
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.rules import broken_rules
from ticketplan.planner.search.blockers import Unmet
from ticketplan.planner.search.decisions import decide
from ticketplan.planner.search.planner import Plan, Planner


def plan(body, barred=()):
    policy = small(body)
    return Planner(policy).plan(policy.starting_facts(), barred)


def flags(*names):
    return "facts: {" + ", ".join(f"{name}: {{from: agent}}" for name in names) + "}\n"


def test_steps_for_a_higher_goal_come_first():
    found = Planner(shop()).plan(shop_facts(topic="return", overdue=True, has_receipt=False))
    assert found.steps == ("pass_up", "ask_for_receipt", "find_sale", "pay_back", "tell")
    assert (found.status, found.cost, found.goals) == ("found", 8.5, ("involve_manager", "settle_return"))


def test_a_lower_goals_step_comes_first_only_when_it_must():
    assert plan(
        flags("closed", "tagged", "noted")
        + """
goals: [{name: a, want: {closed: true}}, {name: b, want: {tagged: true}}, {name: c, want: {noted: true}}]
actions:
  - {name: tag, gives: {tagged: true}}
  - {name: close, gives: {closed: true}}
  - {name: note, needs: {closed: false}, gives: {noted: true}}"""
    ).steps == ("note", "close", "tag")


def test_equal_costs_go_to_fewer_steps_and_then_to_the_action_listed_first():
    body = (
        flags("half", "done")
        + """
goals: [{name: g, want: {done: true}}]
actions:
  - {name: begin, gives: {half: true}, cost: 0.1}
  - {name: finish, needs: {half: true}, gives: {done: true}, cost: 0.2}
  - {name: zebra, gives: {done: true}, cost: 0.3}
  - {name: aardvark, gives: {done: true}, cost: 0.3}"""
    )
    assert plan(body).steps == ("zebra",)
    assert plan(body, ["zebra", "aardvark"]).cost == 0.3


def test_with_no_goal_or_every_goal_met_there_is_nothing_to_do():
    planner = Planner(shop())
    assert planner.plan(shop_facts()) == Plan("nothing_to_do")
    assert planner.plan(shop_facts(silent=True, nudged=True)).goals == ("keep_in_touch",)


def test_an_unmet_goal_names_the_fact_at_the_root_and_the_others_go_on():
    found = Planner(shop()).plan(shop_facts(topic="return", silent=True, has_receipt=None))
    assert (found.status, found.steps) == ("partial", ("nudge",))
    assert found.unmet == (Unmet("settle_return", ("has_receipt",)),)


def test_an_unmet_goal_names_the_bar_in_its_way():
    found = Planner(shop()).plan(shop_facts(topic="return"), ["find_sale", "nudge", "no_longer_there"])
    assert (found.status, found.unmet) == ("unreachable", (Unmet("settle_return", ("is_owner",), ("find_sale",)),))


def test_a_circle_of_needs_is_named_as_the_root():
    assert plan(
        flags("hen", "egg", "omelette")
        + """
goals: [{name: g, want: {omelette: true}}]
actions:
  - {name: lay, needs: {hen: true}, gives: {egg: true}}
  - {name: hatch, needs: {egg: true}, gives: {hen: true}}
  - {name: cook, needs: {egg: true}, gives: {omelette: true}}"""
    ).unmet == (Unmet("g", ("hen", "egg")),)


def test_a_conflict_among_twenty_goals_is_found_and_named_within_a_small_budget():
    data = json.loads(shared_prerequisite().canonical())
    data["facts"]["spent"] = {"from": "agent"}
    for action in data["actions"]:
        if action["name"].endswith(("_17", "_19")):
            action["needs"] = action.get("needs", {}) | {"spent": False}
            action["gives"]["spent"] = True
    policy = Policy.model_validate(data)
    found = Planner(policy).plan(policy.starting_facts(), budget=1000)
    assert found.unmet == (Unmet("goal_19", ("spent",), conflicts_with=("goal_17",)),)
    assert found.steps == ("identify", *(f"do_{number}" for number in range(19)))


def test_twenty_goals_behind_one_step_take_few_expansions_and_too_few_give_no_steps():
    policy = shared_prerequisite()
    planner, facts = Planner(policy), policy.starting_facts()
    assert len(planner.plan(facts, budget=50).steps) == 21
    short = planner.plan(facts, budget=20)
    assert (short.status, short.steps, short.unmet, len(short.active)) == ("over_budget", (), (), 20)


def test_the_shared_steps_go_ahead_and_only_the_fact_that_matters_is_a_doubt():
    plausible = {"topic": ["return", "repair"], "mood": ["calm", "furious"]}
    decision = decide(Planner(shop()), shop_facts(topic="return", overdue=True), plausible, ())
    assert (decision.steps, decision.doubts, len(decision.plan.steps)) == (("pass_up",), ("topic",), 4)


def test_a_fact_that_changes_only_the_unmet_goals_is_a_doubt():
    decision = decide(Planner(shop()), shop_facts(silent=True), {"topic": ["other", "return"]}, ["tell"])
    assert (decision.steps, decision.doubts) == (("nudge",), ("topic",))


def wide_doubt(count, extra=""):
    facts = ", ".join(f"t{n}: {{from: text, values: [a, b, c, d]{extra}}}" for n in range(count))
    when = ", ".join(f"{{t{n}: a}}" for n in range(count))
    policy = small(
        f"facts: {{{facts}, done: {{from: agent}}}}\ngoals: [{{name: g, when: [{when}], want: {{done: true}}}}]\n"
        "actions: [{name: act, gives: {done: true}}]"
    )
    names = [f"t{n}" for n in range(count)]
    return decide(Planner(policy), dict.fromkeys(names, "a"), dict.fromkeys(names, "abcd") | {"t0": "a"}, ())


def test_values_that_no_condition_tells_apart_count_once_and_past_the_bound_nothing_goes_ahead():
    assert (wide_doubt(11).steps, wide_doubt(11).doubts) == (("act",), ())
    assert (wide_doubt(12).steps, len(wide_doubt(12).doubts)) == ((), 11)


def test_an_assumed_fact_is_not_branched_on():
    assert wide_doubt(12, ", when_unsure: a").steps == ("act",)


def test_a_rule_is_set_off_by_a_plausible_or_unknown_value():
    policy, owner = shop(), shop_facts(is_owner=True)
    assert broken_rules(policy, "pay_back", owner, {}, approved=True) == ()
    assert broken_rules(policy, "pay_back", owner, {}) == ("a_manager_agrees",)
    assert broken_rules(policy, "pay_back", owner, {"is_owner": [True, False]}, True) == ("owners_only",)
    assert broken_rules(policy, "pay_back", shop_facts(is_owner=None), {}, True) == ("owners_only",)
    assert broken_rules(policy, "pay_back", shop_facts(is_owner=1), {}, True) == ("owners_only",)
