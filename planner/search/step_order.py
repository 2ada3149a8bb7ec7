"""Puts a plan's steps in their final order, and says which goals each one serves."""

from collections.abc import Sequence

from ticketplan.planner.search.encoding import Aim, Clauses, Move, met


def reaches(steps: Sequence[Move], state: int, aims: Sequence[Aim]) -> bool:
    """Whether each step can start in its turn, and the goals are met at the end."""
    for step in steps:
        if not met(step.needs, state):
            return False
        state = state & ~step.writes | step.sets
    return all(met(aim.want, state) for aim in aims)


def contributions(steps: Sequence[Move], start: int, aims: Sequence[Aim]) -> list[int]:
    """For each goal, the places of the steps that lead to it, as a bit mask."""
    states, seen = [start], start
    leading_to: list[int] = []

    def behind(clauses: Clauses) -> int:
        fewest = None
        for clause in clauses:
            if states[-1] & clause.forbid:
                continue
            places = 0
            for test in clause.tests:
                if seen & test.forbid:
                    place = len(states) - 1
                    while not states[place] & test.forbid:
                        place -= 1
                    places |= leading_to[place]
            if fewest is None or places < fewest:
                fewest = places
        return fewest or 0

    for place, step in enumerate(steps):
        leading_to.append(behind(step.needs) | 1 << place)
        states.append(states[-1] & ~step.writes | step.sets)
        seen |= step.sets
    return [behind(aim.want) for aim in aims]


def arrange(steps: Sequence[Move], start: int, aims: Sequence[Aim]) -> list[list[Move]]:
    """Reorders a group's plan into one run of steps for each goal: the highest goal's, then the next one's.

    A run has the goal's own steps and any that could not come later, as near to the listed order as works.
    """

    if len(aims) == 1 and len(steps) <= 1:
        return [list(steps)]

    def works(places: Sequence[int]) -> bool:
        return reaches([steps[place] for place in places], start, aims)

    runs: list[list[Move]] = []
    done: list[int] = []
    rest = list(range(len(steps)))
    for own in contributions(steps, start, aims):
        run = [place for place in rest if own >> place & 1]
        later = [place for place in rest if not own >> place & 1]
        if run + later != rest and not works(done + run + later):
            run, later = rest, []
            for place in reversed(rest):
                shorter = [other for other in run if other != place]
                if not own >> place & 1 and works([*done, *shorter, place, *later]):
                    run, later = shorter, [place, *later]
        for at in range(len(run) - 1):
            for place in sorted(run[at:], key=lambda place: steps[place].index):
                if place == run[at]:
                    break
                moved = [*run[:at], place, *(other for other in run[at:] if other != place)]
                if works(done + moved + later):
                    run = moved
                    break
        runs.append([steps[place] for place in run])
        done, rest = done + run, later
    return runs
