"""Sorts actions into those that some plan uses and those that none does, trying the cheap arguments first."""

import random
from collections.abc import Mapping
from functools import cache, reduce

from ticketplan.planner.proofs.atlas import Atlas
from ticketplan.planner.proofs.diagrams import END, NOTHING, Edge
from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import USE_BITS, Move, members, tests_of
from ticketplan.planner.search.goal_groups import Group
from ticketplan.planner.search.planner import Planner

_SMALL_GROUP = 10
_EXPANSIONS_PER_TRY = 500


class Usage:
    """Every method may raise TokenBudgetError, and what was settled until then stands."""

    def __init__(self, planner: Planner, atlas: Atlas, meter: Meter) -> None:
        self._planner, self._atlas, self._diagrams, self._meter = planner, atlas, atlas.diagrams, meter
        self._moves = atlas.encoding.moves
        self._random = random.Random(0)
        self.undecided = sum(group.actions for group in atlas.groups)
        self.unused = atlas.encoding.allowed() & ~self.undecided

    def decide(self, choices: Mapping[Group, Edge]) -> None:
        """`choices` has each group's kept goals, from `Atlas.selection`."""
        for group, choice in choices.items():
            if group.actions.bit_count() <= _SMALL_GROUP:
                self.weigh_every_plan(group, choice)
            else:
                self.look_for_plans(group, tries=10)
                self.find_replaceable(group)
                self.look_for_plans(group, tries=100)
        for group, choice in choices.items():
            self.weigh_every_plan(group, choice)

    def look_for_plans(self, group: Group, tries: int) -> None:
        """One plan that has an action settles it, so plan in states that favour each action."""
        atlas, diagrams = self._atlas, self._diagrams
        serves = {aim: atlas.reach.groups([aim])[0].actions for aim in group.aims}
        pending = {aim: diagrams.minus(atlas.where(aim.when), atlas.where(aim.want)) for aim in group.aims}
        for move in self._waiting(group):
            if not self.undecided >> move.index & 1:
                continue
            changes = diagrams.minus(self._can_run(move), atlas.without(move.writes & ~move.sets))
            served = [aim for aim in group.aims if serves[aim] >> move.index & 1]
            states = diagrams.add(changes, reduce(diagrams.least, map(pending.__getitem__, served), NOTHING))
            # Other goals pay for shared steps and so favour an action's rivals. Try also with few of them.
            calm = states
            for aim in group.aims:
                if aim not in served and (calmer := diagrams.minus(calm, pending[aim])) != NOTHING:
                    calm = calmer
            for attempt in range(tries if states != NOTHING else 0):
                self._try(self._draw(calm if attempt % 2 else states))
                if not self.undecided >> move.index & 1:
                    break

    def find_replaceable(self, group: Group) -> None:
        """An action is in no plan if, wherever it can run, a lighter sequence does as much and spoils nothing."""
        atlas, diagrams = self._atlas, self._diagrams
        moves, harmless = atlas.last_first(group), self._harmless_values(group)
        for move in self._waiting(group):
            others = [m for m in moves if m.weight < move.weight and not m.sets & group.reads & ~harmless & ~move.sets]
            target = atlas.without(move.writes & group.reads & ~move.sets)
            instead, states = atlas.sweep(target, others, weighed=True), self._can_run(move)
            if states == NOTHING or (
                instead != NOTHING and diagrams.excess(instead[1], states[1]) < move.weight - instead[0]
            ):
                self._settle(move, used=False)

    def weigh_every_plan(self, group: Group, choice: Edge) -> None:
        """Decides the rest exactly: a plan's weight counts the uses of each action in its low digits."""
        atlas, diagrams, moves = self._atlas, self._diagrams, self._waiting(group)
        if not moves:
            return
        weights = atlas.sweep(atlas.wanted(group), atlas.last_first(group), weighed=True)
        half, digit = 1 << USE_BITS - 1, (1 << USE_BITS) - 1
        # Inside a diagram weights are differences. Adding a half to every digit undoes the borrowing between them.
        halves = sum(half << USE_BITS * move.index for move in self._moves)

        def most_uses(edge: Edge) -> list[int]:
            lifted, below = edge[0] + halves, most_below(edge[1])
            return [(lifted >> USE_BITS * m.index & digit) - half + rest for m, rest in zip(moves, below, strict=True)]

        @cache
        def most_below(node: int) -> list[int]:
            if node == END:
                return [0] * len(moves)
            diagrams.spend(len(moves))
            ways = [most_uses(edge) for edge in diagrams.edges[node] if edge[1]]
            return [max(counts) for counts in zip(*ways, strict=True)]

        counts = most_uses(diagrams.add(weights, diagrams.add(choice, atlas.reachable)))
        for move, count in zip(moves, counts, strict=True):
            self._settle(move, used=count > 0)

    def _waiting(self, group: Group) -> list[Move]:
        return [self._moves[index] for index in members(group.actions & self.undecided)]

    def _settle(self, move: Move, *, used: bool) -> None:
        self.undecided &= ~(1 << move.index)
        if not used:
            self.unused |= 1 << move.index

    def _can_run(self, move: Move) -> Edge:
        """Also in the middle of a plan, because a plan's steps lead only to states that can come about."""
        return self._diagrams.add(self._atlas.reachable, self._atlas.where(move.needs))

    def _draw(self, states: Edge) -> int:
        """A random state of the set, which leans to a random degree towards a new ticket's."""
        diagrams, node, state = self._diagrams, states[1], 0
        lean = self._random.random()
        for variable, kinds in self._atlas.kinds.items():
            edges = diagrams.edges[node] if diagrams.variable[node] == variable else [(0, node)] * len(kinds)
            ways = [(kind, child) for kind, (_, child) in zip(kinds, edges, strict=True) if child]
            fresh = [way for way in ways if way[0] & self._atlas.world.start]
            kind, node = fresh[0] if fresh and self._random.random() < lean else self._random.choice(ways)
            state |= kind & -kind
        return state

    def _try(self, state: int) -> None:
        encoding = self._atlas.encoding
        meter = Meter(_EXPANSIONS_PER_TRY)
        plan = self._planner.plan_from(state, encoding.allowed(), meter)
        for name in plan.steps:
            self._settle(encoding.move_named[name], used=True)
        self._meter.spend(len(self._moves) + 10 * (_EXPANSIONS_PER_TRY - meter.left))

    def _harmless_values(self, group: Group) -> int:
        """The values that stand in the way of nothing, except of actions that would only set them again."""
        harmful = 0
        for test in tests_of(*(aim.want for aim in group.aims)):
            harmful |= test.forbid
        for move in self._atlas.reach.moves_of(group):
            sets = move.sets & group.reads
            for test in tests_of(move.needs):
                harmful |= test.forbid & ~sets if sets.bit_count() == 1 else test.forbid
        return ~harmful
