"""The names by which scenarios, golden cases and staff know the steps of requests."""

from collections.abc import Sequence

from ticketplan.planner.policy.model import HAND_OFF, REPLY, Policy
from ticketplan.planner.policy.requests.clusters import unnumbered


def written_name(name: str, policy: Policy) -> str:
    """Without the `#2` of a ticket's second request."""
    base, _, number = name.rpartition("#")
    return base if number.isdecimal() and base in policy.duties else name


def names_of(step: str, policy: Policy) -> tuple[str, ...]:
    """The most exact first. A request's name stands for its `do`, approved or not, however often it is made."""
    name = written_name(step, policy)
    request, duty = policy.duties.get(name, (None, None))
    if request is None or duty is None or duty.role != "do":
        return tuple(dict.fromkeys((step, name)))
    plain = policy.requests[request].names.do or request
    number = step.removeprefix(name)
    return tuple(dict.fromkeys((step, plain + number, request + number, name, plain, request)))


def known_names(policy: Policy) -> list[str]:
    return list(dict.fromkeys(name for action in policy.actions for name in names_of(action.name, policy)))


def steps_named(name: str, policy: Policy) -> list[str]:
    """The policy's actions that a name may stand for."""
    base, _, number = name.rpartition("#")
    if number.isdecimal() and (steps := [one for one in steps_named(base, policy) if one in policy.duties]):
        return steps
    return [action.name for action in policy.actions if name in names_of(action.name, policy)]


def is_built_in(step: str, policy: Policy) -> bool:
    """Whether it is a step that the policy's author gave no name: a hand-off, a question, or a request's last word."""
    label, duty = policy.duties.get(written_name(step, policy), (None, None))
    if label is None or duty is None:
        return step in (HAND_OFF, REPLY)
    is_named = duty.role == "reply" and policy.requests[unnumbered(label)[0]].names.reply
    return not (duty.role in ("read", "do") or is_named)


def are_named(steps: Sequence[str], names: Sequence[str], policy: Policy) -> bool:
    return len(steps) == len(names) and all(
        name in names_of(step, policy) for step, name in zip(steps, names, strict=True)
    )


def are_asked(asked: Sequence[str], names: Sequence[str], policy: Policy) -> bool:
    """In any order."""
    known = [set(names_of(one, policy)) for one in asked]
    return all(one & set(names) for one in known) and set(names) <= set().union(*known)
