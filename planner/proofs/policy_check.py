"""Everything that can be known about a policy before it runs."""

import math
from contextlib import suppress
from dataclasses import dataclass

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs.atlas import Atlas
from ticketplan.planner.proofs.authority import Bypass, bypasses
from ticketplan.planner.proofs.dead_ends import DeadEnd, DeadEnds
from ticketplan.planner.proofs.prover import PROOF_BUDGET, Proof, prove
from ticketplan.planner.proofs.regression import World
from ticketplan.planner.proofs.usage import Usage
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import members
from ticketplan.planner.search.planner import Planner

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
    planner, meter = Planner(policy), Meter(budget)
    atlas = Atlas(World(planner.encoding), meter)
    dead_ends, usage = DeadEnds(atlas, meter), Usage(planner, atlas, meter)
    groups = sorted(atlas.groups, key=lambda group: group.actions.bit_count())
    choices = {}
    # Diagrams recurse once for each fact, so hundreds of facts in one group are too large in another way.
    with suppress(SearchBudgetError, RecursionError):
        for group in groups:
            choice, unmet = atlas.selection(group)
            for aim, states in unmet.items():
                dead_ends.add(aim, states)
            choices[group] = choice
        usage.decide(choices)
    priority = {goal.name: index for index, goal in enumerate(policy.goals)}
    return Report(
        violations=proof.violations,
        not_proved=proof.not_proved,
        dead_ends=tuple(sorted(dead_ends.all_known, key=lambda case: priority[case.goal])),
        missing_data=tuple(sorted(dead_ends.missing_data, key=lambda case: priority[case.goal])),
        unused_actions=tuple(policy.actions[index].name for index in members(usage.unused)),
        undecided_actions=tuple(policy.actions[index].name for index in members(usage.undecided)),
        approval_bypasses=tuple(bypasses(policy)),
        complete=len(choices) == len(groups) and not dead_ends.cut_short and not usage.undecided,
        combinations=math.prod(len(fact.values) for fact in policy.facts.values()),
    )
