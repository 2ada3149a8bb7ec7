import json
import random
import re
from collections import Counter
from itertools import combinations, product

import pytest

from tests.support import brute_force
from tests.support.random_policies import random_policy, random_situation, values_of
from ticketplan.planner.explain.counterfactuals import why_not
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs import gaps, usage
from ticketplan.planner.proofs.components import components, shared_steps
from ticketplan.planner.proofs.policy_check import check
from ticketplan.planner.proofs.prover import prove
from ticketplan.planner.search.planner import Planner


def test_verdicts_and_counterexamples_equal_brute_force_on_thousands_of_policies():
    lengths = Counter()
    for seed in range(2000):
        data = random_policy(seed, facts=5, actions=7, rules=4, sources=("text", "record", *["agent"] * 4))
        proof = prove(Policy.model_validate(data))
        states = brute_force.reachable_states(data, detail_values=2)
        found = {violation.rule: violation for violation in proof.violations}
        assert not proof.not_proved, seed
        for rule in data["rules"]:
            violation = found.get(rule["name"])
            length = violation and len(violation.steps)
            if length != brute_force.fewest_steps_to_break(data, rule, states):
                states = brute_force.reachable_states(data, detail_values=3)
                assert length == brute_force.fewest_steps_to_break(data, rule, states), seed
            lengths[length] += 1
            if violation:
                needs = next(action for action in data["actions"] if action["name"] == rule["never"]).get("needs")
                assert violation.steps[-1] == rule["never"], seed
                assert brute_force.holds(needs, violation.facts), seed
                assert brute_force.forbids(rule, violation.facts), seed
                shown = brute_force.key(violation.facts)
                assert any(brute_force.key({n: facts[n] for n in violation.facts}) == shown for facts, _ in states), (
                    seed
                )
        assert proof.proved == (not found)
    assert min(lengths[None], lengths[1], lengths[2]) > 500
    assert lengths[3] > 50


def covers(case, facts):
    listed = {name: values if isinstance(values, list) else [values] for name, values in case.facts.items()}
    return all(repr(facts[name]) in map(repr, values) for name, values in listed.items())


def has_impossible_returns(data):
    """The check's one approximation: it lets a detail return to facts that the ticket's other facts rule out."""
    views = [view for view, _ in brute_force.agent_states(data)]
    real = {brute_force.key(view) for view in views}
    return any(
        brute_force.key(now | {name: then[name] for name in then if data["facts"][name].get("per") == detail})
        not in real
        for now, then, detail in product(views, views, data["details"])
    )


@pytest.mark.parametrize("small_group", [0, usage._SMALL_GROUP])
def test_dead_ends_and_unused_actions_equal_brute_force_with_and_without_shortcuts(monkeypatch, small_group):
    monkeypatch.setattr(usage, "_SMALL_GROUP", small_group)
    totals, approximate = Counter(), 0
    for seed in range(500) if small_group else range(500, 620):
        data = random_policy(seed, facts=5, actions=7, goals=3)
        report = check(Policy.model_validate(data))
        assert report.complete, seed
        used = set()
        for facts, _ in brute_force.reachable_states(data, detail_values=2):
            _, unmet, _, steps = brute_force.best_plan(data, facts)
            used.update(steps)
            known = all(facts[name] is not None for name, fact in data["facts"].items() if fact["from"] != "agent")
            if known:
                assert {case.goal for case in report.dead_ends if covers(case, facts)} == set(unmet), seed
            lacking = {case.goal for case in report.missing_data if covers(case, facts)}
            assert lacking <= set(unmet) <= lacking | {case.goal for case in report.dead_ends}, seed
        unused = {action["name"] for action in data["actions"]} - used
        if set(report.unused_actions) != unused:
            assert has_impossible_returns(data), seed
            assert set(report.unused_actions) < unused, seed
            approximate += 1
        totals.update(dead=len(report.dead_ends), lacking=len(report.missing_data), used=len(used))
        totals.update(unused=len(report.unused_actions))
    assert min(totals.values()) > 5
    assert approximate <= 5


