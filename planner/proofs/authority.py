"""The corrections that would get round an approval. Only someone who may give that approval may make them."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from ticketplan.planner.expressions.evaluator import MISSING, evaluate
from ticketplan.planner.expressions.names import keys_read, names_in
from ticketplan.planner.policy.conditions import Condition, Term
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.requests.clusters import read_fact
from ticketplan.planner.policy.values import Value, among, spell

Clause = tuple[Term, ...]

# Any other kind counts as a call, unless the caller has its code and names it among the `edits`.
_ON_THE_TICKET = (None, "update", "note", "reply", "assign", "link", "search")


@dataclass(frozen=True)
class Bypass:
    """With this value of the fact, `through` can do what `action` needs an approval for."""

    fact: str
    value: Value
    action: Action
    through: str | None
    """None if the fact says that the action has been done."""

    @property
    def words(self) -> str:
        approval = self.action.approval
        assert approval is not None
        who = approval.person or (f"the role {approval.role}" if approval.role else "a user")
        effect = f"lets '{self.through}' stand in for" if self.through else "passes for"
        return f"Setting {self.fact} to {spell(self.value)} {effect} '{self.action.name}', so it needs {who}."

    def to_json(self) -> dict[str, object]:
        assert self.action.approval is not None
        about = {"fact": self.fact, "value": self.value, "action": self.action.name, "through": self.through}
        return about | self.action.approval.model_dump(include={"role", "person"})


def bypasses(policy: Policy, edits: Collection[str] = ()) -> list[Bypass]:
    """It goes by what actions need, not by a ticket's present state, so the order of corrections cannot matter."""
    found: dict[tuple[str, str, str], Bypass] = {}
    links, computed = Links(policy), {name for cluster in policy.compiled.values() for name in cluster.facts}
    computed |= {read_fact(name) for name in policy.shared_reads}
    for approved in (action for action in policy.actions if action.approval):
        ways = [(name, value, None) for name, value in approved.gives.items()]
        for name, value, through in (
            *ways,
            *_ways_round(policy, links, approved, edits),
            *_exemptions(policy, approved),
        ):
            # Nobody can correct a request's facts.
            if name not in computed:
                found.setdefault((approved.name, name, spell(value)), Bypass(name, value, approved, through))
    return list(found.values())


def _exemptions(policy: Policy, approved: Action) -> Iterator[tuple[str, Value, str]]:
    """The values of the policy's own facts with which a request's approval may not be needed."""
    label = policy.duties.get(approved.name, ("",))[0]
    request = policy.requests.get(label.partition("#")[0])
    if request and request.approval and (when := request.approval.when):
        plain = next(name for name, (own, duty) in policy.duties.items() if own == label and duty.role == "do")
        for name in keys_read(names_in(when, expression=True), "facts", list(policy.facts)):
            for value in policy.facts[name].values:
                if (needed := evaluate(when, {"facts": {name: value}})) is MISSING or not needed:
                    yield name, value, plain


def guarded_by(policy: Policy, approved: Action, edits: Collection[str] = ()) -> list[Action]:
    """The action itself or, if it only notes an approval, the calls that need that note."""
    if _is_call(approved, edits):
        return [approved]
    calls = (action for action in policy.actions if _is_call(action, edits))
    return [approved, *(call for call in calls if any(_relies_on(approved, one) for one in call.needs.clauses))]


def _is_call(action: Action, edits: Collection[str]) -> bool:
    return action.kind not in _ON_THE_TICKET and action.kind not in edits


def has_same_effect(one: Action, other: Action, edits: Collection[str] = ()) -> bool:
    both_call = _is_call(one, edits) and _is_call(other, edits)
    same_gives = any(other.gives.get(name) == value for name, value in one.gives.items())
    if one.do is None and other.do is None:
        return same_gives
    return one.do == other.do or bool(one.once and one.once == other.once) or (both_call and same_gives)


