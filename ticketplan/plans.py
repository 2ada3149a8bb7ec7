"""A plan for facts that a person gives, for `ticketplan.plan` and the command of that name."""

from dataclasses import dataclass
from typing import Any

from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import Facts, Value, spell
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Planner, Status


@dataclass(frozen=True)
class PlanResult:
    """Its attributes are the keys that `ticketplan plan --json` prints."""

    status: Status
    steps: list[str]
    """The names of the actions, in order."""
    cost: float
    goals: list[str]
    unmet: list[dict[str, Any]]
    active: list[str]
    facts: dict[str, Value | None]
    """All the policy's facts, as the planner saw them. None is unknown."""


def plan(policy: Policy, facts: Facts | None = None, *, budget: int | None = None) -> PlanResult:
    """Plan without acting. A fact that is left out takes its default, and one given as None is unknown.

    `budget` is how many states the search may expand. Raises UsageError for a fact or value that the policy lacks.
    """
    known = policy.starting_facts() | {name: _value(policy, name, given) for name, given in (facts or {}).items()}
    found: dict[str, Any] = Planner(policy).plan(known, budget=budget or DEFAULT_BUDGET).to_json()
    return PlanResult(**found, facts=known)


def _value(policy: Policy, name: str, given: Value | None) -> Value | None:
    text = spell(given)
    if name not in policy.facts:
        raise UsageError(f"{name}={text}: {unknown('fact', name, policy.facts)}")
    try:
        return None if given is None else policy.facts[name].parse(text)
    except ValueError as error:
        if text.lower() != "unknown":
            raise UsageError(f"{name}={text}: {error}") from None
        return None
