"""Planning under doubt: what may go ahead whichever plausible value is the true one."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import and_, or_
from typing import Any

from ticketplan.planner.policy.values import Facts, Plausible
from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Move, met
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Plan, Planner
from ticketplan.planner.search.readings import Answered, Readings
from ticketplan.planner.search.step_order import reaches
from ticketplan.planner.search.version import VERSION

MAX_COMBINATIONS = 1024
_BUDGETS_FOR_DOUBT = 5
"""The plans for all the other combinations share this many times the budget of one."""

_BARS_OF_ONE_CALL = ("once", "done_otherwise", "gives_false", "refused", "failed", "unanswerable")
"""The reasons for a bar that say nothing of the same action with other arguments."""

_NOTHING_ANSWERED = Answered()


@dataclass(frozen=True)
class Decision:
    plan: Plan
    """For the most likely values."""

    steps: tuple[str, ...]
    """What may go ahead: the steps that the plans for all plausible values have, and can take first."""

    doubts: tuple[str, ...] = ()
    """The unsure facts that change the other steps, what they send, or the unmet goals."""


def decide_on(
    planner: Planner,
    facts: Mapping[str, Mapping[str, Any]],
    barred: Mapping[str, str] | tuple[()],
    budget: int,
    version: int = VERSION,
) -> Decision:
    """Takes facts and bars as the audit log holds them, so that a decision depends on nothing that its replay lacks."""
    values = {name: fact["value"] for name, fact in facts.items()}
    doubtful = {
        name: fact["plausible"]
        for name, fact in facts.items()
        if len(fact.get("plausible", ())) > 1 and not fact.get("assumed")
    }
    if not doubtful:
        return decide(planner, values, doubtful, barred, budget)
    answered = Answered(
        {name for name, fact in facts.items() if fact.get("origin") in ("record", "simulated")},
        {name for name, reason in dict(barred).items() if reason in _BARS_OF_ONE_CALL},
    )
    return decide(planner, values, doubtful, barred, budget, answered=answered, version=version)


def decide(
    planner: Planner,
    facts: Facts,
    plausible: Plausible,
    barred: Collection[str] = (),
    budget: int = DEFAULT_BUDGET,
    *,
    answered: Answered = _NOTHING_ANSWERED,
    version: int = VERSION,
) -> Decision:
    """`plausible` has entries for the unsure facts only. One whose `when_unsure` is not ask is taken as given.

    If there are too many combinations, or they run over budget, nothing goes ahead and every fact that might matter
    is a doubt.
    """
    encoding = planner.encoding
    state, allowed = encoding.state(facts), encoding.allowed(barred)
    plan = planner.plan_from(state, allowed, Meter(budget))
    if not plausible or plan.status == "over_budget":
        return Decision(plan, plan.steps)
    readings = Readings(planner, state, allowed, plausible, answered if version > 1 else None)
    choices, unsettled = readings.choices, reduce(or_, readings.unsettled.values(), 0)
    if not (choices or unsettled):
        return Decision(plan, plan.steps)
    too_much = Decision(plan, (), tuple(field.name for field in choices))
    if math.prod(map(len, choices.values())) > MAX_COMBINATIONS:
        return too_much
    courses, shared = {}, Meter(budget * _BUDGETS_FOR_DOUBT)
    for chosen in product(*choices.values()):
        situation = readings.situation(chosen)
        other = plan if situation == (state, allowed) else planner.plan_from(*situation, shared)
        if other.status == "over_budget":
            return too_much
        courses[chosen] = _Course(planner, situation[0], other)
    steps = _go_ahead(list(courses.values()), unsettled, reorder=version > 1)
    left = reduce(or_, (course.actions for course in courses.values()), 0)
    changing = {
        field
        for at, (field, (likeliest, *_)) in enumerate(choices.items())
        if any(one.differs(courses[*chosen[:at], likeliest, *chosen[at + 1 :]]) for chosen, one in courses.items())
    }
    doubts = (field.name for field, actions in readings.unsettled.items() if field in changing or actions & left)
    return Decision(plan, steps, tuple(doubts))


class _Course:
    """What is left of one reading's plan."""

    def __init__(self, planner: Planner, state: int, plan: Plan) -> None:
        self._planner, self._state, self._plan = planner, state, plan
        self.steps = [planner.encoding.move_named[name] for name in plan.steps]
        self._aims = [aim for aim in planner.encoding.aims if aim.name in plan.goals]

    def can_take_first(self, step: Move, unsettled: int, *, reorder: bool) -> bool:
        if step not in self.steps:
            return False
        at = self.steps.index(step)
        if not reorder or (at == 0 and not (unsettled and self.actions & unsettled)):
            return at == 0
        passed, state, after = self.steps[:at], self._state, self._state & ~step.writes | step.sets
        return (
            reaches([step, *passed, *self.steps[at + 1 :]], state, self._aims)
            # The rest is planned again once the doubt is settled, and a goal that is no longer active would be lost.
            and all(met(aim.when, after) or met(aim.want, after) for aim in self._aims if met(aim.when, state))
            and not any(self._planner.fact_uses.builds_on(step.name, other.name) for other in passed)
        )

    @property
    def actions(self) -> int:
        return sum({1 << step.index for step in self.steps})

    def take(self, step: Move) -> None:
        self.steps.remove(step)
        self._state = self._state & ~step.writes | step.sets

    def differs(self, other: "_Course") -> bool:
        unmet, others = ([unmet.goal for unmet in course._plan.unmet] for course in (self, other))
        return self.steps != other.steps or unmet != others


def _go_ahead(courses: Sequence[_Course], unsettled: int, *, reorder: bool) -> tuple[str, ...]:
    """Again and again, takes the earliest step of the first plan that every plan can take first."""
    common = reduce(and_, (course.actions for course in courses)) & ~unsettled

    def is_safe(step: Move) -> bool:
        return bool(common >> step.index & 1) and all(
            course.can_take_first(step, unsettled, reorder=reorder) for course in courses
        )

    taken = []
    while step := next(filter(is_safe, courses[0].steps), None):
        taken.append(step.name)
        for course in courses:
            course.take(step)
    return tuple(taken)
