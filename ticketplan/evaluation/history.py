"""Keeps runs in the database, and finds them again."""

import json
from collections.abc import Sequence

from ticketplan.domain.errors import UsageError
from ticketplan.evaluation.runs import EvalRun, Kind
from ticketplan.store.database import Transaction, as_json

RUNS_WITH_ANSWERS = 30
"""Of each dataset and kind. Older runs keep their scores."""


def save(transaction: Transaction, run: EvalRun) -> None:
    transaction.rows("evaluations.lock")
    about = {"dataset": run.dataset, "kind": run.kind}
    summary, results = run.model_dump_json(exclude={"results", "number"}), as_json(run.results)
    run.number = transaction.row("evaluations.save", at=run.at, summary=summary, results=results, **about).number
    transaction.rows("evaluations.prune", keep=RUNS_WITH_ANSWERS, **about)


def recent(transaction: Transaction, dataset: str | None, kinds: Sequence[Kind], most: int) -> list[EvalRun]:
    """The newest first, without their answers."""
    rows = transaction.rows("evaluations.recent", dataset=dataset, kinds=list(kinds), most=most)
    return [EvalRun.model_validate(json.loads(row.summary) | {"number": row.number}) for row in rows]


def load(transaction: Transaction, number: int | None) -> EvalRun:
    """With no number, the newest."""
    row = transaction.row("evaluations.run", number=number)
    if row is None:
        raise UsageError(
            "No run is stored yet. Make one with `ticketplan eval`."
            if number is None
            else f"There is no run {number}. `ticketplan eval history` lists them."
        )
    return EvalRun.model_validate(json.loads(row.summary) | {"number": row.number, "results": json.loads(row.results)})


def before(transaction: Transaction, dataset: str, kind: Kind) -> EvalRun | None:
    """An experiment by day is held against the night's run, and a night only against a night."""
    earlier = recent(transaction, dataset, ("full", "nightly") if kind == "full" else (kind,), 1)
    return load(transaction, earlier[0].number) if earlier else None
