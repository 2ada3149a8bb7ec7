"""What a judge is to the rest of a run."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from pydantic import Field

from ticketplan.domain.extraction import Usage
from ticketplan.domain.stored import Stored
from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.metrics.base import Metric


class Spending(Stored):
    calls: int = 0
    cached: int = 0
    usage: Usage = Field(default_factory=Usage)
    cost: float | None = None
    """None if no price is set."""


class Judge(Protocol):
    name: str
    spending: Spending

    def version(self, metric: Metric) -> str:
        """It changes with the model, its address and its prompt."""

    def verdicts(self, metric: Metric, answers: Sequence[Answer], *, afresh: bool = False) -> Iterator[Verdict]:
        """One for each answer, in order. With `afresh`, none comes from the cache or goes into it."""
