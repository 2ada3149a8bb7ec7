"""Keeps runs in the database, and finds them again."""

from collections.abc import Sequence

from ticketplan.domain.errors import UsageError
from ticketplan.evaluation.runs import EvalRun, Kind
from ticketplan.store import evaluations
from ticketplan.store.database import Transaction, as_json

RUNS_WITH_ANSWERS = 30
"""Of each dataset and kind. Older runs keep their scores."""


def save(transaction: Transaction, run: EvalRun) -> None:
    summary, results = run.model_dump_json(exclude={"results", "number"}), as_json(run.results)
    run.number = evaluations.save(transaction, run.dataset, run.kind, run.at, summary, results, RUNS_WITH_ANSWERS)


def recent(transaction: Transaction, dataset: str | None, kinds: Sequence[Kind], most: int) -> list[EvalRun]:
    """The newest first, without their answers."""
    return list(map(EvalRun.model_validate, evaluations.recent(transaction, dataset, kinds, most)))


def load(transaction: Transaction, number: int | None) -> EvalRun:
    """With no number, the newest."""
    if (run := evaluations.run(transaction, number)) is None:
        raise UsageError(
            "No run is stored yet. Make one with `ticketplan eval`."
            if number is None
            else f"There is no run {number}. `ticketplan eval history` lists them."
        )
    return EvalRun.model_validate(run)


def before(transaction: Transaction, dataset: str, kind: Kind) -> EvalRun | None:
    """An experiment by day is held against the night's run, and a night only against a night."""
    earlier = recent(transaction, dataset, ("full", "nightly") if kind == "full" else (kind,), 1)
    return load(transaction, earlier[0].number) if earlier else None
