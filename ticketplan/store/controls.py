"""A tenant's modes, pauses and caps, and the record of who changed them."""

from functools import lru_cache
from typing import Any

from ticketplan.domain.controls import Controls
from ticketplan.store.database import Transaction


def current(transaction: Transaction) -> Controls:
    row = transaction.row("controls.current")
    return parsed(row and row.document).model_copy(deep=True)


@lru_cache(maxsize=256)
def parsed(document: str | None) -> Controls:
    """Shared between callers, who must not change it."""
    return Controls.model_validate_json(document or "{}")


def for_change(transaction: Transaction) -> Controls:
    transaction.rows("controls.lock")
    return current(transaction)


def save(transaction: Transaction, controls: Controls, change: str, by: str, note: str | None = None) -> None:
    document = controls.model_dump_json(exclude_defaults=True)
    transaction.rows("controls.change", document=document, change=change, by=by, note=note)


def history(transaction: Transaction) -> list[dict[str, Any]]:
    return [
        {"version": row.version, "time": row.changed_at.isoformat(), "by": row.changed_by}
        | {"change": row.change, "note": row.note}
        for row in transaction.rows("controls.history")
    ]
