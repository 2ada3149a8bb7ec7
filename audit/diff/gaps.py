"""What a recorded decision leaves open about another policy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ticketplan.planner.policy.values import Value

Recorded = Mapping[str, Any]


@dataclass(frozen=True)
class Gap:
    """Something that the log does not settle."""

    reason: str
    fact: str | None = None
    values: tuple[Value | None, ...] = (False, True)
    """What the fact may have been, or whether the bar stood."""
    actions: tuple[str, ...] = ()
    bar: str = ""
