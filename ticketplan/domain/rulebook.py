"""A policy with everything that is derived from it once."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, Self, cast

from ticketplan.domain.dialogue import dialogue_of, wanted_details
from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.result_uses import ResultUses
from ticketplan.planner.proofs.authority import Bypass, bypasses
from ticketplan.planner.search.planner import Planner


class Rulebook:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._whole: Any = None
        self._without = lru_cache(maxsize=256)(self._drop)
        self._with_requests = lru_cache(maxsize=1024)(self._narrow)

    @property
    def whole(self) -> Self:
        """With every request of the policy."""
        return cast(Self, self._whole or self)

    def with_requests(self, labels: Iterable[str]) -> Self:
        """As it is for a ticket with these requests. Its hash and its questions stay those of the whole."""
        return cast(Self, self.whole._with_requests(tuple(labels))) if self.whole.policy.requests else self

    def _narrow(self, labels: tuple[str, ...]) -> Self:
        narrow = self.like(self.policy.with_requests(labels))
        narrow._whole = self
        return narrow

    def like(self, policy: Policy) -> Self:
        """One of the same sort, for another policy."""
        return type(self)(policy)

    def owning(self, action: str) -> Self:
        """One that has this action, which may be of a ticket's second request of a kind."""
        name, _, number = action.partition("#")
        owner = self.whole.policy.duties.get(name) if number.isdigit() else None
        return self.with_requests([f"{owner[0]}#{number}"]) if owner else self.whole

    def without(self, goals: Iterable[str]) -> "Rulebook":
        """For planning while these goals are set aside."""
        return self._without(aside) if (aside := frozenset(goals)) else self

    def _drop(self, aside: frozenset[str]) -> "Rulebook":
        return Rulebook(
            self.policy.model_copy(update={"goals": tuple(g for g in self.policy.goals if g.name not in aside)})
        )

    @property
    def hash(self) -> str:
        return self.whole.policy.hash

    @cached_property
    def planner(self) -> Planner:
        return Planner(self.policy)

    @cached_property
    def result_uses(self) -> ResultUses:
        return ResultUses(self.policy)

    @cached_property
    def bypasses(self) -> list[Bypass]:
        """Of the whole, since a correction outlasts the opening of a request."""
        return bypasses(self.policy, self.edits) if self.whole is self else self.whole.bypasses

    @property
    def edits(self) -> frozenset[str]:
        """The kinds that are known by their code to stay on the ticket."""
        return frozenset()

    @cached_property
    def questions(self) -> Questions:
        if self.whole is not self:
            return self.whole.questions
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
            }
            | wanted_details(self.policy),
            dialogue=dialogue_of(self.policy),
            timezone=self.policy.timezone,
        )

    @cached_property
    def embeds_text(self) -> bool:
        return any(action.kind == "link" for action in self.policy.actions)

    @property
    def reads_text(self) -> bool:
        return bool(self.questions.facts or self.questions.details or self.questions.dialogue or self.embeds_text)
