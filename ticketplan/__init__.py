"""Ticketplan's public names. Plug-ins may rely on these, and on nothing in the other packages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from actions.connections import Connection
    from actions.kinds import Call, CallContext, Change, Edit
    from planner.expressions import render
    from scoring.answers import Answer, Verdict
    from scoring.metrics.base import Metric
    from tickets.outcomes import Outcome

__all__ = ["Answer", "Call", "CallContext", "Change", "Connection", "Edit", "Metric", "Outcome", "Verdict", "render"]

_HOMES = {
    "Connection": "actions.connections",
    "Outcome": "tickets.outcomes",
    "render": "planner.expressions",
    "Answer": "scoring.answers",
    "Verdict": "scoring.answers",
    "Metric": "scoring.metrics.base",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the NLP service and quick commands load only what they need.
    if name not in __all__:
        raise AttributeError(f"module 'ticketplan' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "actions.kinds")), name)
