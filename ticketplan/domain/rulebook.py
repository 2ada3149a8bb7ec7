"""A policy with everything that is derived from it once."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.result_uses import ResultUses
from ticketplan.planner.proofs.authority import Bypass, bypasses
from ticketplan.planner.search.planner import Planner


class Rulebook:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._without = lru_cache(maxsize=256)(self._drop)

    def without(self, goals: Iterable[str]) -> "Rulebook":
        """For planning while these goals are set aside."""
        return self._without(aside) if (aside := frozenset(goals)) else self

    def _drop(self, aside: frozenset[str]) -> "Rulebook":
        return Rulebook(
            self.policy.model_copy(update={"goals": tuple(g for g in self.policy.goals if g.name not in aside)})
        )

    @property
    def hash(self) -> str:
        return self.policy.hash

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.policy)

    @cached_property
    def result_uses(self) -> ResultUses:
        return ResultUses(self.policy)

    @cached_property
    def bypasses(self) -> list[Bypass]:
        return bypasses(self.policy)

    @cached_property
    def questions(self) -> Questions:
        return Questions(
            facts={
                name: TextFact(
                    values=fact.values,
                    describe=fact.describe,
                    default=fact.default,
                    examples=tuple(Example(text=text, label=label) for text, label in fact.labelled()),
                )
                for name, fact in self.policy.facts.items()
                if fact.source == "text"
            },
            details={
                name: TextDetail(**detail.model_dump(include=set(TextDetail.model_fields)))
                for name, detail in self.policy.details.items()
            },
            timezone=self.policy.timezone,
        )

    @cached_property
    def embeds_text(self) -> bool:
        return any(action.kind == "link" for action in self.policy.actions)

    @property
    def reads_text(self) -> bool:
        return bool(self.questions.facts or self.questions.details or self.embeds_text)
