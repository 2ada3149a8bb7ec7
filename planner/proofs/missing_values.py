"""The replies that need a value which tickets may lack. Such a reply fails, and the customer does not get it."""

from collections.abc import Iterable, Iterator

from ticketplan.planner.errors import Finding
from ticketplan.planner.expressions.evaluator import evaluate
from ticketplan.planner.expressions.names import Path, Use, names_in
from ticketplan.planner.policy.conditions import Condition, Term
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.references import templates_in
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.policy.requests.sources import sources
from ticketplan.planner.proofs.authority import Links

_MAY_BE_MISSING = (
    *(("requester", "*"), ("details", "*"), ("results", "*"), ("facts", "*"), ("ticket", "fields", "*")),
    *(("ticket", name) for name in ("title", "team", "assignee", "duplicate_of")),
    *(("message", "author", name) for name in ("id", "email", "name")),
)


def missing_values(policy: Policy) -> Iterator[Finding]:
    """It errs towards silence: a condition counts as making sure of every value that its expression names."""
    policy = as_written(policy)
    evidence = _Evidence(policy)
    for index, action in enumerate(policy.actions):
        for place, source in templates_in(("actions", index, "do"), action.do) if action.kind == "reply" else ():
            for value in dict.fromkeys(_needed(names_in(source))):
                if value not in evidence.before(action):
                    name = ".".join(value)
                    advice = "Add `| default(...)`, or a fact that reads it to the action's 'needs'"
                    yield place, f"the reply of '{action.name}' fails on a ticket that lacks {name}. {advice}"
    for name, request in policy.requests.items():
        parts = list(sources(request))
        read = (use for one in parts if not one.is_text for use in names_in(one.written, expression=one.is_expression))
        there = evidence.behind(read)
        for part in (one for one in parts if one.is_text):
            for place, source in templates_in(("requests", name, *part.place), part.written):
                for value in dict.fromkeys(_needed(names_in(source))):
                    if value not in there and value[0] != "results":
                        yield place, f"this text fails on a ticket that lacks {'.'.join(value)}. Add `| default(...)`"


def _needed(uses: Iterable[Use]) -> Iterator[Path]:
    for use in uses:
        value, tested = _value_of(use), [_value_of(one) for one in use.after]
        # A test of a fact or a result may stand for anything.
        is_guarded = any(one and (one == value or one[0] in ("facts", "results")) for one in tested)
        if value and not use.optional and not is_guarded:
            yield value


def _value_of(use: Use) -> Path | None:
    """The part of its path that may be missing."""
    for pattern in _MAY_BE_MISSING:
        start = use.path[: len(pattern)]
        if len(start) == len(pattern) and start[:-1] == pattern[:-1] and pattern[-1] in ("*", start[-1]):
            return start
    return None


class _Evidence:
    """Which values a ticket must have for a condition to hold."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._links = policy, Links(policy)
        self._before: dict[str, set[Path]] = {}
        facts = policy.facts.items()
        self._always = {("facts", name) for name, fact in facts if fact.start is not None or fact.source == "text"}

    def before(self, action: Action) -> set[Path]:
        if action.name not in self._before:
            # Actions may need each other.
            self._before[action.name] = set()
            goals = _in_all(map(self._of_condition, self._links.whens(action)))
            self._before[action.name] = self._of_condition(action.needs).union(self._always, goals)
        return self._before[action.name]

    def _after(self, action: Action) -> set[Path]:
        return {("results", action.name), *_needed(names_in(action.do)), *self.before(action)}

    def _of_condition(self, condition: Condition) -> set[Path]:
        return _in_all(set().union(*map(self._of_term, clause)) for clause in condition.clauses)

    def _of_term(self, term: Term) -> set[Path]:
        fact, found = self._policy.facts[term.fact], set[Path]([("facts", term.fact)])
        with_nothing = fact.admit(evaluate(fact.expr, {})) if fact.expr else fact.start
        if with_nothing is not None and term.accepts(with_nothing):
            return found
        if fact.source == "agent":
            givers = [one for one in self._links.givers[term.fact] if term.accepts(one.gives[term.fact])]
            return found | _in_all(map(self._after, givers)) | ({("details", fact.per)} if fact.per else set())
        return found | self.behind(names_in(fact.expr, expression=True))

    def behind(self, uses: Iterable[Use]) -> set[Path]:
        """The values that these name, and those without which the results among them would not be there."""
        found = self._always.union(filter(None, map(_value_of, uses)))
        return found.union(*(self._after(one) for one in self._policy.actions if ("results", one.name) in found))


def _in_all(sets: Iterable[set[Path]]) -> set[Path]:
    listed = list(sets)
    return set.intersection(*listed) if listed else set()
