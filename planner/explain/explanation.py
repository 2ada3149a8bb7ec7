"""Why a plan came out as it did. It needs only what a decision records: the facts and the barred actions."""

from collections.abc import Collection
from dataclasses import dataclass

from ticketplan.planner.explain.phrases import listing, named, number, sequence, stating
from ticketplan.planner.policy.conditions import ALWAYS, Condition, holds
from ticketplan.planner.policy.model import Goal
from ticketplan.planner.policy.values import Facts
from ticketplan.planner.search.blockers import Unmet
from ticketplan.planner.search.planner import DEFAULT_BUDGET, Plan, Planner
from ticketplan.planner.search.step_order import contributions

MAX_ALTERNATIVES = 3


@dataclass(frozen=True)
class GoalAccount:
    goal: str
    state: str
    """inactive, met (already), planned, unmet, or undecided when the search ran over budget."""

    because: tuple[str, ...]
    """The facts that make it active, or keep it inactive."""

    words: str

    def to_json(self) -> dict[str, object]:
        return {"goal": self.goal, "state": self.state, "because": list(self.because), "words": self.words}


@dataclass(frozen=True)
class StepAccount:
    action: str
    cost: float
    serves: tuple[str, ...]
    words: str

    def to_json(self) -> dict[str, object]:
        return {"action": self.action, "cost": self.cost, "serves": list(self.serves), "words": self.words}


@dataclass(frozen=True)
class Alternative:
    """The best plan for the same goals that does without one of the chosen steps."""

    without: str
    steps: tuple[str, ...]
    cost: float
    words: str

    def to_json(self) -> dict[str, object]:
        return {"without": self.without, "steps": list(self.steps), "cost": self.cost, "words": self.words}


@dataclass(frozen=True)
class Explanation:
    plan: Plan
    goals: tuple[GoalAccount, ...]
    steps: tuple[StepAccount, ...]
    alternatives: tuple[Alternative, ...]
    """The cheapest first."""

    summary: str

    def sentences(self) -> list[str]:
        """The whole account, but for the goals that are not active."""
        goals = [goal.words for goal in self.goals if goal.state != "inactive"]
        return [*goals, self.summary, *(step.words for step in self.steps), *(a.words for a in self.alternatives)]

    def to_json(self) -> dict[str, object]:
        return {
            "plan": self.plan.to_json(),
            "goals": [goal.to_json() for goal in self.goals],
            "steps": [step.to_json() for step in self.steps],
            "alternatives": [alternative.to_json() for alternative in self.alternatives],
            "summary": self.summary,
        }


def explain(planner: Planner, facts: Facts, barred: Collection[str] = (), budget: int = DEFAULT_BUDGET) -> Explanation:
    encoding = planner.encoding
    plan = planner.plan(facts, barred, budget)
    kept = [aim for aim in encoding.aims if aim.name in plan.goals]
    places = contributions([encoding.move_named[name] for name in plan.steps], encoding.state(facts), kept)
    steps = []
    for place, name in enumerate(plan.steps):
        serves = tuple(aim.name for aim, own in zip(kept, places, strict=True) if own >> place & 1)
        cost = planner.policy.action(name).cost
        steps.append(StepAccount(name, cost, serves, f"'{name}' (cost {number(cost)}) serves {named(serves)}."))
    rivals = {name: planner.plan(facts, [*barred, name], budget) for name in dict.fromkeys(plan.steps)}
    alternatives = _alternatives(plan, rivals)
    searched = all(rival.status != "over_budget" for rival in rivals.values())
    goals = tuple(_account(goal, plan, facts) for goal in planner.policy.goals)
    return Explanation(plan, goals, tuple(steps), alternatives, _summary(plan, searched and not alternatives))


def _alternatives(plan: Plan, rivals: dict[str, Plan]) -> tuple[Alternative, ...]:
    found: dict[tuple[str, ...], Alternative] = {}
    for name, rival in sorted(rivals.items(), key=lambda entry: entry[1].cost):
        if rival.goals == plan.goals and rival.steps not in found:
            words = f"Without '{name}', the best plan is {sequence(rival.steps)}, which costs {number(rival.cost)}"
            if rival.cost == plan.cost:
                longer = len(rival.steps) > len(plan.steps)
                words += " too, but " + ("has more steps" if longer else "uses an action that is listed later")
            found[rival.steps] = Alternative(name, rival.steps, rival.cost, words + ".")
    return tuple(found.values())[:MAX_ALTERNATIVES]


def _summary(plan: Plan, is_only_way: bool) -> str:
    if plan.status == "over_budget":
        return "The search ran over its budget, so there is no plan."
    if plan.steps:
        words = f"The cheapest plan is {sequence(plan.steps)}, which costs {number(plan.cost)}."
        return words + (" None of its steps can be done without." if is_only_way else "")
    if plan.unmet:
        return "No step would reach a goal."
    return "Every active goal is already met." if plan.active else "No goal is active."


def _account(goal: Goal, plan: Plan, facts: Facts) -> GoalAccount:
    if goal.name not in plan.active:
        failing = (
            term.fact for clause in goal.when.clauses for term in clause if not term.accepts(facts.get(term.fact))
        )
        because = tuple(dict.fromkeys(failing))
        words = f"The goal '{goal.name}' is not active, because {stating(facts, because)}."
        return GoalAccount(goal.name, "inactive", because, words)
    clauses = (Condition((clause,)) for clause in goal.when.clauses)
    because = next((clause for clause in clauses if holds(clause, facts)), ALWAYS).facts
    words = f"The goal '{goal.name}' is " + (
        f"active because {stating(facts, because)}." if because else "always active."
    )
    for unmet in plan.unmet:
        if unmet.goal == goal.name:
            return GoalAccount(goal.name, "unmet", because, f"{words} {_obstacle(unmet, facts)}")
    if goal.name not in plan.goals:
        return GoalAccount(goal.name, "undecided", because, words)
    if holds(goal.want, facts):
        return GoalAccount(goal.name, "met", because, f"{words} It is already met.")
    return GoalAccount(goal.name, "planned", because, words)


def _obstacle(unmet: Unmet, facts: Facts) -> str:
    if unmet.conflicts_with:
        words = (
            f"It cannot be reached together with the higher {named(unmet.conflicts_with)}:"
            f" they compete for {listing(unmet.blocked_by)}"
        )
    else:
        words = f"It cannot be reached while {stating(facts, unmet.blocked_by)}"
    return words + (f", with {named(unmet.barred)} barred." if unmet.barred else ".")
