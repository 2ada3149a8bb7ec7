"""Everything that can be known about a policy before it runs."""

import math
from dataclasses import dataclass

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import read_fact
from ticketplan.planner.proofs.authority import Bypass, bypasses
from ticketplan.planner.proofs.dead_ends import DeadEnd
from ticketplan.planner.proofs.gaps import find_gaps
from ticketplan.planner.proofs.prover import PROOF_BUDGET, Proof, prove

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
            "complete": self.complete,
            "combinations": self.combinations,
        }


def check(policy: Policy, budget: int = CHECK_BUDGET) -> Report:
    """The rules get a budget of their own, in proportion, so by default the verdict is that of `prove`."""
    proof = prove(policy, budget * PROOF_BUDGET // CHECK_BUDGET)
    gaps, names = find_gaps(policy, budget), [action.name for action in policy.actions]
    priority = {goal.name: index for index, goal in enumerate(policy.goals)}

    def listed(cases: list[DeadEnd]) -> tuple[DeadEnd, ...]:
        return tuple(
            sorted((one for one in cases if not _is_built_in(policy, one)), key=lambda one: priority[one.goal])
        )

    return Report(
        violations=proof.violations,
        not_proved=proof.not_proved,
        dead_ends=listed(gaps.dead_ends),
        missing_data=listed(gaps.missing_data),
        unused_actions=tuple(name for name in names if name not in gaps.used and name not in gaps.undecided),
        undecided_actions=tuple(name for name in names if name in gaps.undecided),
        approval_bypasses=tuple(bypasses(policy)),
        complete=gaps.complete,
        combinations=math.prod(len(fact.values) for fact in policy.facts.values()),
    )


def _is_built_in(policy: Policy, case: DeadEnd) -> bool:
    """Every request goes to a person if it cannot be judged. That rests on its own facts alone, and is no mistake."""
    reads = {read_fact(name) for name in policy.shared_reads}
    return any(case.goal in one.goals and case.facts.keys() <= {*one.facts, *reads} for one in policy.compiled.values())
