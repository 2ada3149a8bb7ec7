"""Ticketplan's public names. Programs and plug-ins may rely on these, and on nothing in its subpackages."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ticketplan.actions.connections import Connection
    from ticketplan.actions.kinds import Call, CallContext, Change, Edit
    from ticketplan.client import Client, GatewayError
    from ticketplan.domain.errors import UsageError
    from ticketplan.domain.outcomes import Outcome
    from ticketplan.evaluation.answers import Answer, Verdict
    from ticketplan.evaluation.metrics.base import Metric
    from ticketplan.planner.errors import PolicyError
    from ticketplan.planner.expressions.evaluator import render
    from ticketplan.planner.policy.model import Policy
    from ticketplan.plans import PlanResult, plan
    from ticketplan.policy_files import load_policy

__version__: str

__all__ = [
    "Answer",
    "Call",
    "CallContext",
    "Change",
    "Client",
    "Connection",
    "Edit",
    "GatewayError",
    "Metric",
    "Outcome",
    "PlanResult",
    "Policy",
    "PolicyError",
    "UsageError",
    "Verdict",
    "load_policy",
    "plan",
    "render",
]

_HOMES = {
    "actions.connections": ["Connection"],
    "actions.kinds": ["Call", "CallContext", "Change", "Edit"],
    "client": ["Client", "GatewayError"],
    "domain.errors": ["UsageError"],
    "domain.outcomes": ["Outcome"],
    "evaluation.answers": ["Answer", "Verdict"],
    "evaluation.metrics.base": ["Metric"],
    "planner.errors": ["PolicyError"],
    "planner.expressions.evaluator": ["render"],
    "planner.policy.model": ["Policy"],
    "plans": ["PlanResult", "plan"],
    "policy_files": ["load_policy"],
}


def __getattr__(name: str) -> object:
    # On first use, so that the NLP service and quick commands load only what they need.
    if name == "__version__":
        return import_module("importlib.metadata").version("ticketplan")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"ticketplan.{home}"), name)
    raise AttributeError(f"module 'ticketplan' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
