"""Ticketplan's public names. Plug-ins may rely on these, and on nothing in its subpackages."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ticketplan.actions.connections import Connection
    from ticketplan.actions.kinds import Call, CallContext, Change, Edit
    from ticketplan.domain.outcomes import Outcome
    from ticketplan.evaluation.answers import Answer, Verdict
    from ticketplan.evaluation.metrics.base import Metric
    from ticketplan.planner.expressions.evaluator import render

__all__ = ["Answer", "Call", "CallContext", "Change", "Connection", "Edit", "Metric", "Outcome", "Verdict", "render"]

_HOMES = {
    "Connection": "ticketplan.actions.connections",
    "Outcome": "ticketplan.domain.outcomes",
    "render": "ticketplan.planner.expressions.evaluator",
    "Answer": "ticketplan.evaluation.answers",
    "Verdict": "ticketplan.evaluation.answers",
    "Metric": "ticketplan.evaluation.metrics.base",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the NLP service and quick commands load only what they need.
    if name not in __all__:
        raise AttributeError(f"module 'ticketplan' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "ticketplan.actions.kinds")), name)
