"""Plans the recorded decisions again under another policy, from the log alone."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

from ticketplan.audit.diff.gaps import Gap, Recorded
from ticketplan.audit.diff.request_facts import with_obstacles
from ticketplan.audit.diff.translation import PEOPLES_BARS, Past, Translation
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.decisions import recorded_result
from ticketplan.audit.records.reader import Line, Problems, decisions
from ticketplan.domain.keys import canonical
from ticketplan.domain.rulebook import Rulebook
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.conditions import Term
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.values import Value
from ticketplan.planner.search.decisions import decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET

MAX_COMBINATIONS = 1024
"""Of the values that the log does not settle, for one decision."""

_PLANS_KEPT = 2048
_REPLANNERS_KEPT = 256
_UNCOVERED = ("no_step", "not_covered")


@dataclass(frozen=True)
class Route:
    steps: tuple[str, ...]
    hand_off: str | None
    """Why the ticket goes to a person, now or once the steps are done."""
    told: tuple[str, ...]
    """The steps in the author's words, as far as they can be foreseen."""
    plan: str

    @property
    def effect(self) -> tuple[tuple[str, ...], bool]:
        return self.told, self.hand_off is not None

    @property
    def words(self) -> str:
        ending = ["(approval)" if self.hand_off == "approval" else "(hand-off)"] if self.hand_off else []
        return " → ".join([*filter(None, [self.plan]), *ending]) or "(nothing)"


@dataclass(frozen=True)
class Comparison:
    source: str
    ticket: str
    seq: int
    before: Route
    after: Route | None
    """None if the decision cannot be judged."""
    reasons: tuple[str, ...] = ()
    """Why it cannot."""

    @property
    def changed(self) -> bool:
        return self.after is not None and self.after.effect != self.before.effect

    def to_json(self) -> dict[str, object]:
        after = self.after
        return {
            "ticket": self.ticket,
            "source": self.source,
            "seq": self.seq,
            "before": list(self.before.steps),
            "after": after and list(after.steps),
            "hand_off_before": self.before.hand_off,
            "hand_off_after": after and after.hand_off,
            "unjudged": list(self.reasons),
        }


class Diff:
    """`speaks` tells whether an action writes to the customer."""

    def __init__(self, new: Policy, speaks: Callable[[Action], bool]) -> None:
        self.problems = Problems()
        self.notes: dict[str, None] = {}
        """What the comparison does not cover, in the order in which it was met."""
        self.newest: tuple[str, Policy] | None = None
        """The time of the log's newest decision, and its policy."""
        self._new, self._speaks = Rulebook(new), speaks
        self._replanner = lru_cache(_REPLANNERS_KEPT)(self._replanner_afresh)

    def _replanner_afresh(self, old: Rulebook, labels: tuple[str, ...], aside: tuple[str, ...]) -> "_Replanner":
        replanner = _Replanner(old, self._new.with_requests(labels), aside, self._speaks, self.notes)
        self.notes |= dict.fromkeys(replanner.translation.notes())
        return replanner

    def compare(self, lines: Iterable[str | bytes]) -> Iterator[Comparison]:
        """Every decision, in the order of the log, which keeps a ticket's decisions together."""
        ticket, past = None, Past()
        for number, record, rulebook in decisions(lines, self.problems):
            try:
                if ticket != (record["source"], record["ticket"]):
                    ticket, past = (record["source"], record["ticket"]), Past()
                aside = tuple(record["data"].get("aside", ()))
                comparison = self._replanner(rulebook, tuple(rulebook.policy.compiled), aside).compare(record, past)
                time = str(record.get("time"))
                if self.newest is None or time > self.newest[0]:
                    self.newest = time, rulebook.whole.policy
            except (KeyError, TypeError, AttributeError, ValueError):
                self.problems.add_about(record, number, "the decision is incomplete, or not that of its policy")
            else:
                yield comparison


