"""The check of the rules that runs before each step."""

from ticketplan.planner.policy.model import Policy, Rule
from ticketplan.planner.policy.values import Facts, Plausible, among


def broken_rules(
    policy: Policy, action_name: str, facts: Facts, plausible: Plausible, approved: bool = False
) -> tuple[str, ...]:
    """The rules that forbid the action for any combination of the facts' values and their plausible ones."""
    return tuple(
        rule.name
        for rule in policy.rules
        if rule.never == action_name
        and not (approved and rule.unless_approved)
        and _is_set_off(policy, rule, facts, plausible)
    )


def _is_set_off(policy: Policy, rule: Rule, facts: Facts, plausible: Plausible) -> bool:
    candidates = {name: (facts.get(name), *plausible.get(name, ())) for name in rule.when.facts}
    if not all(among(value, policy.facts[name].values) for name, values in candidates.items() for value in values):
        return True
    # A clause names each fact once, so its terms can be tried one by one.
    return any(all(any(map(term.accepts, candidates[term.fact])) for term in clause) for clause in rule.when.clauses)
