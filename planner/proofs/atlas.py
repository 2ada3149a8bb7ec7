"""What the planner would do in every state at once, as decision diagrams.

Besides the facts, each goal has a variable that says whether it is kept. One backward sweep then covers every state
and every choice of goals.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import cycle

from ticketplan.planner.proofs.diagrams import END, EVERYTHING, NOTHING, Box, Diagrams, Edge
from ticketplan.planner.proofs.regression import World
from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Aim, Clauses, Field, Move, alike, members, tests_of
from ticketplan.planner.search.goal_groups import Group, Reach


class Atlas:
    def __init__(self, world: World, meter: Meter) -> None:
        self.world = world
        self.encoding = encoding = world.encoding
        self.reach = Reach(encoding, world.values, encoding.allowed())
        self.groups = self.reach.groups(encoding.aims)
        tests = tests_of(
            *(m.needs for m in encoding.moves), *(c for aim in encoding.aims for c in (aim.when, aim.want))
        )
        order = dict.fromkeys([*self._order(), *encoding.fields.values()])
        self.place = {subject: variable for variable, subject in enumerate(order)}
        self.fields = {variable: subject for subject, variable in self.place.items() if isinstance(subject, Field)}
        self.kinds: dict[int, list[int]] = {}
        """For each fact's variable, the bits behind each of its values: those that no condition tells apart."""

        for variable, field in self.fields.items():
            present = self.reach.values & field.mask
            kinds = [*alike(present & ~field.unknown, tests), present & field.unknown]
            self.kinds[variable] = [kind for kind in kinds if kind]
        self.diagrams = Diagrams([len(self.kinds.get(variable, (0, 1))) for variable in range(len(order))], meter)

    def _order(self) -> Iterator[Aim | Field]:
        """Diagrams stay small when the variables that belong together are neighbours."""
        for group in self.groups:
            seen = 0
            for aim in group.aims:
                yield from (test.field for test in tests_of(aim.when))
                yield aim
                waiting = tests_of(aim.want)
                for test in waiting:
                    yield test.field
                    for index in members(test.givers & group.actions & ~seen):
                        seen |= 1 << index
                        waiting += tests_of(self.encoding.moves[index].needs)

    def box(self, forbid: int) -> Box:
        return {
            variable: [value for value, kind in enumerate(self.kinds[variable]) if kind & ~forbid]
            for variable, field in self.fields.items()
            if field.mask & forbid
        }

    def without(self, forbid: int) -> Edge:
        """The states that have none of these bits."""
        return self.diagrams.box(self.box(forbid))

    def where(self, clauses: Clauses) -> Edge:
        return reduce(self.diagrams.least, (self.without(clause.forbid) for clause in clauses), NOTHING)

    def values(self, bits: int) -> dict[int, int]:
        """The variables that the bits set, with their values."""
        return {
            variable: value for variable, kinds in self.kinds.items() for value, kind in enumerate(kinds) if kind & bits
        }

    def selection(self, group: Group) -> tuple[Edge, dict[Aim, Edge]]:
        """Pairs each state with the goals that are kept in it, as the planner goes down the list.

        Also gives, for each goal, the states in which it is active and cannot be kept.
        """
        diagrams = self.diagrams
        solvable = self.sweep(self.wanted(group), self.last_first(group), weighed=False)
        keeps = [self.place[aim] for aim in group.aims]
        choice, unmet = EVERYTHING, {}
        for at, aim in enumerate(group.aims):
            fits = diagrams.fix(solvable, {keeps[at]: 1} | dict.fromkeys(keeps[at + 1 :], 0))
            active = self.where(aim.when)
            unmet[aim] = diagrams.forget(diagrams.add(choice, diagrams.minus(active, fits)), keeps[:at])
            kept = diagrams.minus(active, unmet[aim])
            yes, no = diagrams.box({keeps[at]: [1]}), diagrams.box({keeps[at]: [0]})
            choice = diagrams.add(choice, diagrams.least(diagrams.add(yes, kept), diagrams.minus(no, kept)))
        return choice, unmet

    def wanted(self, group: Group) -> Edge:
        """Where every goal that is kept is met."""
        diagrams = self.diagrams
        each = (diagrams.least(diagrams.box({self.place[aim]: [0]}), self.where(aim.want)) for aim in group.aims)
        return reduce(diagrams.add, each, EVERYTHING)

    def sweep(self, target: Edge, moves: Sequence[Move], *, weighed: bool) -> Edge:
        """The weight of the cheapest way into `target` or, unweighed, the set of states that have one."""
        diagrams = self.diagrams
        steps = [(diagrams.add(self.where(m.needs), (m.weight * weighed, END)), self.values(m.sets)) for m in moves]
        weights, unchanged = target, 0
        for needs, gives in cycle(steps):
            before, weights = weights, diagrams.least(weights, diagrams.add(needs, diagrams.fix(weights, gives)))
            unchanged = unchanged + 1 if weights == before else 0
            if unchanged == len(steps):
                break
        return weights

    def last_first(self, group: Group) -> list[Move]:
        """Each action before those that it needs, so that one round of a sweep does most of the work."""
        order: list[Move] = []
        seen = 0

        def visit(clauses: Clauses) -> None:
            nonlocal seen
            for test in tests_of(clauses):
                for index in members(test.givers & group.actions):
                    if not seen >> index & 1:
                        seen |= 1 << index
                        visit(self.encoding.moves[index].needs)
                        order.append(self.encoding.moves[index])

        for aim in group.aims:
            visit(aim.want)
        return order[::-1]

    @cached_property
    def reachable(self) -> Edge:
        """The states that can come about. It errs towards yes in one way: it lets a detail return to any facts
        that were ever possible for it, even if the ticket's other facts rule that history out.
        """
        world, diagrams = self.world, self.diagrams

        def variables(bits: int) -> list[int]:
            return [variable for variable, field in self.fields.items() if field.mask & bits]

        ways = [(needs, move.writes & world.own, move.sets) for move, needs in world.ways]
        ways.append((0, world.resets, world.start))
        changes = [
            (self.without(needs), variables(writes), self.without(writes & ~sets)) for needs, writes, sets in ways
        ]
        states, before = self.without(world.own & ~world.start), NOTHING
        while states != before:
            before = states
            for needs, written, given in changes:
                after = diagrams.add(diagrams.forget(diagrams.add(states, needs), written), given)
                states = diagrams.least(states, after)
            for mask in world.per.values():
                ever = diagrams.forget(states, variables(world.own & ~mask))
                states = diagrams.add(diagrams.forget(states, variables(mask)), ever)
        return states
