"""A policy as bit masks.

Each fact owns one bit for each of its values and one for unknown, and a state has exactly one of them set.
A set of actions is also an int, with one bit for each action in the order listed.
"""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

from ticketplan.planner.policy.conditions import Condition, Term
from ticketplan.planner.policy.model import Fact, Policy
from ticketplan.planner.policy.values import Facts, Value

USE_BITS = 12
"""The width of the digit in which a plan's weight counts the uses of one action."""

_STEP_BITS = 32


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """One fact's bits."""

    name: str
    fact: Fact
    bits: dict[tuple[type, Value | None], int]
    unknown: int
    mask: int

    def bit(self, value: Value | None) -> int:
        """A value that is not in the list counts as unknown."""
        return self.bits.get((type(value), value), self.unknown)

    def values(self, bits: int) -> list[Value | None]:
        return [value for (_, value), bit in self.bits.items() if bit & bits]


@dataclass(frozen=True, slots=True, eq=False)
class Test:
    """A term. Equal terms share one Test."""

    field: Field
    accept: int
    forbid: int
    givers: int
    """The actions that make it true."""


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """Holds in a state that has none of the bits in `forbid`."""

    forbid: int
    tests: tuple[Test, ...]


Clauses = tuple[Clause, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Move:
    """An action. It turns a state into `state & ~writes | sets`."""

    index: int
    name: str
    needs: Clauses
    sets: int
    writes: int
    cost: int
    """In units of one `cost_scale`th."""

    weight: int
    """The cost with the tie-break in its lower digits: the number of steps, then the uses of each action."""

    spoils: int
    """The actions whose needs it can break, or that set one of its facts to another value."""


@dataclass(frozen=True, slots=True, eq=False)
class Aim:
    """A goal."""

    index: int
    name: str
    when: Clauses
    want: Clauses


def met(clauses: Clauses, state: int) -> bool:
    for clause in clauses:  # noqa: SIM110 - the planner's innermost loop; any() is three times slower
        if not state & clause.forbid:
            return True
    return False


def possible(clause: Clause, values: int) -> bool:
    """Whether the clause could hold if each fact may take any of its bits in `values`."""
    for test in clause.tests:  # noqa: SIM110
        if not values & test.accept:
            return False
    return True


def members(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def tests_of(*conditions: Clauses) -> list[Test]:
    return [test for clauses in conditions for clause in clauses for test in clause.tests]


def alike(bits: int, tests: Iterable[Test]) -> list[int]:
    """Splits one fact's bits into classes of values that the tests cannot tell apart."""
    classes = [bits]
    for accept in dict.fromkeys(test.accept for test in tests if (test.accept | test.forbid) & bits):
        classes = [part for whole in classes for part in (whole & accept, whole & ~accept) if part]
    return sorted(classes, key=lambda part: part & -part)


class Encoding:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.fields = _lay_out(policy)
        self._tests: dict[tuple[str, int], Test] = {}
        self._givers: dict[str, dict[int, int]] = {name: {} for name in self.fields}
        for index, action in enumerate(policy.actions):
            for name, value in action.gives.items():
                bit = self.fields[name].bit(value)
                self._givers[name][bit] = self._givers[name].get(bit, 0) | 1 << index
        # Through the decimal text, so that 0.1 + 0.2 ties with 0.3.
        costs = [Fraction(repr(action.cost)) for action in policy.actions]
        self.cost_scale = math.lcm(*(cost.denominator for cost in costs))
        self.moves = tuple(self._moves([int(cost * self.cost_scale) for cost in costs]))
        self.move_named = {move.name: move for move in self.moves}
        self.aims = tuple(
            Aim(index, goal.name, self.clauses(goal.when), self.clauses(goal.want))
            for index, goal in enumerate(policy.goals)
        )

    def state(self, facts: Facts) -> int:
        state = 0
        for name, field in self.fields.items():
            value = facts.get(name)
            state |= field.bits.get((type(value), value), field.unknown)
        return state

    def allowed(self, barred: Collection[str] = ()) -> int:
        """The actions that are not barred."""
        allowed = (1 << len(self.moves)) - 1
        for name in barred:
            if name in self.move_named:
                allowed &= ~(1 << self.move_named[name].index)
        return allowed

    def names(self, bits: int) -> tuple[str, ...]:
        """The facts that own any of the bits, in the policy's order."""
        return tuple(name for name, field in self.fields.items() if field.mask & bits)

    def clauses(self, condition: Condition) -> Clauses:
        clauses = [tuple(map(self._test, clause)) for clause in condition.clauses]
        return tuple(Clause(sum(test.forbid for test in tests), tests) for tests in clauses)

    def _test(self, term: Term) -> Test:
        field = self.fields[term.fact]
        named = sum({field.bit(value) for value in term.values})
        accept = (field.mask & ~named if term.negated else named) & ~field.unknown
        if (term.fact, accept) not in self._tests:
            givers = sum(actions for bit, actions in self._givers[term.fact].items() if bit & accept)
            self._tests[term.fact, accept] = Test(field, accept, field.mask & ~accept, givers)
        return self._tests[term.fact, accept]

    def _moves(self, costs: list[int]) -> Iterator[Move]:
        actions = self.policy.actions
        needs = [self.clauses(action.needs) for action in actions]
        readers: dict[str, dict[Test, int]] = {name: {} for name in self.fields}
        for index, clauses in enumerate(needs):
            for test in tests_of(clauses):
                readers[test.field.name][test] = readers[test.field.name].get(test, 0) | 1 << index
        for index, (action, cost) in enumerate(zip(actions, costs, strict=True)):
            sets = writes = spoils = 0
            for name, value in action.gives.items():
                bit = self.fields[name].bit(value)
                sets |= bit
                writes |= self.fields[name].mask
                spoils |= sum(givers for other, givers in self._givers[name].items() if other != bit)
                for test, reading in readers[name].items():
                    if bit & test.forbid:
                        spoils |= reading
            cost_and_step = (cost << _STEP_BITS) + 1
            weight = (cost_and_step << USE_BITS * len(actions)) + (1 << USE_BITS * index)
            yield Move(index, action.name, needs[index], sets, writes, cost, weight, spoils)


def _lay_out(policy: Policy) -> dict[str, Field]:
    fields, offset = {}, 0
    for name, fact in policy.facts.items():
        values = (*fact.values, None)
        bits = {(type(value), value): 1 << offset + place for place, value in enumerate(values)}
        fields[name] = Field(name, fact, bits, bits[type(None), None], sum(bits.values()))
        offset += len(values)
    return fields
