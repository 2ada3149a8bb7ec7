"""The plausible readings of a ticket, with those that the policy cannot tell apart counted as one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ticketplan.planner.policy.values import Plausible
from ticketplan.planner.search.encoding import Encoding, Field, Test, alike, members, possible, tests_of
from ticketplan.planner.search.goal_groups import Reach
from ticketplan.planner.search.planner import Planner


class Answered(NamedTuple):
    """What is known only of the calls that the likeliest reading makes, and may not hold for other arguments."""

    facts: Collection[str] = ()
    bars: Collection[str] = ()


class Choice(NamedTuple):
    """One value of an unsure fact, with what else would be different if it were the true one."""

    bit: int
    writes: int = 0
    sets: int = 0
    """The facts that were read from the results of other calls, as they are without those."""

    unbars: int = 0


class Readings:
    """With `answered` None, templates are not looked at."""

    def __init__(
        self, planner: Planner, state: int, allowed: int, plausible: Plausible, answered: Answered | None
    ) -> None:
        self._planner, self._state, self._allowed = planner, state, allowed
        self.unsettled: dict[Field, int] = {}
        """For each unsure fact, the actions that would not be the same under all its values."""

        options = {}
        for name, field in planner.encoding.fields.items():
            if name in plausible and field.fact.when_unsure == "ask":
                others = sorted({field.bit(value) for value in plausible[name]} - {state & field.mask})
                if others:
                    self.unsettled[field] = 0
                    options[field] = [Choice(state & field.mask), *(self._choice(field, b, answered) for b in others)]
        self.choices: dict[Field, list[Choice]] = dict(self._distinct(options)) if options else {}
        """For each unsure fact that might change the plan, one value of each kind. The likeliest is first."""

    def situation(self, chosen: Sequence[Choice]) -> tuple[int, int]:
        """The state and the allowed actions, given a choice for each fact."""
        state, allowed = self._state, self._allowed
        for field, choice in zip(self.choices, chosen, strict=True):
            state = state & ~(field.mask | choice.writes) | choice.bit | choice.sets
            allowed |= choice.unbars
        return state, allowed

    def _choice(self, field: Field, bit: int, answered: Answered | None) -> Choice:
        if answered is None:
            return Choice(bit)
        encoding, uses = self._planner.encoding, self._planner.fact_uses
        writes = sets = unbars = 0
        for root, name in uses.changed_by(field.name, *field.values(self._state), *field.values(bit)):
            if root == "results":
                action = 1 << encoding.move_named[name].index
                self.unsettled[field] |= action
                unbars |= action if name in answered.bars else 0
            elif name in answered.facts:
                blank = encoding.fields[name].bit(uses.without_results(name))
                if not blank & self._state:
                    writes, sets = writes | encoding.fields[name].mask, sets | blank
        return Choice(bit, writes, sets, unbars)

    def _distinct(self, options: dict[Field, list[Choice]]) -> Iterator[tuple[Field, list[Choice]]]:
        values, allowed = self._state, self._allowed
        for choices in options.values():
            for choice in choices:
                values, allowed = values | choice.bit | choice.sets, allowed | choice.unbars
        tests = _tests_that_matter(self._planner.encoding, values, allowed)
        for field, choices in options.items():
            kinds = alike(values & field.mask, tests)
            distinct: dict[object, Choice] = {}
            for choice in choices:
                distinct.setdefault(choice._replace(bit=next(kind for kind in kinds if kind & choice.bit)), choice)
            if len(distinct) > 1:
                yield field, list(distinct.values())


def _tests_that_matter(encoding: Encoding, values: int, allowed: int) -> list[Test]:
    reach = Reach(encoding, values, allowed)
    whens = {aim: tuple(clause for clause in aim.when if possible(clause, values)) for aim in encoding.aims}
    aims = [aim for aim, when in whens.items() if when]
    tests = tests_of(*whens.values(), *(reach.live(aim.want) for aim in aims))
    for group in reach.groups([aim for aim in aims if reach.live(aim.want)]):
        tests += tests_of(*(reach.live(encoding.moves[index].needs) for index in members(group.actions)))
    return tests
