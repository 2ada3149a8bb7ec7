"""Doubt holds back only what depends on it."""

import random
from collections import Counter
from itertools import product

import pytest

from tests.support import brute_force
from tests.support.random_policies import random_policy, random_situation, random_workflow, values_of
from tests.support.small_policies import small
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.rules import broken_rules
from ticketplan.planner.proofs.prover import prove
from ticketplan.planner.search.decisions import decide, decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner


def doubtful_workflow(seed):
    """Long plans, with text facts that switch goals and actions on, and that some templates name."""
    rng, (data, facts) = random.Random(seed), random_workflow(seed, goals=5)
    own = [name for name in facts if name != "status"]
    texts = {name: {"from": "text", "values": ["x", "y", "z"]} for name in ("t0", "t1")}
    data["facts"] |= texts
    for goal in data["goals"]:
        goal["when"] = {rng.choice(list(texts)): rng.sample("xyz", 2)} if rng.random() < 0.4 else {}
        goal["when"] |= {rng.choice(own): False} if rng.random() < 0.3 else {}
    for action in data["actions"]:
        if isinstance(action["needs"], dict) and rng.random() < 0.1:
            action["needs"][rng.choice(list(texts))] = rng.sample("xyz", 2)
        if rng.random() < 0.15:
            action["do"] = {"note": {"text": f"{{{{ facts.{rng.choice([*texts, *texts, *own])} }}}}"}}
    plausible = {name: rng.sample("xyz", rng.randint(1, 3)) for name in texts}
    return data, facts | {name: values[0] for name, values in plausible.items()}, plausible, []


def doubtful_tangle(seed):
    rng, data = random.Random(seed), random_policy(seed, facts=7, actions=10, rules=3)
    facts, barred = random_situation(seed, data)
    unsure = rng.sample(list(data["facts"]), 2)
    return data, facts, {n: rng.sample(values_of(f), 2) for n, f in data["facts"].items() if n in unsure}, barred


def readings_of(facts, plausible):
    lists = [[facts[name], *values] for name, values in plausible.items()]
    return [facts | dict(zip(plausible, values, strict=True)) for values in product(*lists)]


def by_the_rule(data, planner, facts, plausible, barred):
    """The steps and the doubts, with every reading planned and every order tried on plain data."""
    actions = {action["name"]: action for action in data["actions"]}
    named = {name: a["do"]["note"]["text"][9:-3] for name, a in actions.items() if "do" in a}
    readings = readings_of(facts, plausible)
    states, plans = list(readings), [planner.plan(reading, barred) for reading in readings]
    rests = [list(plan.steps) for plan in plans]

    def differs(step):
        return len({reading.get(named.get(step)) for reading in readings}) > 1

    def works_first(step, state, plan, rest):
        if step not in rest:
            return False
        at, after = rest.index(step), state | actions[step]["gives"]
        loses_a_goal = any(
            brute_force.holds(goal.get("when"), state)
            and not brute_force.holds(goal.get("when"), after)
            and not brute_force.holds(goal["want"], after)
            for goal in data["goals"]
            if goal["name"] in plan.goals
        )
        return (
            brute_force.meets(data, state, [step, *rest[:at], *rest[at + 1 :]], plan.goals)
            and not any(named.get(step) in actions[earlier]["gives"] for earlier in rest[:at])
            and not (loses_a_goal and (at or any(map(differs, rest))))
        )

    steps = []
    while ready := [
        step
        for step in rests[0]
        if not differs(step) and all(works_first(step, *one) for one in zip(states, plans, rests, strict=True))
    ]:
        steps.append(ready[0])
        states = [state | actions[ready[0]]["gives"] for state in states]
        for rest in rests:
            rest.remove(ready[0])
    left = {
        brute_force.key(reading): ([(s, reading.get(named.get(s))) for s in rest], [one.goal for one in plan.unmet])
        for reading, rest, plan in zip(readings, rests, plans, strict=True)
    }
    doubts = [
        name
        for name in plausible
        if any(left[brute_force.key(one)] != left[brute_force.key(one | {name: facts[name]})] for one in readings)
    ]
    return tuple(steps), tuple(doubts)