class Links:
    """How actions lead to one another, by fact, since every approved action is compared with all its rivals."""

    def __init__(self, policy: Policy) -> None:
        self._goals = policy.goals
        self._whens: dict[str, list[Condition]] = {}
        self.givers: dict[str, list[Action]] = defaultdict(list)
        self._needers: dict[str, list[Action]] = defaultdict(list)
        for action in policy.actions:
            for name in action.gives:
                self.givers[name].append(action)
            for name in action.needs.facts:
                self._needers[name].append(action)

    def whens(self, action: Action) -> list[Condition]:
        """Of the goals that want what the action gives, or what that leads to."""
        if action.name not in self._whens:
            givers, waiting = {action.name: action}, [action]
            while waiting:
                giver = waiting.pop()
                for later in (later for name in giver.gives for later in self._needers[name]):
                    if later.name not in givers and any(_relies_on(giver, clause) for clause in later.needs.clauses):
                        givers[later.name] = later
                        waiting.append(later)
            self._whens[action.name] = [
                goal.when
                for goal in self._goals
                if any(_relies_on(giver, clause) for giver in givers.values() for clause in goal.want.clauses)
            ]
        return self._whens[action.name]


def _ways_round(
    policy: Policy, links: Links, approved: Action, edits: Collection[str]
) -> Iterator[tuple[str, Value, str]]:
    assert approved.approval is not None
    approver = approved.approval.role, approved.approval.person
    for guarded in guarded_by(policy, approved, edits):
        own = [clause for clause in guarded.needs.clauses if guarded is approved or _relies_on(approved, clause)]
        reasons = [clause for when in links.whens(guarded) for clause in when.clauses]
        required = [list(approved.needs.clauses), own, reasons]
        for rival in (one for one in policy.actions if one.name not in policy.duties):
            asks_the_same = rival.approval and (rival.approval.role, rival.approval.person) == approver
            if asks_the_same or not has_same_effect(guarded, rival, edits):
                continue
            clauses = [clause for clause in rival.needs.clauses if not _relies_on(approved, clause)]
            if not clauses:
                continue
            terms = [term for clause in clauses for term in clause]
            terms += [term for when in links.whens(rival) for clause in when.clauses for term in clause]
            forbidding = [clause for rule in policy.rules if rule.never == rival.name for clause in rule.when.clauses]
            terms += [replace(term, negated=not term.negated) for clause in forbidding for term in clause]
            for name, value in _enabling(policy, links, terms, required, approved):
                yield name, value, rival.name
            # The planner prefers the approved way, and takes the other only where that is shut.
            for term in (
                (term for clause in own for term in clause)
                if rival is not guarded and rival.cost >= guarded.cost
                else ()
            ):
                for value in policy.facts[term.fact].values:
                    if not term.accepts(value) and _allows(clauses, term.fact, value):
                        yield term.fact, value, rival.name


def _enabling(
    policy: Policy, links: Links, terms: list[Term], required: list[list[Clause]], approved: Action
) -> Iterator[tuple[str, Value]]:
    """The values that these terms ask for and the approved way does not, with those that lead to them."""
    seen = set()
    while terms:
        if (term := terms.pop(0)) in seen:
            continue
        seen.add(term)
        values = policy.facts[term.fact].values
        anyway = [value for value in values if all(_allows(one, term.fact, value) for one in required)]
        if all(map(term.accepts, anyway)) and len(anyway) < len(values):
            continue
        accepted = list(filter(term.accepts, values))
        yield from ((term.fact, value) for value in accepted)
        for giver in links.givers[term.fact]:
            if giver is not approved and among(giver.gives[term.fact], accepted):
                terms += [term for clause in giver.needs.clauses for term in clause]


def _allows(clauses: list[Clause], fact: str, value: Value) -> bool:
    return not clauses or any(all(term.accepts(value) for term in clause if term.fact == fact) for clause in clauses)


def _relies_on(approved: Action, clause: Clause) -> bool:
    return any(term.fact in approved.gives and term.accepts(approved.gives[term.fact]) for term in clause)
