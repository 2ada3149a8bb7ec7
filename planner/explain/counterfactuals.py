"""Why an action is not in a plan, and the smallest change of facts that would have put it there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Literal

from ticketplan.planner.errors import unknown
from ticketplan.planner.explain.phrases import listing, named, number, stating
from ticketplan.planner.policy.values import Facts, Value, spell
from ticketplan.planner.search.blockers import roots
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import Aim, Encoding, Field, Move, alike, met, tests_of
from ticketplan.planner.search.goal_groups import Reach
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Plan, Planner

CHANGE_BUDGET = 300_000
"""Units of work in the search for a change: one to look at a candidate, and more to plan for it."""

Reason = Literal[
    "planned", "barred", "serves_no_goal", "no_active_goal", "blocked", "goal_unmet", "not_needed", "cheaper_rival",
    "over_budget",
]  # fmt: skip


@dataclass(frozen=True)
class WhyNot:
    action: str
    reason: Reason
    words: str
    goals: tuple[str, ...] = ()
    """The goals that the reason speaks of."""

    blocked_by: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    """The plan's steps that do its job."""

    change: dict[str, Value | None] | None = None
    """The fewest facts to change, with any bar on the action lifted. None if no change was found."""

    complete: bool = True
    """False if the search for a change was cut short: there may be one, or a smaller one."""

    def to_json(self) -> dict[str, object]:
        lists = {"goals": list(self.goals), "blocked_by": list(self.blocked_by), "rivals": list(self.rivals)}
        return vars(self) | lists


def why_not(
    planner: Planner, action: str, facts: Facts, barred: Collection[str] = (), budget: int = CHANGE_BUDGET
) -> WhyNot:
    """Raises ValueError, naming the nearest action, if the policy has no such action."""
    encoding = planner.encoding
    if action not in encoding.move_named:
        raise ValueError(unknown("action", action, encoding.move_named))
    plan = planner.plan(facts, barred)
    if action in plan.steps:
        return WhyNot(
            action, "planned", f"'{action}' is in the plan, as step {plan.steps.index(action) + 1}.", change={}
        )
    move, state = encoding.move_named[action], encoding.state(facts)
    anything = Reach(encoding, sum(field.mask for field in encoding.fields.values()), encoding.allowed())
    served = [aim for aim in encoding.aims if anything.groups([aim])[0].actions >> move.index & 1]
    if not served:
        return WhyNot(action, "serves_no_goal", f"'{action}' gives nothing that could lead to any goal.")
    allowed = encoding.allowed(barred) | 1 << move.index
    if action in barred:
        answer = WhyNot(action, "barred", f"'{action}' is barred.")
    else:
        answer = _reason(encoding, move, facts, allowed, plan, served)
    search = _ChangeSearch(planner, move, allowed, served, Meter(budget))
    change = search.smallest(state, _alternatives(encoding, anything, move, state))
    return replace(
        answer, words=f"{answer.words} {_advice(answer, change, search)}", change=change, complete=search.complete
    )