@pytest.mark.parametrize(("make", "at_least"), [(doubtful_workflow, 30), (doubtful_tangle, 5)])
def test_decisions_equal_the_rule_tried_on_every_reading(make, at_least):
    seen = Counter()
    for seed in range(500):
        data, facts, plausible, barred = make(seed)
        planner = Planner(Policy.model_validate(data))
        decision, first = (decide(planner, facts, plausible, barred, version=version) for version in (2, 1))
        assert (decision.steps, decision.doubts) == by_the_rule(data, planner, facts, plausible, barred), seed
        assert decision.plan == first.plan, seed
        assert decision.doubts or sorted(decision.steps) == sorted(decision.plan.steps), seed
        if make is doubtful_tangle:
            assert decision.steps[: len(first.steps)] == first.steps, seed
        seen.update(more=len(decision.steps) > len(first.steps), fewer=len(decision.steps) < len(first.steps))
    assert seen["more"] >= at_least
    assert make is doubtful_tangle or seen["fewer"] >= at_least


def test_no_step_that_goes_ahead_breaks_a_proved_rule_under_any_reading():
    out_of_turn = 0
    for seed in range(300):
        data, facts, plausible, _ = doubtful_workflow(seed)
        values = [(name, value) for name in facts for value in values_of(data["facts"][name])]
        data["rules"] = [
            {"name": f"{action['name']} {name} {value}", "never": action["name"], "when": {name: value}}
            for action in data["actions"]
            for name, value in random.Random(seed).sample(values, 6)
        ]
        policy = Policy.model_validate(data)
        decision = decide(Planner(policy), facts, plausible)
        if decision.steps == decision.plan.steps[: len(decision.steps)]:
            continue
        out_of_turn += 1
        unproved = {violation.rule for violation in prove(policy).violations}
        for step in decision.steps:
            assert set(broken_rules(policy, step, facts, plausible)) <= unproved, seed
            facts = facts | policy.action(step).gives
    assert out_of_turn > 20


def decided(actions, more_facts="", known=None, barred=(), goal="{name: g, want: {done: true}}"):
    """The model is unsure whether the product is a or b. Tagging never depends on it."""
    policy = small(f"""
facts:
  product: {{from: text, values: [a, b, c]}}
  done: {{from: agent}}
  tagged: {{from: agent}}
  {more_facts}
goals: [{goal}, {{name: tag, want: {{tagged: true}}}}]
actions: [{actions}, {{name: tag, gives: {{tagged: true}}}}]
""")
    facts = {name: {"value": value, "origin": "agent"} for name, value in policy.starting_facts().items()}
    facts |= {"product": {"value": "a", "origin": "model", "plausible": ["a", "b"]}} | (known or {})
    decision = decide_on(Planner(policy), facts, barred, DEFAULT_BUDGET)
    return decision.steps, decision.doubts


HELD, FREE = (("tag",), ("product",)), (("act", "tag"), ())


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('do: {update: {team: "{{ facts.product }}"}}', HELD),
        ('do: {update: {fields: {"{{ facts.product }}": 1}}}', HELD),
        ("do: {note: {text: \"{{ facts['product'].upper() }}\"}}", HELD),
        ("do: {note: {text: \"{{ facts.get('product') }}\"}}", HELD),
        ('do: {note: {text: "{% set all = facts %}{{ all.product }}"}}', HELD),
        ('do: {note: {text: "{{ facts[ticket.title] }}"}}', HELD),
        ('once: "voucher {{ facts.product }}"', HELD),
        ('approval: {person: "{{ facts.product }}@shop.test"}', HELD),
        ("do: {note: {text: \"{% if facts.product == 'a' %}A{% endif %}\"}}", HELD),
        ("do: {note: {text: \"{% if facts.product == 'c' %}C{% endif %}\"}}", FREE),
        ("do: {note: {text: \"{{ facts.product in ['b', 'c'] }}\"}}", HELD),
        ("do: {note: {text: \"{{ facts.product not in ['a', 'b'] }}\"}}", FREE),
        ("do: {note: {text: \"{{ facts.product in ['c', ticket.title] }}\"}}", HELD),
        ("do: {update: {team: \"{{ {'a': 'one', 'b': 'two'}[facts.product] }}\"}}", HELD),
        ("do: {update: {team: \"{{ {'a': 'one', 'b': 'one', 'c': 'two'}[facts.product] }}\"}}", FREE),
        ('do: {note: {text: "facts.product {{ facts.done }}"}}', FREE),
    ],
)
def test_a_step_waits_if_its_templates_tell_the_plausible_values_apart(written, expected):
    assert decided(f"{{name: act, gives: {{done: true}}, {written}}}") == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('{notify: {connection: chat, text: "{{ facts.product }} is down"}}', FREE),
        ('{update: {fields: {product: "{{ facts.product }}"}}}', FREE),
        ('{notify: {connection: chat, text: Down, to: ["{{ facts.product }}@shop.test"]}}', HELD),
        ('{update: {team: "{{ facts.product }}", fields: {product: "{{ facts.product }}"}}}', HELD),
        ('{reply: "{{ facts.product }} is down"}', HELD),
    ],
)
def test_a_fact_that_a_page_tells_holds_back_nothing_that_only_describes_the_ticket(written, expected):
    page = '{name: page, gives: {done: true}, cost: 9, do: {notify: {connection: chat, text: "{{ facts.product }}"}}}'
    assert decided(f"{{name: act, gives: {{done: true}}, do: {written}}}, {page}") == expected


