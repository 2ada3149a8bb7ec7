"""What one request compiled to. It is stored with the policy, so that old decisions replay on what they were made by.

A request's parts are named as it would name them: `answers.order`, `results.orders`, `require.1`, `confirmed`.
"""

from typing import Literal

from ticketplan.planner.policy.sections import Section

Role = Literal["read", "ask", "check", "confirm", "do", "reply", "refuse"]

PENDING, GIVEN, NO_OPTIONS, MET, FAILED, NOT_JUDGEABLE = (
    *("pending", "given", "no_options"),
    *("met", "failed", "not_judgeable"),
)
NEEDED, NOT_NEEDED, NO_OBSTACLE = "needed", "not_needed", "none"


class Duty(Section):
    """What an action does for its request."""

    role: Role
    part: str = ""


class Cluster(Section):
    facts: tuple[str, ...]
    goals: tuple[str, ...]
    rules: tuple[str, ...]
    actions: dict[str, Duty]
    reads: dict[str, str]
    """The action behind each result that the request names. One that is not in `actions` is shared."""
    inputs: dict[str, tuple[str, ...]]
    """For each part, all the answers and results that it rests on. A part comes after its inputs."""


def read_fact(action: str) -> str:
    return f"{action}.read"


def numbered(name: str, number: int) -> str:
    """A ticket's second request of a kind has its own copy of each name."""
    return name if number == 1 else f"{name}#{number}"


def unnumbered(label: str) -> tuple[str, int]:
    name, _, number = label.partition("#")
    return name, int(number or 1)
