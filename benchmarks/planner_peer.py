"""The benchmark's problems, put to langgoap's A* planner."""

from collections.abc import Callable

from langgoap.actions import ActionSpec
from langgoap.goals import GoalSpec
from langgoap.planner.astar import plan

from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import Facts


def prepare(policy: Policy, facts: Facts, limit_ms: float) -> Callable[[], float | None]:
    """A call that plans for all active goals and gives the cost, or None if it found no plan in time.

    langgoap's conditions are equalities, so each term becomes a true/false key of its own. Terms that no action
    changes are settled here, outside the time that is measured.
    """
    changed = {name for action in policy.actions for name in action.gives}
    wanted = []
    for goal in policy.goals:
        if holds(goal.when, facts):
            [clause] = goal.want.clauses
            wanted += clause
    ways = [
        (action, [term for term in clause if term.fact in changed])
        for action in policy.actions
        for clause in action.needs.clauses
        if all(term.fact in changed or term.accepts(facts[term.fact]) for term in clause)
    ]
    terms = {str(term): term for term in (*wanted, *(term for _, needs in ways for term in needs))}
    actions = [
        ActionSpec(
            name=action.name,
            preconditions={str(term): True for term in needs},
            effects={
                key: term.accepts(action.gives[term.fact]) for key, term in terms.items() if term.fact in action.gives
            },
            cost=action.cost,
        )
        for action, needs in ways
    ]
    start = {key: term.accepts(facts[term.fact]) for key, term in terms.items()}
    target = GoalSpec(conditions={str(term): True for term in wanted})

    def run() -> float | None:
        found = plan(start, target, actions, time_budget_ms=limit_ms)
        return None if found is None else float(found.total_cost)

    return run