LOOK_UP = '{name: look, gives: {stocked: true}, do: {http: {get: "/stock/{{ facts.product }}"}}}'
STOCKED = "stocked: {from: record, expr: results.look.count > 0}"


@pytest.mark.parametrize(
    ("written", "origin", "expected"),
    [
        ("needs: {stocked: true}", "record", HELD),
        ("needs: {stocked: true}", "person", FREE),
        ('do: {note: {text: "{{ results.look.count }}"}}', "record", HELD),
        ('do: {note: {text: "{{ facts.stocked }}"}}', "record", HELD),
        ("do: {note: {text: Hello}}", "record", FREE),
    ],
)
def test_what_was_looked_up_for_the_likeliest_value_says_nothing_of_the_others(written, origin, expected):
    actions = f"{LOOK_UP}, {{name: act, gives: {{done: true}}, {written}}}"
    assert decided(actions, STOCKED, {"stocked": {"value": True, "origin": origin}}) == expected


def test_a_look_up_that_was_never_made_raises_no_doubt():
    actions = f"{LOOK_UP}, {{name: act, needs: {{stocked: false}}, gives: {{done: true}}}}"
    fact = "stocked: {from: record, expr: results.look is defined}"
    assert decided(actions, fact, {"stocked": {"value": False, "origin": "record"}}) == FREE


@pytest.mark.parametrize(("reason", "expected"), [("once", HELD), ("refused", HELD), ("set_by_a_person", FREE)])
def test_a_bar_on_the_call_for_one_value_does_not_start_the_fallback_for_all(reason, expected):
    actions = (
        '{name: send, gives: {done: true}, once: "{{ facts.product }}"}, {name: act, gives: {done: true}, cost: 9}'
    )
    assert decided(actions, barred={"send": reason}) == expected


def test_a_step_waits_if_it_would_switch_off_the_goal_that_is_in_doubt():
    route = '{name: act, gives: {done: true}, do: {update: {team: "{{ facts.product }}"}}}'
    assert decided(route, goal="{name: g, when: {tagged: false}, want: {done: true}}") == ((), ("product",))


def test_a_policy_may_go_by_the_likeliest_value_unless_that_is_the_name_of_one():
    route = '{name: act, gives: {done: true}, do: {update: {team: "{{ facts.team }}"}}}'
    unsure = {"team": {"value": "x", "origin": "model", "plausible": ["x", "y"]}}
    assert decided(route, "team: {from: text, values: [x, y], when_unsure: likeliest}", unsure) == FREE
    named = small("facts: {team: {from: text, values: [x, likeliest], when_unsure: likeliest}}")
    assert named.facts["team"].assumed == "likeliest"


def test_a_step_does_not_pass_the_one_whose_result_it_names():
    actions = "{name: look, gives: {seen: true}}, {name: act, gives: {done: true}, once: '{{ results.look.id }}'}"
    goals = "{name: see, when: {product: a}, want: {seen: true}}, {name: g, want: {done: true}}"
    assert decided(actions, "seen: {from: agent}", goal=goals) == HELD
