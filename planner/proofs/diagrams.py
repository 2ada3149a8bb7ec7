"""Edge-valued decision diagrams: functions from all combinations of facts to a weight, stored without listing them.

A function is an edge: a weight and a node. A node tests one variable and has an edge for each of its values; weights
add up along the way to END, and a way that leads to NEVER is infinite. A set is a function that is 0 on its members
and infinite elsewhere, so `add` intersects sets and `least` unites them.
"""

import math
from collections.abc import Collection, Mapping, Sequence

from ticketplan.planner.search.budget import Meter

Edge = tuple[int, int]
Box = Mapping[int, Collection[int]]
"""For some variables, the values that they may take."""

NEVER, END = 0, 1
NOTHING: Edge = (0, NEVER)
EVERYTHING: Edge = (0, END)


class Diagrams:
    """Equal functions are equal edges. Every operation raises TokenBudgetError once the meter runs out."""

    def __init__(self, sizes: Sequence[int], meter: Meter) -> None:
        self.sizes = sizes
        self.variable = [len(sizes), len(sizes)]
        self.edges: list[tuple[Edge, ...]] = [(), ()]
        self.spend = meter.spend
        self._nodes: dict[tuple[int, tuple[Edge, ...]], int] = {}
        self._sums: dict[tuple[int, int], Edge] = {}
        self._minima: dict[tuple[int, int, int], Edge] = {}
        self._excesses: dict[tuple[int, int], float] = {}
        self._outsides = {NEVER: EVERYTHING, END: NOTHING}

    def node(self, variable: int, edges: list[Edge]) -> Edge:
        self.spend((len(edges) + 3) // 4)
        if edges.count(edges[0]) == len(edges):
            return edges[0]
        lightest = min([weight for weight, node in edges if node])
        if lightest:
            edges = [(weight - lightest, node) if node else NOTHING for weight, node in edges]
        key = (variable, tuple(edges))
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = len(self.edges)
            self.variable.append(variable)
            self.edges.append(key[1])
        return lightest, node

    def box(self, box: Box) -> Edge:
        inside = EVERYTHING
        for variable in sorted(box, reverse=True):
            inside = self.node(
                variable, [inside if at in box[variable] else NOTHING for at in range(self.sizes[variable])]
            )
        return inside

    def _branches(self, one: int, other: int) -> tuple[int, Sequence[Edge], Sequence[Edge]]:
        first, second = self.variable[one], self.variable[other]
        if first == second:
            return first, self.edges[one], self.edges[other]
        if first < second:
            return first, self.edges[one], [(0, other)] * self.sizes[first]
        return second, [(0, one)] * self.sizes[second], self.edges[other]

    def add(self, one: Edge, other: Edge) -> Edge:
        low, high = (one[1], other[1]) if one[1] < other[1] else (other[1], one[1])
        if low == NEVER:
            return NOTHING
        if low == END:
            return one[0] + other[0], high
        total = self._sums.get((low, high))
        if total is None:
            variable, left, right = self._branches(low, high)
            total = self._sums[low, high] = self.node(variable, list(map(self.add, left, right)))
        return (one[0] + other[0] + total[0], total[1]) if total[1] else NOTHING

    def least(self, one: Edge, other: Edge) -> Edge:
        if not one[1] or not other[1]:
            return one if one[1] else other
        if other < one:
            one, other = other, one
        if one[1] == other[1] or one[1] == END:
            return one
        gap = other[0] - one[0]
        if gap:
            # Without these, every different gap would go all the way down to find that it changes nothing.
            if self.excess(one[1], other[1]) <= gap:
                return one
            if self.excess(other[1], one[1]) <= -gap:
                return other
        key = (one[1], other[1], gap)
        minimum = self._minima.get(key)
        if minimum is None:
            variable, left, right = self._branches(one[1], other[1])
            if gap:
                right = [(weight + gap, node) if node else NOTHING for weight, node in right]
            minimum = self._minima[key] = self.node(variable, list(map(self.least, left, right)))
        return one[0] + minimum[0], minimum[1]

    def excess(self, one: int, other: int) -> float:
        """The most by which one node's function exceeds another's, wherever that other is finite."""
        if one == other:
            return 0
        most = self._excesses.get((one, other))
        if most is None:
            _, left, right = self._branches(one, other)
            self.spend((len(left) + 3) // 4)
            most = -math.inf
            for (weight, node), (other_weight, other_node) in zip(left, right, strict=True):
                if other_node:
                    below = self.excess(node, other_node) if node else math.inf
                    if below is math.inf:
                        most = below
                        break
                    most = max(most, weight - other_weight + below)
            self._excesses[one, other] = most
        return most

    def outside(self, function: Edge) -> Edge:
        """The set on which a function is infinite."""
        node = function[1]
        if node not in self._outsides:
            self._outsides[node] = self.node(self.variable[node], list(map(self.outside, self.edges[node])))
        return self._outsides[node]

    def minus(self, one: Edge, other: Edge) -> Edge:
        return self.add(one, self.outside(other))

    def fix(self, function: Edge, values: Mapping[int, int]) -> Edge:
        """The function with some variables held at a value."""
        return self._eliminate(function, {variable: [value] for variable, value in values.items()})

    def forget(self, function: Edge, variables: Collection[int]) -> Edge:
        """The least that the function gives for any values of some variables."""
        return self._eliminate(function, {variable: range(self.sizes[variable]) for variable in variables})

    def _eliminate(self, function: Edge, box: Box) -> Edge:
        last = max(box, default=-1)
        done: dict[int, Edge] = {}

        def visit(edge: Edge) -> Edge:
            weight, node = edge
            variable = self.variable[node]
            if variable > last:
                return edge
            result = done.get(node)
            if result is None:
                edges = self.edges[node]
                if variable in box:
                    result = NOTHING
                    for value in box[variable]:
                        result = self.least(result, visit(edges[value]))
                else:
                    result = self.node(variable, list(map(visit, edges)))
                done[node] = result
            return (weight + result[0], result[1]) if result[1] else NOTHING

        return visit(function)

    def example(self, function: Edge, box: Box) -> dict[int, int] | None:
        """Values inside the box that make the function finite whatever the variables left out are, if there are any."""
        failed = {NEVER}

        def visit(node: int) -> dict[int, int] | None:
            if node == END:
                return {}
            variable = self.variable[node]
            for value, (_, child) in enumerate(self.edges[node]):
                if child not in failed and (variable not in box or value in box[variable]):
                    found = visit(child)
                    if found is not None:
                        found[variable] = value
                        return found
            self.spend(1)
            failed.add(node)
            return None

        return visit(function[1]) if function[1] else None
