"""A policy's dead ends and unused actions, found part by part."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs.atlas import Atlas
from ticketplan.planner.proofs.components import components, shared_steps
from ticketplan.planner.proofs.dead_ends import DeadEnd, DeadEnds
from ticketplan.planner.proofs.regression import World
from ticketplan.planner.proofs.usage import Usage
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import members
from ticketplan.planner.search.planner import Planner

_SURE_SHARES = 10
"""Each part is sure of the budget divided by this, since many small parts are no harder than one."""

_LARGE = 40
"""A component with more actions is split again, at its shared steps."""


@dataclass
class Gaps:
    dead_ends: list[DeadEnd] = field(default_factory=list)
    missing_data: list[DeadEnd] = field(default_factory=list)
    has_every_dead_end: bool = True
    used: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)

    @property
    def complete(self) -> bool:
        return self.has_every_dead_end and not self.undecided

    def add(self, other: "Gaps") -> None:
        self.dead_ends += other.dead_ends
        self.missing_data += other.missing_data
        self.has_every_dead_end &= other.has_every_dead_end
        self.used |= other.used
        self.undecided = (self.undecided | other.undecided) - self.used


def find_gaps(policy: Policy, budget: int) -> Gaps:
    meter, gaps = Meter(budget), Gaps()

    def search(part: Policy) -> Gaps:
        meter.left = max(meter.left, budget // _SURE_SHARES)
        return _search(part, meter)

    for component in components(policy):
        parts = components(component, shared_steps(component)) if len(component.actions) > _LARGE else [component]
        found = Gaps()
        for part in parts:
            found.add(search(part))
        # A step that is too dear for each goal may still pay for several together, which only the whole can show.
        holders = Counter(action.name for part in parts if part.goals for action in part.actions)
        if dear := {name for name, count in holders.items() if count > 1} - found.used:
            whole = search(component)
            found.undecided |= dear & whole.undecided
            found.add(Gaps(used=whole.used))
        gaps.add(found)
    return gaps


def _search(policy: Policy, meter: Meter) -> Gaps:
    planner = Planner(policy)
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
    used = planner.encoding.allowed() & ~usage.unused & ~usage.undecided
    return Gaps(
        dead_ends.all_known,
        dead_ends.missing_data,
        len(choices) == len(groups) and not dead_ends.cut_short,
        {policy.actions[index].name for index in members(used)},
        {policy.actions[index].name for index in members(usage.undecided)},
    )
