"""Planning under doubt: what may go ahead whichever plausible value is the true one."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from ticketplan.planner.policy.values import Facts, Plausible
from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Encoding, Field, Test, alike, members, possible, tests_of
from ticketplan.planner.search.goal_groups import Reach
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Plan, Planner

MAX_COMBINATIONS = 1024
_BUDGETS_FOR_DOUBT = 5
"""The plans for all the other combinations share this many times the budget of one."""


@dataclass(frozen=True)
class Decision:
    plan: Plan
    """For the most likely values."""

    steps: tuple[str, ...]
    """What may go ahead: the steps that the plans for all plausible values begin with."""

    doubts: tuple[str, ...] = ()
    """The unsure facts that change the steps or the unmet goals."""


def decide_on(
    planner: Planner, facts: Mapping[str, Mapping[str, Any]], barred: Collection[str], budget: int
) -> Decision:
    """Takes facts as the audit log holds them, so that a live decision depends on nothing that its replay lacks."""
    values = {name: fact["value"] for name, fact in facts.items()}
    doubtful = {
        name: fact["plausible"]
        for name, fact in facts.items()
        if len(fact.get("plausible", ())) > 1 and not fact.get("assumed")
    }
    return decide(planner, values, doubtful, barred, budget)


def decide(
    planner: Planner, facts: Facts, plausible: Plausible, barred: Collection[str] = (), budget: int = DEFAULT_BUDGET
) -> Decision:
    """`plausible` has entries for the unsure facts only. One with a value for `when_unsure` is taken as given.

    If there are too many combinations, or they run over budget, nothing goes ahead and every fact that might matter
    is a doubt.
    """
    encoding = planner.encoding
    state, allowed = encoding.state(facts), encoding.allowed(barred)
    plan = planner.plan_from(state, allowed, Meter(budget))
    choices = _choices(encoding, state, allowed, plausible) if plausible else {}
    if not choices or plan.status == "over_budget":
        return Decision(plan, plan.steps)
    too_much = Decision(plan, (), tuple(field.name for field in choices))
    if math.prod(map(len, choices.values())) > MAX_COMBINATIONS:
        return too_much
    settled = state & ~sum(field.mask for field in choices)
    outcomes, shared = {}, Meter(budget * _BUDGETS_FOR_DOUBT)
    for bits in product(*choices.values()):
        variant = settled | sum(bits)
        other = plan if variant == state else planner.plan_from(variant, allowed, shared)
        if other.status == "over_budget":
            return too_much
        outcomes[variant] = (other.steps, tuple(unmet.goal for unmet in other.unmet))
    doubts = tuple(
        field.name
        for field, bits in choices.items()
        if any(outcome != outcomes[variant & ~field.mask | bits[0]] for variant, outcome in outcomes.items())
    )
    return Decision(plan, _common_start([steps for steps, _ in outcomes.values()]), doubts)


def _choices(encoding: Encoding, state: int, allowed: int, plausible: Plausible) -> dict[Field, list[int]]:
    """For each unsure fact that might matter, one value of each kind that the policy tells apart."""
    unsure = [field for name, field in encoding.fields.items() if name in plausible and field.fact.assumed is None]
    values = state
    for field in unsure:
        values |= sum({field.bit(value) for value in plausible[field.name]})
    if values == state:
        return {}
    tests = _tests_that_matter(encoding, values, allowed)
    choices = {field: [kind & state or kind & -kind for kind in alike(values & field.mask, tests)] for field in unsure}
    return {field: bits for field, bits in choices.items() if len(bits) > 1}


def _tests_that_matter(encoding: Encoding, values: int, allowed: int) -> list[Test]:
    reach = Reach(encoding, values, allowed)
    whens = {aim: tuple(clause for clause in aim.when if possible(clause, values)) for aim in encoding.aims}
    aims = [aim for aim, when in whens.items() if when]
    tests = tests_of(*whens.values(), *(reach.live(aim.want) for aim in aims))
    for group in reach.groups([aim for aim in aims if reach.live(aim.want)]):
        tests += tests_of(*(reach.live(encoding.moves[index].needs) for index in members(group.actions)))
    return tests


def _common_start(plans: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    first, last = min(plans), max(plans)
    length = next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), len(first))
    return first[:length]
