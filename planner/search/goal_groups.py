"""Shrinks a planning problem before it is searched: drops what cannot matter, and splits what is independent."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from ticketplan.planner.search.encoding import Aim, Clauses, Encoding, Move, members, possible

_priority = attrgetter("index")


@dataclass(slots=True, eq=False)
class Group:
    """Goals that share facts which can change, with every action that could be in their cheapest plan."""

    aims: list[Aim]
    actions: int
    reads: int
    """The facts whose changes matter to them."""

    writes: int


class Reach:
    """What could ever hold, starting from some values, if no action undid anything. It errs towards yes."""

    def __init__(self, encoding: Encoding, values: int, allowed: int) -> None:
        self.moves = encoding.moves
        self.start = values
        self.actions = 0
        waiting = [move for move in encoding.moves if allowed >> move.index & 1]
        while True:
            before, blocked = values, []
            for move in waiting:
                for clause in move.needs:
                    if possible(clause, values):
                        values |= move.sets
                        self.actions |= 1 << move.index
                        break
                else:
                    blocked.append(move)
            if values == before:
                break
            waiting = blocked
        self.values = values

    def live(self, clauses: Clauses) -> Clauses:
        """The clauses that could ever hold."""
        return tuple([clause for clause in clauses if possible(clause, self.values)])

    def groups(self, aims: Sequence[Aim]) -> list[Group]:
        """Splits goals so that each group's cheapest plan is independent of the others'."""
        needs: dict[int, tuple[int, int]] = {}
        groups: list[Group] = []
        for aim in aims:
            group = self._gather(aim, needs)
            for other in [other for other in groups if group.writes & other.reads or group.reads & other.writes]:
                groups.remove(other)
                group.aims = sorted(other.aims + group.aims, key=_priority)
                group.actions |= other.actions
                group.reads |= other.reads
                group.writes |= other.writes
            groups.append(group)
        return groups

    def _gather(self, aim: Aim, needs: dict[int, tuple[int, int]]) -> Group:
        actions, reads = self._open(aim.want)
        waiting, writes = actions, 0
        while waiting:
            index = waiting.bit_length() - 1
            move = self.moves[index]
            if index not in needs:
                needs[index] = self._open(move.needs)
            givers, read = needs[index]
            waiting = waiting ^ 1 << index | givers & ~actions
            actions |= givers
            reads |= read
            writes |= move.writes
        return Group([aim], actions, reads, writes)

    def _open(self, clauses: Clauses) -> tuple[int, int]:
        """The actions that can help a condition, and the facts concerned. What cannot become false needs no help."""
        values = self.values
        givers = reads = 0
        for clause in clauses:
            if not values & clause.forbid:
                return 0, 0
            if len(clauses) == 1 or possible(clause, values):
                for test in clause.tests:
                    if values & test.forbid:
                        givers |= test.givers
                        reads |= test.field.mask
        return givers & self.actions, reads

    def moves_of(self, group: Group) -> list[Move]:
        return [self.moves[index] for index in members(group.actions)]
