"""The LM-cut heuristic (Helmert and Domshlak, 2009): stronger landmarks, at several times the cost."""

from heapq import heappop, heappush

from ticketplan.planner.search.encoding import Clause, Test, members
from ticketplan.planner.search.goal_groups import Group, Reach
from ticketplan.planner.search.landmarks import Landmarks

_START, _DONE = 0, 1
_GOAL = -1


class LandmarkCut:
    """Works on a graph of points (terms and goals) and ways (an action's clause, or a goal's, which is free)."""

    def __init__(self, reach: Reach, group: Group) -> None:
        moves = reach.moves_of(group)
        self._weights = {_GOAL: 0} | {move.index: move.weight for move in moves}
        self._values = reach.values
        self._tests: dict[Test, int] = {}
        self._first_test = 2 + len(group.aims)
        ways = [(move, self._points(clause)) for move in moves for clause in reach.live(move.needs)]
        goal_ways = [
            (2 + at, self._points(clause)) for at, aim in enumerate(group.aims) for clause in reach.live(aim.want)
        ]
        self._owner = [move.index for move, _ in ways]
        self._before = [before for _, before in ways]
        self._after = [[point for test, point in self._tests.items() if move.sets & test.accept] for move, _ in ways]
        for point, before in [*goal_ways, (_DONE, list(range(2, self._first_test)))]:
            self._owner.append(_GOAL)
            self._before.append(before)
            self._after.append([point])
        size = self._first_test + len(self._tests)
        self._ways_from: list[list[int]] = [[] for _ in range(size)]
        self._ways_to: list[list[int]] = [[] for _ in range(size)]
        for way, (before, after) in enumerate(zip(self._before, self._after, strict=True)):
            for point in before:
                self._ways_from[point].append(way)
            for point in after:
                self._ways_to[point].append(way)
        self._counts = [len(before) for before in self._before]

    def _points(self, clause: Clause) -> list[int]:
        tests = self._tests
        points = [tests.setdefault(t, self._first_test + len(tests)) for t in clause.tests if self._values & t.forbid]
        return points or [_START]

    def extend(self, state: int, inherited: Landmarks) -> Landmarks | None:
        """The inherited landmarks and any more that the state has, or None if it has no plan."""
        weights = self._weights.copy()
        for actions, share in inherited:
            for index in members(actions):
                weights[index] -= share
        true = [_START, *(point for test, point in self._tests.items() if state & test.accept)]
        found = list(inherited)
        while True:
            height, hardest = self._heights(true, weights)
            if height is None:
                return None
            if not height:
                return found
            cut = self._cut(hardest, weights)
            share = min(weights[index] for index in members(cut))
            for index in members(cut):
                weights[index] -= share
            found.append((cut, share))

    def _heights(self, true: list[int], weights: dict[int, int]) -> tuple[int | None, list[int]]:
        """The weight of the heaviest chain that the goals need, and for each way the point that it gets last."""
        counts, owner, after, ways_from = self._counts.copy(), self._owner, self._after, self._ways_from
        hardest = [-1] * len(counts)
        settled = [False] * len(ways_from)
        level = true.copy()
        later: list[tuple[int, int]] = []
        height, answer = 0, None
        while level or later:
            if level:
                point = level.pop()
            else:
                height, point = heappop(later)
            if settled[point]:
                continue
            settled[point] = True
            if point == _DONE:
                answer = height
                if not height:
                    break
            for way in ways_from[point]:
                counts[way] -= 1
                if not counts[way]:
                    hardest[way] = point
                    if weight := weights[owner[way]]:
                        for reached in after[way]:
                            if not settled[reached]:
                                heappush(later, (height + weight, reached))
                    else:
                        level += after[way]
        return answer, hardest

    def _cut(self, hardest: list[int], weights: dict[int, int]) -> int:
        """The actions that lead into the zone from which the goals follow for free."""
        zone, waiting, entering = {_DONE}, [_DONE], []
        while waiting:
            for way in self._ways_to[waiting.pop()]:
                source = hardest[way]
                if source < 0:
                    continue
                if weights[self._owner[way]]:
                    entering.append(way)
                elif source not in zone:
                    zone.add(source)
                    waiting.append(source)
        cut = 0
        for way in entering:
            if hardest[way] not in zone:
                cut |= 1 << self._owner[way]
        return cut
