"""A run as it is stored: its scores, and what they were measured with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field

from ticketplan.domain.extraction import Usage
from ticketplan.domain.stored import Stored
from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.judges.base import Spending
from ticketplan.evaluation.misreadings import Read
from ticketplan.evaluation.statistics import interval

Kind = Literal["full", "smoke", "nightly"]


class Result(Stored):
    answer: Answer
    version: str
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    reads: list[Read] = Field(default_factory=list)
    reviewed: date | None = None
    reviewed_with: dict[str, str] = Field(default_factory=dict)
    """The versions of its articles at its review."""


class Flip(Stored):
    case: str
    passed: bool
    cause: Literal["agent", "judge", "case", "articles"]
    reason: str


class Drift(Stored):
    """Of the fixed old answers, judged again."""

    judged: int
    changed: list[str]
    errors: int = 0


class Score(Stored):
    metric: str
    score: float | None = None
    previous: float | None = None
    passed: int = 0
    failed: int = 0
    not_scored: int = 0
    errors: int = 0
    interval: tuple[float, float] | None = None
    previous_interval: tuple[float, float] | None = None
    judge: str | None = None
    judge_version: str | None = None
    judge_changed: bool = False
    code_only: bool = False
    """It has a part for a judge, and that was left out."""
    spending: Spending = Field(default_factory=Spending)
    flipped: list[Flip] = Field(default_factory=list)
    drift: Drift | None = None
    threshold: float | None = None
    """What the gate, or a night, must reach."""
    bad_nights: int = 0


class FactScore(Stored):
    fact: str
    accuracy: float
    right: int
    total: int
    unsure: int
    errors_that_changed_the_plan: int
    doubts_that_changed_the_plan: int


class EvalRun(Stored):
    number: int | None = None
    at: datetime
    kind: Kind
    dataset: str
    dataset_version: str
    cases: int
    policy: str
    policy_hash: str
    models: list[str] = Field(default_factory=list)
    agent_usage: Usage = Field(default_factory=Usage)
    previous: int | None = None
    changed: list[str] = Field(default_factory=list)
    """Of `policy`, `cases`, `models` and `judges`, those that differ from the previous run's."""
    scores: list[Score] = Field(default_factory=list)
    facts: list[FactScore] = Field(default_factory=list)
    to_review: dict[str, str] = Field(default_factory=dict)
    """By case, why."""
    waiting: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    results: list[Result] = Field(default_factory=list)

    def score_of(self, metric: str) -> Score | None:
        return next((score for score in self.scores if score.metric == metric), None)

    def verdicts(self, metric: str) -> Iterator[tuple[Result, Verdict]]:
        return ((one, one.verdicts[metric]) for one in self.results if metric in one.verdicts)

    def lines(self) -> Iterator[dict[str, Any]]:
        """For `--json`."""
        about = {"run": self.number} | self.model_dump(include={"dataset", "dataset_version", "policy", "policy_hash"})
        for score in self.scores:
            unpassed = [
                {"case": one.answer.case} | verdict.model_dump()
                for one, verdict in self.verdicts(score.metric)
                if verdict.passed is False or verdict.error
            ]
            yield score.model_dump(mode="json") | about | {"problems": unpassed}


def score_of(metric: str, verdicts: Iterable[Verdict]) -> Score:
    given = list(verdicts)
    passed, failed = (sum(verdict.passed is truth for verdict in given) for truth in (True, False))
    errors = sum(verdict.error for verdict in given)
    score = Score(metric=metric, passed=passed, failed=failed, not_scored=len(given) - passed - failed, errors=errors)
    # With its judge away, all that is left of a metric is what code has failed, and that would read as 0%.
    if passed + failed > errors:
        score.score, score.interval = round(passed / (passed + failed), 4), interval(passed, passed + failed)
    return score


def fact_scores(results: Iterable[Result]) -> list[FactScore]:
    by_fact: dict[str, list[Read]] = defaultdict(list)
    for read in (read for result in results for read in result.reads):
        by_fact[read.fact].append(read)
    return [
        FactScore(
            fact=fact,
            accuracy=round((right := sum(read.right for read in reads)) / len(reads), 4),
            right=right,
            total=len(reads),
            unsure=sum(read.unsure for read in reads),
            errors_that_changed_the_plan=sum(read.changed_plan and not read.right for read in reads),
            doubts_that_changed_the_plan=sum(read.changed_plan and read.right for read in reads),
        )
        for fact, reads in by_fact.items()
    ]
