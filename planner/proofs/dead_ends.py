"""Describes the states in which a goal cannot be kept, as a few wide cases."""

from dataclasses import dataclass
from functools import reduce

from ticketplan.planner.explain.phrases import stating_any
from ticketplan.planner.policy.values import Value
from ticketplan.planner.proofs.atlas import Atlas
from ticketplan.planner.proofs.diagrams import NOTHING, Box, Edge
from ticketplan.planner.search.budget import Meter
from ticketplan.planner.search.encoding import Aim

MAX_CASES = 25
"""Listed for one goal."""


@dataclass(frozen=True)
class DeadEnd:
    """Whenever the facts are like this, the goal is active and cannot be kept."""

    goal: str
    facts: dict[str, Value | list[Value | None] | None]
    """For each fact that matters, a value or a list of values. None is unknown."""

    words: str

    def to_json(self) -> dict[str, object]:
        return {"goal": self.goal, "facts": self.facts, "words": self.words}


class DeadEnds:
    def __init__(self, atlas: Atlas, meter: Meter) -> None:
        self._atlas, self._diagrams, self._meter = atlas, atlas.diagrams, meter
        self._unknown = sum(field.unknown for field in atlas.fields.values()) & atlas.world.outside
        self.all_known: list[DeadEnd] = []
        self.missing_data: list[DeadEnd] = []
        self.cut_short = False

    def add(self, aim: Aim, unmet: Edge) -> None:
        diagrams, known = self._diagrams, self._atlas.box(self._unknown)
        fine = diagrams.minus(self._atlas.reachable, unmet)
        dead = diagrams.add(self._atlas.reachable, unmet)
        boxes = self._cover(diagrams.add(dead, diagrams.box(known)), fine)
        self.all_known += filter(None, (self._describe(aim, box, self._unknown) for box in boxes))
        boxes = self._cover(diagrams.minus(dead, self._union([known, *boxes])), fine)
        self.missing_data += filter(None, (self._describe(aim, box, 0) for box in boxes))

    def _union(self, boxes: list[Box]) -> Edge:
        return reduce(self._diagrams.least, map(self._diagrams.box, boxes), NOTHING)

    def _cover(self, states: Edge, fine: Edge) -> list[Box]:
        """Boxes that hold all of `states` and nothing that is `fine`. None of them can be left out."""
        diagrams, left = self._diagrams, states
        boxes: list[Box] = []
        while (point := diagrams.example(left, {})) is not None:
            if len(boxes) == MAX_CASES:
                self.cut_short = True
                break
            boxes.append(self._widen({variable: [value] for variable, value in point.items()}, fine))
            left = diagrams.minus(left, diagrams.box(boxes[-1]))
        for box in boxes.copy():
            others = [other for other in boxes if other is not box]
            if diagrams.example(diagrams.minus(states, self._union(others)), box) is None:
                boxes = others
        return boxes

    def _widen(self, box: dict[int, list[int]], fine: Edge) -> Box:
        for variable in sorted(box):
            rest = {other: values for other, values in box.items() if other != variable}
            if self._diagrams.example(fine, rest) is None:
                box = rest
        for variable in sorted(box):
            values = range(self._diagrams.sizes[variable])
            box[variable] = [
                value for value in values if self._diagrams.example(fine, box | {variable: [value]}) is None
            ]
        return box

    def _describe(self, aim: Aim, box: Box, left_out: int) -> DeadEnd | None:
        """None for the rare box that only looked reachable."""
        atlas, world = self._atlas, self._atlas.world
        bits = {atlas.fields[variable]: sum(atlas.kinds[variable][at] for at in box[variable]) for variable in box}
        if world.per and world.story([sum(field.mask & ~bits[field] for field in bits)], self._meter) is None:
            return None
        values = {
            name: field.values(bits[field] & ~left_out)
            for name, field in atlas.encoding.fields.items()
            if field in bits and world.values & field.mask & ~left_out & ~bits[field]
        }
        words = f"The goal '{aim.name}' can never be reached"
        if values:
            words = f"When {stating_any(values)}, the goal '{aim.name}' cannot be reached"
        facts = {name: listed[0] if len(listed) == 1 else listed for name, listed in values.items()}
        return DeadEnd(aim.name, facts, f"{words}, so the ticket goes to a person.")