class _Replanner:
    """For the decisions of one old policy that had the same requests, and the same goals set aside."""

    def __init__(
        self,
        old: Rulebook,
        new: Rulebook,
        aside: Sequence[str],
        speaks: Callable[[Action], bool],
        notes: dict[str, None],
    ) -> None:
        self.translation = Translation(old.policy, new.policy, speaks)
        self._old, self._new, self._notes, self._is_same = old, new.policy, notes, old.hash == new.hash
        self._old_wording, self._wording = Wording(old.whole.policy), Wording(new.whole.policy)
        self._added = [name for name in new.policy.requests if name not in old.policy.requests]
        # A request that waits does so under either policy.
        self._aside, self._planner = self._old_wording.own_goals(aside), new.without(aside).planner
        self._terms: dict[str, list[Term]] = defaultdict(list)
        goals, actions = self._new.goals, self._new.actions
        for condition in (*(c for goal in goals for c in (goal.when, goal.want)), *(a.needs for a in actions)):
            for term in (term for clause in condition.clauses for term in clause):
                self._terms[term.fact].append(term)
        # Most tickets repeat the facts of some other.
        self._plan = lru_cache(_PLANS_KEPT)(self._plan_afresh)

    def compare(self, record: Line, past: Past) -> Comparison:
        data: payloads.Decision = record["data"]
        old, translation = self._old, self.translation
        (facts, fact_gaps), (barred, bar_gaps) = translation.facts(data, past), translation.bars(data, past)
        is_first = data["revision"] not in (0, past.revision) and bool(data["steps"] or data["stop"])
        unanswered = data["stop"] == "no_step" or is_first
        before = _course(old.policy, self._old_wording, data, unanswered)
        gaps = [self._narrowed(gap) for gap in (*fact_gaps, *bar_gaps)]
        courses = self._courses(facts, barred, gaps, data["planner"], unanswered)
        past.revision, past.handed_off = data["revision"], past.handed_off or data["stop"] is not None
        past.steps.update(before.steps, *(course.steps for course in courses.values()))
        if not courses:
            past.steps.update(action.name for action in self._new.actions)
        comparison = Comparison(str(record["source"]), str(record["ticket"]), record["seq"], before, None)
        if aside := self._aside:
            if self._is_same:
                return replace(comparison, after=before)
            return replace(comparison, reasons=(f"{', '.join(aside)} had been set aside while a step waited",))
        if reasons := _what_matters(gaps, courses):
            return replace(comparison, reasons=reasons)
        after = next(iter(courses.values()))
        past.may_be_request |= bool(self._added) and not {data["stop"], after.hand_off}.isdisjoint(_UNCOVERED)
        if past.may_be_request and (data["stop"] in _UNCOVERED or after.effect != before.effect):
            return replace(comparison, reasons=(f"the message was never read for the new {listing(self._added)}",))
        if after.effect == before.effect and (reasons := self._sequel(data, old, facts, barred, gaps, after)):
            return replace(comparison, reasons=reasons)
        for step in after.steps:
            if self._new.action(step).once and step not in data["plan"]:
                self._notes[f"The `once` key of {step} was taken to be free where the log does not say."] = None
        return replace(comparison, after=after)

    def _narrowed(self, gap: Gap) -> Gap:
        """One value of each kind that the new policy tells apart."""
        # An obstacle is worked out from a request's facts, so each of their values counts.
        if gap.fact is None or self._wording.is_compiled(gap.fact):
            return gap
        terms = self._terms.get(gap.fact, ())
        kinds = {tuple(term.accepts(value) for term in terms): value for value in gap.values}
        return replace(gap, values=tuple(kinds.values()))

    def _courses(
        self,
        facts: Mapping[str, Recorded],
        barred: Mapping[str, str],
        gaps: Sequence[Gap],
        version: int,
        unanswered: bool,
    ) -> dict[tuple[Value | None, ...], Route]:
        """The course for each way of filling the gaps; none if there are too many.

        The version of the planner is the recorded one, so that only the policy makes a difference.
        """
        if math.prod(len(gap.values) for gap in gaps) > MAX_COMBINATIONS:
            return {}
        known = {name: _essence(fact) for name, fact in facts.items()}
        courses = {}
        for values in product(*(gap.values for gap in gaps)):
            chosen = list(zip(gaps, values, strict=True))
            filled = known | {gap.fact: {"value": value} for gap, value in chosen if gap.fact}
            bars = {name: gap.bar for gap, stands in chosen if stands for name in gap.actions} | dict(barred)
            planned = self._plan(_Situation(with_obstacles(self._new, filled), bars, version))
            courses[values] = _course(self._new, self._wording, planned, unanswered)
        return courses

    def _plan_afresh(self, situation: "_Situation") -> Recorded:
        facts, barred, version = situation.facts, situation.barred, situation.version
        decision = decide_on(self._planner, facts, barred, DEFAULT_BUDGET, version)
        failed = {name: reason for name, reason in barred.items() if reason not in PEOPLES_BARS}
        overridden: Sequence[str] = ()
        if decision.plan.unmet and len(failed) < len(barred):
            overridden = decide_on(self._planner, facts, failed, DEFAULT_BUDGET, version).plan.goals
        return recorded_result(decision) | {"overridden": overridden}

    def _sequel(
        self,
        data: payloads.Decision,
        old: Rulebook,
        facts: Mapping[str, Recorded],
        barred: Mapping[str, str],
        gaps: Sequence[Gap],
        course: Route,
    ) -> tuple[str, ...]:
        """A plan that ends with nothing left to do is followed by no recorded decision. The new policy may go on."""
        if not course.steps or course.hand_off or self._is_same or self._new.compiled or old.policy.compiled:
            return ()
        hoped = _hopes(self._new, course.steps)
        left = [gap for gap in gaps if gap.fact not in hoped]
        sequels = self._courses({**facts, **hoped}, barred, left, data["planner"], unanswered=False).values()
        if all(sequel.effect == ((), False) for sequel in sequels):
            return ()
        later = {**data["facts"], **_hopes(old.policy, course.steps)}
        then = decide_on(old.planner, later, data["barred"], data["budget"], data["planner"])
        if then.steps or then.doubts or then.plan.unmet:
            return ()
        steps = ", ".join(dict.fromkeys(step for sequel in sequels for step in sequel.steps)) or "a hand-off"
        return (f"the same steps come first, but {steps} may follow them, at a moment when no decision was recorded",)


