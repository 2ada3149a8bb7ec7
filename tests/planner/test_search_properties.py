import random
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import pytest

from tests.support import brute_force
from tests.support.random_policies import random_policy, random_situation, random_workflow, values_of
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.rules import broken_rules
from ticketplan.planner.search import astar
from ticketplan.planner.search import planner as search
from ticketplan.planner.search.decisions import decide
from ticketplan.planner.search.planner import Planner


def compare_on_random_policy(seed, **sizes):
    data = random_policy(seed, **sizes)
    return compare_with_brute_force(seed, data, *random_situation(seed, data))


def compare_with_brute_force(seed, data, facts, barred=()):
    plan = Planner(Policy.model_validate(data)).plan(facts, barred)
    kept, unmet, cost, steps = brute_force.best_plan(data, facts, barred)
    assert (list(plan.goals), [u.goal for u in plan.unmet]) == (kept, unmet), seed
    assert (plan.cost, sorted(plan.steps)) == (float(cost), steps), seed
    assert brute_force.meets(data, facts, plan.steps, kept), seed
    expected = ("partial" if kept else "unreachable") if unmet else ("found" if steps else "nothing_to_do")
    assert plan.status == expected, seed
    for blocked in plan.unmet:
        assert blocked.blocked_by, seed
        assert set(blocked.barred) <= set(barred), seed
        assert set(blocked.conflicts_with) <= set(kept), seed
        together = data | {"goals": [g for g in data["goals"] if g["name"] in (*blocked.conflicts_with, blocked.goal)]}
        assert brute_force.best_plan(together, facts, barred)[1] == [blocked.goal], seed
    return plan


def test_plans_equal_brute_force_on_thousands_of_policies():
    plans = [compare_on_random_policy(seed) for seed in range(3000)]
    statuses = Counter(plan.status for plan in plans)
    assert min(statuses[status] for status in ("found", "partial", "unreachable", "nothing_to_do")) > 200
    assert sum(any(unmet.conflicts_with for unmet in plan.unmet) for plan in plans) > 200


@pytest.mark.parametrize(("heuristic", "first"), [("quick", 0), ("lm-cut", 1000)])
def test_long_plans_equal_brute_force_with_either_heuristic(monkeypatch, heuristic, first):
    if heuristic == "lm-cut":
        monkeypatch.setattr(astar, "_quick_expansions", lambda size: 1)
    plans = [compare_with_brute_force(seed, *random_workflow(seed)) for seed in range(first, first + 200)]
    assert sum(len(plan.steps) >= 5 for plan in plans) > 60
    for seed in range(first, first + 100):
        compare_on_random_policy(seed, facts=7, actions=14, goals=6)


def test_plans_equal_brute_force_when_no_search_ends_within_its_trial(monkeypatch):
    monkeypatch.setattr(search._Planning, "_briefly", lambda *_: None)
    assert any([compare_on_random_policy(seed, goals=6).unmet for seed in range(6000, 6400)])  # noqa: C419


def test_a_small_budget_gives_the_same_plan_or_over_budget_and_nothing_else():
    statuses = Counter()
    for seed in range(500):
        data = random_policy(seed, facts=8, actions=16)
        planner, situation = Planner(Policy.model_validate(data)), random_situation(seed, data)
        full, short = planner.plan(*situation), planner.plan(*situation, budget=seed % 8)
        statuses[short.status] += 1
        assert short in (full, search.Plan("over_budget", active=full.active)), seed
    assert 50 < statuses["over_budget"] < 450


def test_no_step_for_a_lower_goal_comes_first_unless_it_must():
    checked = 0
    for seed in range(500):
        data, facts = random_workflow(seed)
        plan = Planner(Policy.model_validate(data)).plan(facts)
        steps = list(plan.steps)
        top = plan.goals[:1]
        done_after = min(
            length
            for length in range(len(steps) + 1)
            if all(brute_force.meets(data, facts, steps[:end], top) for end in range(length, len(steps) + 1))
        )
        for place in range(done_after - 1):
            sooner = steps[:place] + steps[place + 1 : done_after]
            postponed = [*sooner, steps[place], *steps[done_after:]]
            checked += 1
            assert not (
                brute_force.meets(data, facts, postponed, plan.goals)
                and all(brute_force.meets(data, facts, postponed[:n], top) for n in range(len(sooner), len(steps)))
            ), seed
    assert checked > 100


