"""A plan for facts that a person gives, for `ticketplan.plan` and the command of that name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import PENDING, read_fact
from ticketplan.planner.policy.requests.obstacles import obstacles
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
    """The policy's own facts and those of the requests that were made, as the planner saw them. None is unknown."""


def plan(
    policy: Policy, facts: Facts | None = None, *, requests: Iterable[str] = (), budget: int | None = None
) -> PlanResult:
    """Plan without acting. A fact that is left out takes its default, and one given as None is unknown.

    `requests` are those that the customer has just made, as is any whose fact is given. `budget` is how many states
    the search may expand. Raises UsageError for a request, fact or value that the policy lacks.
    """
    given = {name: _value(policy, name, value) for name, value in (facts or {}).items()}
    made = list(requests)
    if odd := [name for name in made if name not in policy.requests]:
        raise UsageError(f"{odd[0]}: {unknown('request', odd[0], policy.requests)}")
    made += [name for name, cluster in policy.compiled.items() if not given.keys().isdisjoint(cluster.facts)]
    computed = _of_new_requests(policy, made)
    policy = policy.with_requests(dict.fromkeys(made))
    known = policy.starting_facts() | computed | given
    known |= obstacles(policy, known) | given
    found: dict[str, Any] = Planner(policy).plan(known, budget=budget or DEFAULT_BUDGET).to_json()
    return PlanResult(**found, facts=known)


def _of_new_requests(policy: Policy, names: list[str]) -> dict[str, Value]:
    """Nothing has been read, asked or checked."""
    own = [*map(read_fact, policy.shared_reads), *(fact for name in names for fact in policy.compiled[name].facts)]
    facts: dict[str, Value] = {name: PENDING if PENDING in policy.facts[name].values else False for name in own}
    return facts | {f"{name}.open": True for name in names}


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
