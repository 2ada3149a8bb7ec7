"""A decision as the audit log holds it: enough to compute it again with no model and no database."""

from collections.abc import Mapping
from typing import Any

from ticketplan.audit.records.payloads import Fact, Planned
from ticketplan.domain.facts import Belief
from ticketplan.planner.search.decisions import Decision


def recorded_facts(beliefs: Mapping[str, Belief]) -> dict[str, Any]:
    facts = {}
    for name, belief in beliefs.items():
        fact: Fact = {"value": belief.value, "origin": belief.origin}
        if belief.confidence is not None:
            fact |= {"confidence": f"{belief.confidence:.3f}", "plausible": list(belief.plausible or [belief.value])}
        if belief.assumed:
            fact["assumed"] = True
        if belief.by:
            fact["by"] = belief.by
        facts[name] = fact
    return facts


def recorded_result(decision: Decision) -> Planned:
    plan = decision.plan
    return {
        "status": plan.status,
        "plan": list(plan.steps),
        "cost": f"{plan.cost:.12g}",
        "goals": list(plan.goals),
        "unmet": [{"goal": unmet.goal, "blocked_by": list(unmet.blocked_by)} for unmet in plan.unmet],
        "steps": list(decision.steps),
        "doubts": list(decision.doubts),
    }
