"""The search for one group's cheapest plan: A* that tries only one order of the steps whose order does not matter."""

from heapq import heappop, heappush

from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Move
from ticketplan.planner.search.goal_groups import Group, Reach
from ticketplan.planner.search.landmarks import Cutter, Landmarks
from ticketplan.planner.search.lm_cut import LandmarkCut

TINY_GROUP = 4
"""With this few actions, trying them all costs less than any estimate."""

# The estimate, minus the weight so far, the steps, the state, its landmarks and their sum, and whether it was judged.
_Entry = tuple[int, int, tuple[int, ...], int, Landmarks, int, bool]


def search_group(reach: Reach, group: Group, meter: Meter, *, cheapest: bool = True) -> list[Move] | None:
    """The cheapest plan (or, sooner, any plan), or None if there is none. Raises TokenBudgetError."""
    moves, cutter = reach.moves, Cutter(reach, group)
    size = group.actions.bit_count()
    extend = cutter.extend if size > TINY_GROUP else None
    quick_expansions = _quick_expansions(size)
    enablers, wants, reads = cutter.enablers, [aim.want for aim in group.aims], group.reads
    best = {reach.start: 0}
    queue: list[_Entry] = [(0, 0, (), reach.start, [], 0, False)]
    previous: tuple[int, int] | None = None
    while queue:
        estimate, minus_weight, path, state, landmarks, bound, evaluated = heappop(queue)
        weight = -minus_weight
        if weight > best[state]:
            continue
        for want in wants:
            if (needed := enablers(want, state)) is not None:
                break
        else:
            return [moves[index] for index in path]
        if not evaluated:
            meter.spend()
            quick_expansions -= 1
            if not quick_expansions:
                # Start again, because LM-cut builds on inherited landmarks and weak ones would hold it back.
                extend, previous = LandmarkCut(reach, group).extend, None
                best, queue = {reach.start: 0}, [(0, 0, (), reach.start, [], 0, False)]
                continue
            # While each step costs just what the landmarks foresaw, new ones are not worth looking for.
            if extend and previous != (len(path) - 1, weight + bound):
                own = extend(state, landmarks)
                if own is None:
                    continue
                if (total := sum([share for _, share in own])) > bound:
                    landmarks, bound = own, total
                    estimate = weight * cheapest + bound
                    if queue and queue[0][0] < estimate:
                        heappush(queue, (estimate, minus_weight, path, state, landmarks, bound, True))
                        continue
        previous = (len(path), weight + bound)
        # A stubborn set: any plan can be reordered to start with one of these. It begins with what an unmet goal
        # needs. An action that cannot start adds what it needs, and one that can adds every action that it spoils.
        waiting = needed
        while waiting:
            index = waiting.bit_length() - 1
            move = moves[index]
            more = enablers(move.needs, state)
            if more is None:
                more = move.spoils & group.actions
                # Changes to facts that nothing in the group reads would only multiply the states.
                after, total = state & ~(move.writes & reads) | move.sets & reads, weight + move.weight
                if after not in best or (cheapest and total < best[after]):
                    best[after] = total
                    left, rest, bit = [], bound, 1 << index
                    for landmark in landmarks:
                        if landmark[0] & bit:
                            rest -= landmark[1]
                        else:
                            left.append(landmark)
                    heappush(queue, (total * cheapest + rest, -total, (*path, index), after, left, rest, False))
            waiting = waiting ^ 1 << index | more & ~needed
            needed |= more
    return None


def _quick_expansions(size: int) -> int:
    """A search of so many actions that takes this long is hard enough for LM-cut to pay."""
    return 40 + size