class _Situation:
    """Facts and bars as the key of a cache."""

    def __init__(self, facts: Mapping[str, Recorded], barred: Mapping[str, str], version: int) -> None:
        self.facts, self.barred, self.version = facts, barred, version
        self._key = canonical([facts, barred, version])

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Situation) and self._key == other._key


def _essence(fact: Recorded) -> dict[str, Any]:
    """Without the confidence and the like, which no plan depends on."""
    unsure = len(fact.get("plausible", ())) > 1
    return {"value": fact["value"], "origin": fact.get("origin")} | ({"plausible": fact["plausible"]} if unsure else {})


def _hopes(policy: Policy, steps: Iterable[str]) -> dict[str, Recorded]:
    return {name: {"value": value} for step in steps for name, value in policy.action(step).gives.items()}


def _course(policy: Policy, wording: Wording, result: Recorded, unanswered: bool) -> Route:
    """The workers hand off once nothing more can be done. This looks ahead to that moment."""
    steps = tuple(result["steps"])
    sure = list(_foreseeable(steps, wording))
    told = [str(wording.duty(step)[0]) if wording.role(step) == "do" else wording.step(step) for step in sure]
    # The customer's answer comes first, and a later decision shows what came of it.
    asking = {wording.duty(step)[0] for step in sure if wording.role(step) in ("ask", "confirm")}
    reasons = {
        "approval": any(policy.action(step).approval and wording.duty(step)[0] not in asking for step in sure),
        "over_budget": result["status"] == "over_budget",
        "doubt": result["doubts"],
        "unmet_goal": any(unmet["goal"] not in result["overridden"] for unmet in result["unmet"]),
        "no_step": unanswered and not steps and not result["unmet"],
    }
    return Route(
        steps, next((reason for reason, applies in reasons.items() if applies), None), tuple(told), wording.plan(sure)
    )


def _foreseeable(steps: Iterable[str], wording: Wording) -> Iterator[str]:
    """A request's check, or its question after a read, only hopes for an answer. The next decision has the real one."""
    has_read, hoping = False, set()
    for step in steps:
        label, role = wording.duty(step)[0], wording.role(step)
        has_read |= role == "read" or step in wording.policy.shared_reads
        hoping |= {label} if has_read and role in ("ask", "check") else set()
        if label not in hoping and role != "check":
            yield step


def _what_matters(gaps: Sequence[Gap], courses: Mapping[tuple[Value | None, ...], Route]) -> tuple[str, ...]:
    """The reasons of the gaps on which the course depends."""
    if not courses:
        return tuple(gap.reason for gap in gaps if len(gap.values) > 1)
    return tuple(
        gap.reason
        for at, gap in enumerate(gaps)
        if any(
            course.effect != courses[(*values[:at], gap.values[0], *values[at + 1 :])].effect
            for values, course in courses.items()
        )
    )
