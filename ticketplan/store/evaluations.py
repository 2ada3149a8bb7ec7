"""Evaluation runs, the judge's rulings and its anchors. The documents are JSON, whose shape is not the store's."""

import json
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from ticketplan.store.database import Transaction, as_json


class Night(NamedTuple):
    summary: dict[str, Any]
    age: float


def save(transaction: Transaction, dataset: str, kind: str, at: datetime, summary: str, results: str, keep: int) -> int:
    """Gives the run's number. Only the newest `keep` of its dataset and kind keep their results."""
    transaction.rows("evaluations.lock")
    number = transaction.value(
        int, "evaluations.save", dataset=dataset, kind=kind, at=at, summary=summary, results=results
    )
    transaction.rows("evaluations.prune", keep=keep, dataset=dataset, kind=kind)
    return number


def recent(transaction: Transaction, dataset: str | None, kinds: Sequence[str], most: int) -> list[dict[str, Any]]:
    """The newest first, without their results."""
    rows = transaction.rows("evaluations.recent", dataset=dataset, kinds=list(kinds), most=most)
    return [json.loads(row.summary) | {"number": row.number} for row in rows]


def run(transaction: Transaction, number: int | None) -> dict[str, Any] | None:
    """With no number, the newest."""
    row = transaction.row("evaluations.run", number=number)
    return json.loads(row.summary) | {"number": row.number, "results": json.loads(row.results)} if row else None


def last_nights(transaction: Transaction) -> list[Night]:
    return transaction.typed(Night, "evaluations.last_nights")


def scores_by_day(transaction: Transaction, since: date) -> dict[date, list[dict[str, Any]]]:
    return dict(transaction.rows("evaluations.days", since=since))


def rulings(transaction: Transaction, keys: list[str]) -> list[tuple[str, str, str]]:
    """The key, the choice and the reason of each that is kept."""
    return transaction.rows("evaluations.rulings", keys=keys)


def keep_ruling(transaction: Transaction, key: str, choice: str, reason: str) -> None:
    transaction.rows("evaluations.keep_ruling", key=key, choice=choice, reason=reason)


def anchors(transaction: Transaction, dataset: str) -> dict[str, list[object]]:
    """By metric."""
    return {row.metric: json.loads(row.anchors) for row in transaction.rows("evaluations.anchors", dataset=dataset)}


def keep_anchors(transaction: Transaction, dataset: str, metric: str, anchors: Sequence[object]) -> None:
    transaction.rows("evaluations.keep_anchors", dataset=dataset, metric=metric, anchors=as_json(anchors))
