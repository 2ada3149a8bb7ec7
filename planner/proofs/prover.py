"""Proves that no action's `needs` can hold while a rule forbids it, or shows how they can."""

from dataclasses import dataclass

from ticketplan.planner.explain.phrases import stating
from ticketplan.planner.policy.model import Policy, Rule
from ticketplan.planner.policy.values import Value
from ticketplan.planner.proofs.regression import Happening, World
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import Encoding

PROOF_BUDGET = 200_000
"""Units of work for all the rules together, beyond the share that each is sure of: about a stage of the search each."""

_SURE_SHARE = 200


@dataclass(frozen=True)
class Violation:
    rule: str
    action: str
    facts: dict[str, Value | None]
    """The facts that the action and the rule name, at the moment when the rule is broken."""

    steps: tuple[str, ...]
    """The fewest actions that break the rule; the forbidden one is last."""

    words: str
    """The whole story, with any message or change of detail that it takes."""

    def to_json(self) -> dict[str, object]:
        return {
            "rule": self.rule,
            "action": self.action,
            "facts": self.facts,
            "steps": list(self.steps),
            "words": self.words,
        }


@dataclass(frozen=True)
class Proof:
    violations: tuple[Violation, ...]
    not_proved: tuple[str, ...]
    """Rules that were too large to decide."""

    @property
    def proved(self) -> bool:
        return not self.violations and not self.not_proved

    def to_json(self) -> dict[str, object]:
        return {
            "proved": self.proved,
            "violations": [violation.to_json() for violation in self.violations],
            "not_proved": list(self.not_proved),
        }


def prove(policy: Policy, budget: int = PROOF_BUDGET) -> Proof:
    """Decides the rules alone."""
    world = World(Encoding(policy))
    violations, not_proved = [], []
    meter = Meter(budget)
    for rule in policy.rules:
        # One rule that is too large should not hide the verdict on the easy ones after it.
        meter.left = max(meter.left, min(budget, _SURE_SHARE))
        try:
            if violation := _violation(world, rule, meter):
                violations.append(violation)
        except SearchBudgetError:
            not_proved.append(rule.name)
    return Proof(tuple(violations), tuple(not_proved))


def _violation(world: World, rule: Rule, meter: Meter) -> Violation | None:
    encoding = world.encoding
    action = encoding.policy.action(rule.never)
    if rule.unless_approved and action.approval is not None:
        return None
    fields = [encoding.fields[name] for name in rule.when.facts]
    set_off = [clause.forbid for clause in encoding.clauses(rule.when)]
    set_off += [field.mask & ~field.unknown for field in fields]
    needs = encoding.move_named[action.name].needs
    meter.spend(len(set_off) * len(needs) // 10)
    found = world.story([forbid | clause.forbid for forbid in set_off for clause in needs], meter)
    if found is None:
        return None
    story, target, own = found
    values = own | world.outside & ~target
    involved = {*rule.when.facts, *action.needs.facts}
    facts = {name: field.values(values)[0] for name, field in encoding.fields.items() if name in involved}
    steps = (*(happening.name for happening in story if happening.kind == "action"), action.name)
    return Violation(rule.name, action.name, facts, steps, _words(rule, story, facts))


def _words(rule: Rule, story: list[Happening], facts: dict[str, Value | None]) -> str:
    words = f"'{rule.never}' can run"
    if story:
        words = f"After {', then '.join(map(_tell, story))}, {words}"
    if rule.unless_approved:
        words += " without an approval"
    if facts:
        words += f" while {stating(facts)}"
    words += f", which the rule '{rule.name}' forbids."
    if missing := [name for name in rule.when.facts if facts[name] is None]:
        words += (
            f" A fact that is unknown sets off every rule that names it: give {missing[0]} a default,"
            f" or name it in the needs of '{rule.never}'."
        )
    return words


def _tell(happening: Happening) -> str:
    if happening.kind == "message":
        return "the customer writes again"
    return f"'{happening.name}' runs" if happening.kind == "action" else f"{happening.name} changes"
