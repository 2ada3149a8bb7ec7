"""Splits a policy into parts that cannot affect each other, so that the check's work adds up and does not multiply."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ticketplan.planner.policy.model import Action, Goal, Policy

_Member = Goal | Action


def components(policy: Policy, shared: Sequence[Action] = ()) -> list[Policy]:
    """The parts, smallest first. They have in common only `shared` steps, and the facts that no action gives."""
    givers = {name: action for action in shared for name in action.gives}
    names = {action.name for action in shared}
    own = [action for action in policy.actions if action.name not in names]
    links = {name for action in own for name in action.gives}
    parts = [_part(policy, linked, givers) for linked in _linked([*policy.goals, *own], links)]
    placed = {action.name for part in parts for action in part.actions}
    parts += [_part(policy, [action], givers) for action in shared if action.name not in placed]
    return sorted(parts, key=lambda part: len(part.actions))


def shared_steps(policy: Policy) -> list[Action]:
    """Steps, such as a look-up, that spoil nothing and depend on none but each other.

    Any plan can take them first, so whether one goal can be kept does not depend on who else needs them.
    """
    givers = Counter(name for action in policy.actions for name in action.gives)
    given = {name: value for action in policy.actions for name, value in action.gives.items()}
    contested = {name for name, count in givers.items() if count > 1}
    contested.update(*(goal.when.facts for goal in policy.goals))
    conditions = [(action.needs, action.gives) for action in policy.actions] + [(g.want, {}) for g in policy.goals]
    for condition, own in conditions:
        terms = (term for clause in condition.clauses for term in clause if term.fact in given and term.fact not in own)
        contested.update(term.fact for term in terms if not term.accepts(given[term.fact]))
    steps = [action for action in policy.actions if contested.isdisjoint(action.gives)]
    while True:
        others = given.keys() - {name for step in steps for name in step.gives}
        before, steps = steps, [step for step in steps if others.isdisjoint(step.needs.facts)]
        if len(steps) == len(before):
            return steps


def _facts_of(member: _Member) -> tuple[str, ...]:
    if isinstance(member, Goal):
        return *member.when.facts, *member.want.facts
    return *member.needs.facts, *member.gives


def _linked(members: list[_Member], links: set[str]) -> Iterator[list[_Member]]:
    """Those that name the same fact of `links` belong together."""
    naming = defaultdict(list)
    for at, member in enumerate(members):
        for name in links.intersection(_facts_of(member)):
            naming[name].append(at)
    seen: set[int] = set()
    for first in range(len(members)):
        if first not in seen:
            seen.add(first)
            found = [first]
            for at in found:
                more = {other for name in _facts_of(members[at]) for other in naming.pop(name, ())} - seen
                seen |= more
                found += more
            yield [members[at] for at in sorted(found)]


def _part(policy: Policy, members: list[_Member], givers: dict[str, Action]) -> Policy:
    """With the shared steps that it needs. All keep their order, which breaks ties between plans."""
    named: set[str] = set()
    for member in members:
        more = set(_facts_of(member)) - named
        named |= more
        members += (givers[name] for name in more & givers.keys())
    actions = {member.name for member in members if isinstance(member, Action)}
    return policy.model_copy(
        update={
            "facts": {name: fact for name, fact in policy.facts.items() if name in named},
            "goals": tuple(member for member in members if isinstance(member, Goal)),
            "actions": tuple(action for action in policy.actions if action.name in actions),
            "rules": (),
        }
    )
