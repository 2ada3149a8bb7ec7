"""Everything that can be known about a policy before it runs."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from ticketplan.planner.policy.conditions import ALWAYS
from ticketplan.planner.policy.model import Goal, Policy
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.proofs.authority import Bypass, bypasses
from ticketplan.planner.proofs.dead_ends import DeadEnd
from ticketplan.planner.proofs.gaps import find_gaps
from ticketplan.planner.proofs.prover import PROOF_BUDGET, Proof, prove
from ticketplan.planner.proofs.request_promises import Promise, promises

CHECK_BUDGET = 600_000
"""Units of work for dead ends and unused actions: about one node of a decision diagram each."""


@dataclass(frozen=True)
class Report(Proof):
    """`proved` concerns the rules alone."""

    dead_ends: tuple[DeadEnd, ...]
    """Where every text and record fact is known."""

    missing_data: tuple[DeadEnd, ...]
    """The further dead ends that arise when one of them is unknown."""

    unused_actions: tuple[str, ...]
    """In no plan as long as nothing is barred."""

    undecided_actions: tuple[str, ...]
    """No plan that uses them was found, and no proof that there is none."""

    approval_bypasses: tuple[Bypass, ...]

    requests: tuple[Promise, ...]

    complete: bool
    """False if there may be more dead ends or unused actions than are listed."""

    combinations: int
    """Of the facts' listed values."""

    def to_json(self) -> dict[str, object]:
        return super().to_json() | {
            "dead_ends": [dead_end.to_json() for dead_end in self.dead_ends],
            "missing_data": [dead_end.to_json() for dead_end in self.missing_data],
            "unused_actions": list(self.unused_actions),
            "undecided_actions": list(self.undecided_actions),
            "approval_bypasses": [bypass.to_json() for bypass in self.approval_bypasses],
            "requests": [promise.to_json() for promise in self.requests],
            "complete": self.complete,
            "combinations": self.combinations,
        }


def check(policy: Policy, budget: int = CHECK_BUDGET, edits: Collection[str] = ()) -> Report:
    """The rules get a budget of their own, in proportion, so by default the verdict is that of `prove`.

    `edits` are the plug-ins' kinds that stay on the ticket.
    """
    proof = prove(policy, budget * PROOF_BUDGET // CHECK_BUDGET)
    own = _own_part(policy)
    gaps, names = find_gaps(own, budget), [one.name for one in own.actions if one.name not in policy.shared_reads]
    priority = {goal.name: index for index, goal in enumerate(own.goals)}

    def listed(cases: list[DeadEnd]) -> tuple[DeadEnd, ...]:
        return tuple(sorted(cases, key=lambda one: priority[one.goal]))

    return Report(
        violations=proof.violations,
        not_proved=proof.not_proved,
        dead_ends=listed(gaps.dead_ends),
        missing_data=listed(gaps.missing_data),
        unused_actions=tuple(name for name in names if name not in gaps.used and name not in gaps.undecided),
        undecided_actions=tuple(name for name in names if name in gaps.undecided),
        approval_bypasses=tuple(bypasses(policy, edits)),
        requests=tuple(promises(policy, proof)),
        complete=gaps.complete,
        combinations=math.prod(len(fact.values) for fact in own.facts.values()),
    )


def _own_part(policy: Policy) -> Policy:
    """A request is carried out, refused or left to a person. It has a dead end only where one of its reads does."""
    own = as_written(policy)
    reads = (one for one in map(own.action, policy.shared_reads) if one.needs != ALWAYS)
    goals = [Goal.model_construct(name=f"read {one.name} for a request", want=one.needs) for one in reads]
    return own.model_copy(update={"goals": (*own.goals, *goals)}) if goals else own