def clusters_with_shared_steps(seed):
    """Three random policies side by side, whose actions and goals may need two look-ups, or spoil them."""
    rng, data = random.Random(seed), random_policy(seed, facts=3, actions=4, goals=2)
    for prefix in "pq":
        other = json.dumps(random_policy(f"{prefix}{seed}", facts=3, actions=4, goals=2))
        other = json.loads(re.sub(r'"([fag]\d)"', rf'"{prefix}\1"', other))
        data["facts"] |= other["facts"]
        data["goals"] += other["goals"]
        data["actions"] += other["actions"]
    for entry in (*data["actions"], *data["goals"]):
        key = "needs" if "gives" in entry else rng.choice(["when", *["want"] * 19])
        if isinstance(entry.setdefault(key, {}), dict) and rng.random() < 0.5:
            entry[key][rng.choice(["read", "more"])] = rng.random() < 0.95
    data["facts"] |= {"read": {"from": "record", "expr": "requester.anything"}, "more": {"from": "agent"}}
    data["facts"]["may"] = {"from": "text"}
    data["actions"].insert(0, {"name": "read", "needs": {"may": True}, "gives": {"read": True}, "cost": 2})
    data["actions"].append({"name": "more", "needs": {"read": True, "more": False}, "gives": {"more": True}})
    return data


def test_checking_part_by_part_finds_the_same_dead_ends_and_calls_no_used_action_unused(monkeypatch):
    seen = Counter()
    for seed in range(80):
        data = clusters_with_shared_steps(seed)
        policy = Policy.model_validate(data)
        with monkeypatch.context() as patch:
            patch.setattr(gaps, "components", lambda policy: [policy])
            whole = check(policy)
        with monkeypatch.context() as patch:
            patch.setattr(gaps, "_LARGE", 0)
            split = check(policy)
        if not whole.complete:
            continue
        assert split.complete, seed
        assert check(policy).unused_actions == whole.unused_actions, seed
        assert set(split.unused_actions) <= set(whole.unused_actions), seed
        for draw in range(40):
            rng = random.Random(draw)
            facts = policy.starting_facts()
            facts |= {name: rng.choice(f.values) for name, f in policy.facts.items() if f.source != "agent"}
            unmet = {one.goal for one in Planner(policy).plan(facts).unmet}
            assert {case.goal for case in split.dead_ends if covers(case, facts)} == unmet, seed
        assert {case.goal for case in split.dead_ends} == {case.goal for case in whole.dead_ends}, seed
        is_split = len(components(policy, shared_steps(policy))) > len(components(policy))
        seen.update(split=is_split, exact=is_split and split.unused_actions == whole.unused_actions)
    assert seen["exact"] >= 0.9 * seen["split"] > 30


def test_a_check_that_runs_out_of_budget_says_so_and_claims_nothing_false():
    cut_short = 0
    for seed in range(120):
        policy = Policy.model_validate(random_policy(seed, rules=3))
        full, short = check(policy), check(policy, budget=seed * 5)
        assert (
            set(short.unused_actions) <= set(full.unused_actions) <= {*short.unused_actions, *short.undecided_actions}
        )
        assert all(case in full.dead_ends for case in short.dead_ends)
        assert short.violations == tuple(found for found in full.violations if found.rule not in short.not_proved)
        assert not (short.proved and not full.proved)
        assert not short.complete or (short.dead_ends, short.unused_actions) == (full.dead_ends, full.unused_actions)
        cut_short += not short.complete
    assert 20 < cut_short < 115


def fewest_changes(data, planner, action, facts, barred):
    for size in range(len(facts) + 1):
        for names in combinations(facts, size):
            for values in product(*(values_of(data["facts"][name]) for name in names)):
                if action in planner.plan(facts | dict(zip(names, values, strict=True)), barred).steps:
                    return size
    return None


def test_the_change_that_why_not_offers_works_and_is_the_smallest():
    sizes = Counter()
    for seed in range(200):
        data = random_policy(seed, facts=5, actions=7)
        planner, (facts, barred) = Planner(Policy.model_validate(data)), random_situation(seed, data)
        answer = why_not(planner, "a0", facts, barred)
        lifted = [name for name in barred if name != "a0"]
        size = None if answer.change is None else len(answer.change)
        assert answer.complete, seed
        assert size == fewest_changes(data, planner, "a0", facts, lifted), seed
        assert size is None or "a0" in planner.plan(facts | answer.change, lifted).steps, seed
        sizes[size] += 1
    assert min(sizes[None], sizes[0], sizes[1], sizes[2]) > 5
