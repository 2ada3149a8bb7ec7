"""A tenant's controls and waiting lines, as the command line and the API show them."""

from typing import Any

from ticketplan.domain.controls import HELPDESK_CAPS
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.store import controls
from ticketplan.store.database import Transaction


def overview(transaction: Transaction) -> dict[str, Any]:
    waiting = []
    for row in transaction.rows("places.summary"):
        line = WaitQueue.from_text(row.line)
        waiting.append(
            {"reason": line.reason, "awaited": line.awaited, "tickets": row.tickets, "since": row.since.isoformat()}
        )
    defaults = HELPDESK_CAPS.model_dump(include={"each_action", "recipient", "domain"})
    current = controls.current(transaction).model_dump(mode="json")
    today = transaction.row("spending.today")
    tokens = {"spent": today.spent, "estimated": today.estimated}
    return {
        "tenant": transaction.tenant,
        **current,
        "helpdesk_caps": defaults,
        "waiting": waiting,
        "tokens_today": tokens,
    }


def history(transaction: Transaction) -> list[dict[str, Any]]:
    return [
        {"version": row.version, "time": row.changed_at.isoformat(), "by": row.changed_by}
        | {"change": row.change, "note": row.note}
        for row in transaction.rows("controls.history")
    ]
