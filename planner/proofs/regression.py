"""Whether a state can ever come about, found by working backwards from it.

Text and record facts may change at any moment, so only the agent's own facts constrain what can happen. They change
by an action, by the reset that a message causes, and when a detail takes another value: the facts `per` that detail
are put aside, and fresh ones, or ones put aside earlier, take their place.

Any number of values may be put aside, so there is no end to the states going forwards. Going backwards there is:
each stage asks only for so many sets of facts aside, and a stage that asks for more than an earlier one is dropped.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Literal, NamedTuple

from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Encoding, Move, possible
from ticketplan.planner.search.goal_groups import Reach

_COMPARISONS_PER_UNIT = 200


@dataclass(frozen=True)
class Happening:
    """An action by its name, a message from the customer, or the named detail taking another value."""

    kind: Literal["action", "message", "detail"]
    name: str = ""


class _Stage(NamedTuple):
    """What must be true for the rest of a story to work, as values that the agent's facts must not have."""

    forbid: int
    aside: tuple[int, ...] = ()


class World:
    """Everything that can happen to a ticket under a policy."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.own = self.start = self.resets = self.outside = 0
        self.per: dict[str, int] = {}
        for field in encoding.fields.values():
            fact = field.fact
            if fact.source != "agent":
                self.outside |= field.mask if fact.default is None else field.mask & ~field.unknown
                continue
            self.own |= field.mask
            self.start |= field.bit(fact.start)
            if fact.reset:
                self.resets |= field.mask
            if fact.per:
                self.per[fact.per] = self.per.get(fact.per, 0) | field.mask
        self._masks = [field.mask for field in encoding.fields.values()]
        reach = Reach(encoding, self.start | self.outside, encoding.allowed())
        self.values = reach.values
        """No fact ever has a value but these."""

        self.ways: list[tuple[Move, int]] = [
            (move, clause.forbid & self.own)
            for move in encoding.moves
            for clause in move.needs
            if move.writes & self.own and possible(clause, self.values)
        ]
        """Each way in which an action changes the agent's facts, with the values of theirs that it forbids."""

        self._widest = max([(move.sets & self.own).bit_count() for move, _ in self.ways], default=1)

    def allows(self, forbid: int) -> bool:
        """Whether every fact has a value left."""
        left = self.values & ~forbid
        return all(left & mask for mask in self._masks)

    def story(self, targets: Sequence[int], meter: Meter) -> tuple[list[Happening], int, int] | None:
        """The story with the fewest actions that ends in a state with none of the bits of one of the `targets`.

        Also gives that target, and the agent's facts at the end. None if there is none. Raises TokenBudgetError.
        """
        queue: list[tuple[int, int, int, int, _Stage, tuple[Happening, ...], int]] = []
        seen: list[tuple[int, tuple[int, ...], int]] = []

        def consider(stage: _Stage, actions: int, story: tuple[Happening, ...], target: int) -> None:
            meter.spend(1 + len(seen) // _COMPARISONS_PER_UNIT)
            allowed = ~stage.forbid
            for forbid, aside, count in seen:
                if not forbid & allowed and count <= actions and (not aside or Counter(aside) <= Counter(stage.aside)):
                    return
            if self.allows(stage.forbid):
                seen.append((*stage, actions))
                wrong = sum((forbid & self.start).bit_count() for forbid in (stage.forbid, *stage.aside))
                least = actions - wrong // -self._widest
                heappush(queue, (least, len(story) - actions, -actions, len(seen), stage, story, target))

        for target in targets:
            if self.allows(target):
                consider(_Stage(target & self.own & self.values), 0, (), target)
        while queue:
            _, _, minus_actions, _, stage, story, target = heappop(queue)
            if not stage.forbid & self.start and not stage.aside:
                return list(story), target, self._play(story, target)
            for happening, before in self._before(stage):
                consider(before, (happening.kind == "action") - minus_actions, (happening, *story), target)
        return None

    def _before(self, stage: _Stage) -> Iterator[tuple[Happening, _Stage]]:
        forbid, aside = stage
        for move, needs in self.ways:
            if move.writes & forbid and not move.sets & forbid:
                yield Happening("action", move.name), _Stage(forbid & ~move.writes | needs & self.values, aside)
        touched = [part & self.resets for part in (forbid, *aside)]
        if any(touched) and not any(part & self.start for part in touched):
            yield Happening("message"), _Stage(forbid & ~self.resets, tuple(sorted(p & ~self.resets for p in aside)))
        for detail, mask in self.per.items():
            # What the starting values do not satisfy must have been put aside before.
            returning = [forbid & mask] if forbid & mask & self.start else []
            for leaving in dict.fromkeys([0, *(part for part in aside if part & mask)]):
                others = list(aside)
                if leaving:
                    others.remove(leaving)
                yield Happening("detail", detail), _Stage(forbid & ~mask | leaving, tuple(sorted(others + returning)))

    def _play(self, story: Sequence[Happening], target: int) -> int:
        """Tells the story forwards, trying each earlier value that a detail could return to."""
        worlds: set[tuple[int, tuple[int, ...]]] = {(self.start, ())}
        for happening in story:
            worlds = {after for state, aside in worlds for after in self._after(happening, state, aside)}
        return min(state for state, _ in worlds if not state & target)

    def _after(self, happening: Happening, state: int, aside: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...]]]:
        if happening.kind == "action":
            for move, needs in self.ways:
                if move.name == happening.name and not state & needs:
                    yield state & ~move.writes | move.sets & self.own, aside
        elif happening.kind == "message":
            fresh = self.start & self.resets
            kept = [part & ~self.resets | fresh & mask for part in aside for mask in self.per.values() if part & mask]
            yield state & ~self.resets | fresh, tuple(kept)
        else:
            mask = self.per[happening.name]
            yield state & ~mask | self.start & mask, tuple(sorted((*aside, state & mask)))
            for at, part in enumerate(aside):
                if part & mask:
                    yield state & ~mask | part, tuple(sorted((*aside[:at], *aside[at + 1 :], state & mask)))
