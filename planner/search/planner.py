"""The planner: which goals can be kept, and the cheapest plan that meets them."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from ticketplan.planner.policy.fact_uses import FactUses
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import Facts
from ticketplan.planner.search.astar import search_group
from ticketplan.planner.search.blockers import Unmet, clash, feasible, roots
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import Aim, Encoding, Move, met
from ticketplan.planner.search.goal_groups import Group, Reach
from ticketplan.planner.search.step_order import arrange

DEFAULT_BUDGET = 10_000
"""States that one call may expand."""

_TRIAL_EXPANSIONS = 100

Status = Literal["found", "partial", "unreachable", "nothing_to_do", "over_budget"]


@dataclass(frozen=True)
class Plan:
    status: Status
    steps: tuple[str, ...] = ()
    cost: float = 0.0
    goals: tuple[str, ...] = ()
    """The goals kept, those already met included."""

    unmet: tuple[Unmet, ...] = ()
    active: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "status": self.status,
            "steps": list(self.steps),
            "cost": self.cost,
            "goals": list(self.goals),
            "unmet": [unmet.to_json() for unmet in self.unmet],
            "active": list(self.active),
        }


class Planner:
    """Compiles a policy once. It keeps nothing between calls, so threads may share it."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.encoding = Encoding(policy)

    @cached_property
    def fact_uses(self) -> FactUses:
        return FactUses(self.policy)

    def plan(self, facts: Facts, barred: Collection[str] = (), budget: int = DEFAULT_BUDGET) -> Plan:
        """A fact that is absent, or whose value is not in its list, is unknown."""
        return self.plan_from(self.encoding.state(facts), self.encoding.allowed(barred), Meter(budget))

    def plan_from(self, state: int, allowed: int, meter: Meter) -> Plan:
        """The same, for facts and bars that are already encoded."""
        active = [aim for aim in self.encoding.aims if met(aim.when, state)]
        names = tuple([aim.name for aim in active])
        if all(met(aim.want, state) for aim in active):
            return Plan("nothing_to_do", goals=names, active=names)
        planning = _Planning(self.encoding, state, allowed, meter)
        try:
            planning.pursue(active)
        except SearchBudgetError:
            return Plan("over_budget", active=names)
        kept = [aim for aim in active if aim in planning.runs]
        steps = [step for aim in kept for step in planning.runs[aim]]
        unmet = tuple([planning.unmet[aim] for aim in active if aim in planning.unmet])
        return Plan(
            status="found" if not unmet else "partial" if kept else "unreachable",
            steps=tuple([step.name for step in steps]),
            cost=sum([step.cost for step in steps]) / self.encoding.cost_scale,
            goals=tuple([aim.name for aim in kept]),
            unmet=unmet,
            active=names,
        )


class _Planning:
    """One call. Each active goal ends with its run of steps, or as unmet."""

    def __init__(self, encoding: Encoding, state: int, allowed: int, meter: Meter) -> None:
        self._encoding = encoding
        self._allowed = allowed
        self._meter = meter
        self._reach = Reach(encoding, state, allowed)
        self.runs: dict[Aim, list[Move]] = {}
        self.unmet: dict[Aim, Unmet] = {}

    def pursue(self, active: Sequence[Aim]) -> None:
        hopeful = []
        for aim in active:
            if self._reach.live(aim.want):
                hopeful.append(aim)
            else:
                self.unmet[aim] = Unmet(aim.name, *roots(self._encoding, self._reach, self._allowed, aim.want))
        for group in self._reach.groups(hopeful):
            # Usually all of a group's goals can be kept, and then one search is enough.
            if not self._briefly(group, partial(self._solve, group)):
                for part in self._reach.groups(self._keep(group)):
                    self._solve(part, self._meter)

    def _solve(self, group: Group, meter: Meter) -> bool:
        steps = search_group(self._reach, group, meter)
        if steps is not None:
            self.runs.update(zip(group.aims, arrange(steps, self._reach.start, group.aims), strict=True))
        return steps is not None

    def _keep(self, group: Group) -> list[Aim]:
        """Goes through the goals in order, and keeps each that can be reached together with those kept so far."""
        kept: list[Aim] = []
        for aim in group.aims:
            rivals = self._rivals(group, kept, aim)
            if rivals is None:
                kept.append(aim)
            else:
                self.unmet[aim] = clash(self._encoding, self._reach, self._allowed, aim, rivals)
        return kept

    def _rivals(self, group: Group, kept: list[Aim], aim: Aim) -> list[Aim] | None:
        """Kept goals that are enough to rule this one out, or None if it fits."""
        fits = self._briefly(group, partial(feasible, self._reach, [*kept, aim]))
        if fits:
            return None
        # Showing that many goals have no plan takes long, and the cause is nearly always one or two of them.
        for rivals in ([], *([rival] for rival in kept)):
            if not feasible(self._reach, [*rivals, aim], self._meter):
                return rivals
        return None if fits is None and feasible(self._reach, [*kept, aim], self._meter) else kept

    def _briefly(self, group: Group, search: Callable[[Meter], bool]) -> bool | None:
        """A search's answer if it comes soon, otherwise None."""
        allowance = min(self._meter.left, _TRIAL_EXPANSIONS + 4 * group.actions.bit_count())
        trial = Meter(allowance)
        try:
            return search(trial)
        except SearchBudgetError:
            return None
        finally:
            self._meter.spend(allowance - trial.left)
