"""What one run of an expression or a template knows beside its data: the day, the language, and its limits."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from typing import Any

from ticketplan.planner.errors import TemplateError
from ticketplan.planner.policy.regions import time_zone

Scope = Mapping[str, Any]
"""The data by name. Beside it stand `now` (ISO), `timezone` and `language`, which filters read and policies do not."""

BINARY_SUMS = " binary sums"
"""A key of the scope. Stored fingerprints and `once` keys hold sums of floats as they fall, such as 0.1 + 0.2."""

_MAX_WORK = 500_000


@dataclass(slots=True)
class Evaluation:
    """One evaluation: how it escapes what it prints, and how much work it may still do."""

    escape: Callable[[object], str] = str
    scope: Scope = field(default_factory=dict)
    work_left: int = _MAX_WORK
    trace: list[object] | None = None
    """If a list is given, it gets how each comparison came out."""

    def note(self, outcome: object) -> None:
        if self.trace is not None:
            self.trace.append(outcome)


RUN: ContextVar[Evaluation] = ContextVar("run")


def zone_of(scope: Scope) -> tzinfo:
    return time_zone(scope.get("timezone") or "UTC")


def today_of(scope: Scope) -> date:
    if not scope.get("now"):
        raise TemplateError("days_ago cannot be used here, as the present day is not known")
    return datetime.fromisoformat(scope["now"]).astimezone(zone_of(scope)).date()
