"""A quick lower bound on the weight that a plan still needs.

A landmark is a set of actions of which every plan uses one. Each action's weight is shared out among its landmarks,
so their sum never overestimates. A cut follows the first precondition that is not yet paid for, where LM-cut follows
the dearest: the bound is weaker, and takes a few operations on bit masks instead of a pass over all actions.
"""

from ticketplan.planner.search.encoding import Clauses, possible
from ticketplan.planner.search.goal_groups import Group, Reach

Landmarks = list[tuple[int, int]]
"""Each is a set of actions, and the weight that it stands for."""


class Cutter:
    def __init__(self, reach: Reach, group: Group) -> None:
        self._moves = reach.moves
        self._values = reach.values
        self._actions = group.actions
        self._wants = [aim.want for aim in group.aims]

    def enablers(self, clauses: Clauses, values: int) -> int | None:
        """Actions of which one must run before a condition can hold, or None if `values` are enough for it."""
        enablers = 0
        for clause in clauses:
            for test in clause.tests:
                if not values & test.accept:
                    if len(clauses) == 1 or possible(clause, self._values):
                        enablers |= test.givers
                    break
            else:
                return None
        return enablers & self._actions

    def extend(self, state: int, inherited: Landmarks) -> Landmarks | None:
        """Landmarks found afresh, or None if the state has no plan."""
        moves, enablers = self._moves, self.enablers
        found: Landmarks = []
        unpaid: dict[int, int] = {}
        # `values` is what the actions that are paid in full can bring about.
        paid, values = 0, state
        for want in self._wants:
            while (cut := enablers(want, values)) is not None:
                waiting = cut & paid
                while waiting:
                    index = waiting.bit_length() - 1
                    more = enablers(moves[index].needs, values)
                    if more is None:
                        values |= moves[index].sets
                        break
                    waiting = waiting ^ 1 << index | more & paid & ~cut
                    cut |= more
                else:
                    waiting = cut = cut & ~paid
                    if not cut:
                        return None
                    owing = []
                    while waiting:
                        index = waiting.bit_length() - 1
                        waiting ^= 1 << index
                        owing.append((unpaid.get(index) or moves[index].weight, index))
                    share, cheapest = min(owing)
                    for weight, index in owing:
                        unpaid[index] = weight - share
                        if weight == share:
                            paid |= 1 << index
                    if enablers(moves[cheapest].needs, values) is None:
                        values |= moves[cheapest].sets
                    found.append((cut, share))
        return found
