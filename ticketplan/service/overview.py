"""A tenant's controls and waiting lines, as the command line and the API show them."""

from typing import Any

from ticketplan.domain.controls import HELPDESK_CAPS
from ticketplan.store import controls, spending, wait_queues
from ticketplan.store.database import Transaction


def overview(transaction: Transaction) -> dict[str, Any]:
    waiting = [
        {"reason": queue.reason, "awaited": queue.awaited, "tickets": tickets, "since": since.isoformat()}
        for queue, tickets, since in wait_queues.summary(transaction)
    ]
    defaults = HELPDESK_CAPS.model_dump(include={"each_action", "recipient", "domain"})
    current = controls.current(transaction).model_dump(mode="json")
    return {
        "tenant": transaction.tenant,
        **current,
        "helpdesk_caps": defaults,
        "waiting": waiting,
        "tokens_today": spending.tokens_today(transaction),
    }
