"""Why a goal cannot be kept: the facts at the root of it, the bars, and the higher goals in its way."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ticketplan.planner.search.astar import search_group
from ticketplan.planner.search.budget import Meter, SearchBudgetError
from ticketplan.planner.search.encoding import Aim, Clauses, Encoding, Move, Test, members, possible, tests_of
from ticketplan.planner.search.goal_groups import Reach

_BUDGET = 2000
"""For narrowing down one goal's causes. Past it the answer names more than it must, but the plan is not affected."""


@dataclass(frozen=True)
class Unmet:
    goal: str
    blocked_by: tuple[str, ...]
    """Facts."""

    barred: tuple[str, ...] = ()
    """Barred actions that could have helped."""

    conflicts_with: tuple[str, ...] = ()
    """Higher goals that it cannot be reached together with."""

    def to_json(self) -> dict[str, object]:
        return {
            "goal": self.goal,
            "blocked_by": list(self.blocked_by),
            "barred": list(self.barred),
            "conflicts_with": list(self.conflicts_with),
        }


def feasible(reach: Reach, aims: Sequence[Aim], meter: Meter) -> bool:
    """Whether the goals, each of which `reach` allows, can be reached together."""
    return all(search_group(reach, group, meter, cheapest=False) is not None for group in reach.groups(aims))


def roots(encoding: Encoding, reach: Reach, allowed: int, clauses: Clauses) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Follows a condition that can never hold back to the facts that no action changes, and the bars on the way."""

    def lacking(clauses: Clauses) -> list[Test]:
        return [test for test in tests_of(clauses) if not reach.values & test.accept]

    causes: dict[Test, list[Test]] = {}
    waiting, barred = lacking(clauses), 0
    while waiting:
        test = waiting.pop()
        if test not in causes:
            barred |= test.givers & ~allowed
            givers = members(test.givers & ~reach.actions)
            needs = [encoding.moves[index].needs for index in givers]
            causes[test] = [cause for need in needs if not reach.live(need) for cause in lacking(need)]
            waiting += causes[test]
    found = {test for test in causes if not test.givers or test.givers & ~allowed}
    # What leads to none of those is stuck on a circle of actions that each need the other.
    stuck = set(causes) - found
    while leads_out := {test for test in stuck if not stuck.issuperset(causes[test])}:
        stuck -= leads_out
    while leads_in := stuck.difference(*(causes[test] for test in stuck)):
        stuck -= leads_in
    facts = encoding.names(sum({test.field.mask for test in found | stuck}))
    return facts, tuple(encoding.moves[index].name for index in members(barred))


def clash(encoding: Encoding, reach: Reach, allowed: int, aim: Aim, rivals: Sequence[Aim]) -> Unmet:
    """Explains a goal whose parts can each be had, but not all at once, or not together with `rivals`."""
    meter = Meter(_BUDGET)
    rivals, helpful = list(rivals), []
    with suppress(SearchBudgetError):
        for rival in reversed(rivals.copy()):
            others = [other for other in rivals if other is not rival]
            if not feasible(reach, [*others, aim], meter):
                rivals = others
        for move in encoding.moves:
            if not allowed >> move.index & 1:
                freed = Reach(encoding, reach.start, allowed | 1 << move.index)
                if feasible(freed, [*rivals, aim], meter):
                    helpful.append(move.name)
    contested = _contested(encoding, reach, [*rivals, aim], meter)
    return Unmet(aim.name, encoding.names(contested), tuple(helpful), tuple(rival.name for rival in rivals))


def _contested(encoding: Encoding, reach: Reach, aims: Sequence[Aim], meter: Meter) -> int:
    """Facts that are enough to block the goals by having only one value at a time, none of which can be left out."""
    moves, contested = [], 0
    for group in reach.groups(aims):
        moves += reach.moves_of(group)
        contested |= group.reads & group.writes
    with suppress(SearchBudgetError):
        for field in encoding.fields.values():
            if field.mask & contested and not _solvable(reach.start, moves, aims, contested & ~field.mask, meter):
                contested &= ~field.mask
    return contested


def _solvable(start: int, moves: Sequence[Move], aims: Sequence[Aim], exclusive: int, meter: Meter) -> bool:
    """Whether there would be a plan if all facts but the `exclusive` ones kept every value that they ever had."""
    seen, waiting = {start}, [start]
    while waiting:
        meter.spend()
        state = waiting.pop()
        if all(any(possible(clause, state) for clause in aim.want) for aim in aims):
            return True
        ready = [move for move in moves if any(possible(clause, state) for clause in move.needs)]
        following = [state & ~(move.writes & exclusive) | move.sets for move in ready]
        # A step that takes nothing away cannot hurt, so there is no need to try leaving it out.
        harmless = [after for after in following if after != state and after & state == state]
        for after in harmless[:1] or following:
            if after not in seen:
                seen.add(after)
                waiting.append(after)
    return False