def _reason(encoding: Encoding, move: Move, facts: Facts, allowed: int, plan: Plan, served: list[Aim]) -> WhyNot:
    action, state = move.name, encoding.state(facts)
    reach = Reach(encoding, state, allowed)
    active = [aim for aim in served if aim.name in plan.active]
    blocked_by, bars = ((), ()) if reach.live(move.needs) else roots(encoding, reach, allowed, move.needs)
    if not active:
        goals = tuple(aim.name for aim in served)
        failing = encoding.names(
            state & sum({t.field.mask for aim in served for t in tests_of(aim.when) if state & t.forbid})
        )
        words = f"No goal that '{action}' serves ({named(goals)}) is active, because {stating(facts, failing)}."
        if blocked_by:
            words += f" Nor could it run while {stating(facts, blocked_by)}."
        return WhyNot(action, "no_active_goal", words, goals, tuple(dict.fromkeys(failing + blocked_by)))
    goals = tuple(aim.name for aim in active)
    if blocked_by:
        words = f"'{action}' cannot run while {stating(facts, blocked_by)}"
        return WhyNot(action, "blocked", words + (f", with {named(bars)} barred." if bars else "."), goals, blocked_by)
    if plan.status == "over_budget":
        return WhyNot(action, "over_budget", "The search ran over its budget, so there is no plan.", goals)
    pursued = [aim for aim in active if aim.name in plan.goals and not met(aim.want, state)]
    unmet = [entry for entry in plan.unmet if entry.goal in goals]
    if unmet and not pursued:
        goals = tuple(entry.goal for entry in unmet)
        blocked_by = tuple(dict.fromkeys(name for entry in unmet for name in entry.blocked_by))
        words = f"'{action}' serves {named(goals)}, which cannot be reached because of {listing(blocked_by)}."
        return WhyNot(action, "goal_unmet", words, goals, blocked_by)
    if not pursued or not move.sets & ~state:
        what = "what it gives already holds" if pursued else f"what it serves ({named(goals)}) is already met"
        return WhyNot(action, "not_needed", f"'{action}' is not needed: {what}.", goals)
    steps = [encoding.move_named[name] for name in dict.fromkeys(plan.steps)]
    helping = sum(group.actions for group in reach.groups(pursued))
    rivals = [s for s in steps if s.writes & move.writes] or [s for s in steps if helping >> s.index & 1]
    goals, names = tuple(aim.name for aim in pursued), tuple(step.name for step in rivals)
    words = (
        f"The plan reaches {named(goals)} through {named(names)} and costs {number(plan.cost)} in all;"
        f" no plan with '{action}' (cost {number(move.cost / encoding.cost_scale)}) is cheaper."
    )
    return WhyNot(action, "cheaper_rival", words, goals, rivals=names)


def _alternatives(encoding: Encoding, anything: Reach, move: Move, state: int) -> dict[Field, list[int]]:
    """For each fact that could matter to the action, one known value of each other kind that the policy tells apart."""
    group = next(group for group in anything.groups(encoding.aims) if group.actions >> move.index & 1)
    tests = tests_of(
        *(c for aim in group.aims for c in (aim.when, aim.want)), *(m.needs for m in anything.moves_of(group))
    )
    others = {}
    for field in encoding.fields.values():
        kinds = [kind & ~field.unknown for kind in alike(field.mask, tests) if not kind & state]
        if any(kinds):
            others[field] = [kind & -kind for kind in kinds if kind]
    return others


class _ChangeSearch:
    def __init__(self, planner: Planner, move: Move, allowed: int, served: list[Aim], meter: Meter) -> None:
        self._planner, self._move, self._allowed, self._served, self._meter = planner, move, allowed, served, meter
        self.complete = True
        self.ruled_out = 0
        """No change of this many facts or fewer will do."""

    def smallest(self, state: int, others: dict[Field, list[int]]) -> dict[str, Value | None] | None:
        try:
            for change in self._changes(others):
                if self._has_action(state & ~sum(field.mask for field in change) | sum(change.values())):
                    return {field.name: field.values(bit)[0] for field, bit in change.items()}
        except SearchBudgetError:
            self.complete = False
        return None

    def _changes(self, others: dict[Field, list[int]]) -> Iterator[dict[Field, int]]:
        for size in range(len(others) + 1):
            for fields in combinations(others, size):
                for bits in product(*(others[field] for field in fields)):
                    yield dict(zip(fields, bits, strict=True))
            if self.complete:
                self.ruled_out = size

    def _has_action(self, state: int) -> bool:
        encoding = self._planner.encoding
        self._meter.spend()
        if not any(met(aim.when, state) for aim in self._served):
            return False
        self._meter.spend(1 + len(encoding.moves) // 4)
        if not Reach(encoding, state, self._allowed).actions >> self._move.index & 1:
            return False
        meter = Meter(DEFAULT_BUDGET)
        plan = self._planner.plan_from(state, self._allowed, meter)
        self._meter.spend(len(encoding.moves) + 10 * (DEFAULT_BUDGET - meter.left))
        if plan.status == "over_budget":
            self.complete = False
        return self._move.name in plan.steps


def _advice(answer: WhyNot, change: dict[str, Value | None] | None, search: _ChangeSearch) -> str:
    if change is not None:
        conditions = ["it were not barred"] if answer.reason == "barred" else []
        conditions += [f"{name} were {spell(value)}" for name, value in change.items()]
        return f"It would be in the plan if {listing(conditions)}."
    if search.complete:
        return "No change of the facts to other known values would put it in the plan."
    tried = (
        f"No change of up to {search.ruled_out} of the facts would put it in the plan, and the"
        if search.ruled_out
        else "The"
    )
    return f"{tried} search for a change that would was cut short."
