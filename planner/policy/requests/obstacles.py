"""What stops a request. It follows from the request's other facts."""

from collections.abc import Mapping

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import (
    FAILED,
    NO_OBSTACLE,
    NO_OPTIONS,
    NOT_JUDGEABLE,
    numbered,
    unnumbered,
)
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.values import Facts, Value


def judged_parts(request: Request) -> list[str]:
    """The author's order decides which refusal is given, so a later one tells nothing to whom an earlier turns away."""
    return [f"require.{at + 1}" for at in range(len(request.require))] + [f"answers.{one}" for one in request.collect]


def obstacle_of(request: Request, parts: Mapping[str, Value | None]) -> str:
    stopped = next((part for part in judged_parts(request) if parts[part] in (FAILED, NO_OPTIONS, NOT_JUDGEABLE)), None)
    return NO_OBSTACLE if stopped is None else NOT_JUDGEABLE if parts[stopped] == NOT_JUDGEABLE else stopped


def obstacles(policy: Policy, facts: Facts) -> dict[str, str]:
    """The fact `obstacle` of each request that the policy is narrowed to."""
    found = {}
    for name, number in map(unnumbered, policy.compiled):
        request = policy.requests[name]
        parts = {part: facts[numbered(f"{name}.{part}", number)] for part in judged_parts(request)}
        found[numbered(f"{name}.obstacle", number)] = obstacle_of(request, parts)
    return found