def random_doubt(seed, data):
    rng = random.Random(seed)
    unsure = rng.sample(list(data["facts"]), 3)
    return {name: rng.sample(values_of(data["facts"][name]), 2) for name in data["facts"] if name in unsure}


def variants(facts, plausible):
    lists = [[facts[name], *values] for name, values in plausible.items()]
    return [facts | dict(zip(plausible, values, strict=True)) for values in product(*lists)]


def test_version_1_takes_the_steps_that_the_plans_for_every_plausible_combination_begin_with():
    with_doubt = going_ahead = 0
    for seed in range(500):
        data = random_policy(seed, facts=7, actions=10)
        planner = Planner(Policy.model_validate(data))
        (facts, barred), plausible = random_situation(seed, data), random_doubt(seed, data)
        plans = {brute_force.key(v): planner.plan(v, barred) for v in variants(facts, plausible)}
        outcome = {key: (plan.steps, [unmet.goal for unmet in plan.unmet]) for key, plan in plans.items()}
        doubts = [
            name
            for name in plausible
            if any(
                outcome[brute_force.key(v)] != outcome[brute_force.key(v | {name: facts[name]})]
                for v in variants(facts, plausible)
            )
        ]
        shared = plans[brute_force.key(facts)].steps
        while any(plan.steps[: len(shared)] != shared for plan in plans.values()):
            shared = shared[:-1]
        decision = decide(planner, facts, plausible, barred, version=1)
        assert (decision.plan, decision.steps, list(decision.doubts)) == (planner.plan(facts, barred), shared, doubts)
        with_doubt += bool(doubts)
        going_ahead += bool(doubts and shared)
    assert 150 < with_doubt < 480
    assert going_ahead > 5


def test_the_rule_check_equals_trying_every_plausible_combination():
    verdicts = Counter()
    for seed in range(600):
        data = random_policy(seed, rules=3)
        policy, (facts, _), plausible = (
            Policy.model_validate(data),
            random_situation(seed, data),
            random_doubt(seed, data),
        )
        for rule, approved in product(data["rules"], (False, True)):
            expected = any(brute_force.forbids(rule, variant) for variant in variants(facts, plausible))
            expected &= not (approved and rule.get("unless_approved"))
            verdicts[expected] += 1
            assert (rule["name"] in broken_rules(policy, rule["never"], facts, plausible, approved)) == expected, seed
    assert min(verdicts[True], verdicts[False]) > 300


DIGEST = """
import hashlib
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.search.planner import Planner
from tests.support.random_policies import random_policy, random_situation, random_workflow
digest = hashlib.sha256()
for seed in range(120):
    data, facts = random_workflow(seed, facts=14, actions=26, goals=7)
    barred = []
    if seed % 2:
        data = random_policy(seed, facts=10, actions=20, goals=6)
        facts, barred = random_situation(seed, data)
    policy = Policy.model_validate(data)
    planner = Planner(policy)
    plans = [planner.plan(facts, set(barred), budget).to_json() for budget in (10, 30, 300)]
    digest.update(repr((policy.hash, plans)).encode())
print(digest.hexdigest())
"""


def test_versions_1_and_2_give_the_same_plans_for_ever_under_any_hash_seed():
    """Recorded decisions depend on this digest. If it changes, the planner needs a new VERSION."""
    root = Path(__file__).parents[2]
    digests = {
        subprocess.check_output([sys.executable, "-c", DIGEST], env={"PYTHONHASHSEED": seed}, cwd=root, text=True)
        for seed in ("0", "4242")
    }
    assert digests == {"a8d7458335c4bfdf0305b110861134f8663c2f86d6ea0d31e97494ed62ee4670\n"}
