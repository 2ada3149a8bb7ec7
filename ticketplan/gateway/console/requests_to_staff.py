"""What one ticket asks of a person, as the inbox and the ticket's page both show it."""

from dataclasses import dataclass, field
from typing import Any

from ticketplan.domain.needs import needs_of, open_approvals
from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import PageView
from ticketplan.service.staff import draft_of, why_not_answer
from ticketplan.store.database import Transaction


@dataclass(frozen=True)
class Ask:
    need: str
    about: dict[str, Any] = field(default_factory=dict)
    why_not: str | None = None
    """Why this user cannot settle it."""


def asks_of(view: PageView, transaction: Transaction, ticket: Ticket) -> list[Ask]:
    """Someone who may not read tickets gets only the approvals that are theirs to answer."""
    caller, asks = view.caller, []
    assert caller.user is not None
    no_work = None if view.may(Scope.WORK) else "your roles do not allow working on tickets"
    for need in needs_of(ticket):
        if need == "approval":
            for action, approval in open_approvals(ticket):
                why_not = why_not_answer(transaction, caller.user, approval, ticket, may_work=view.may(Scope.WORK))
                asks.append(Ask(need, {"action": action, "approval": approval}, why_not))
        elif need == "question":
            asks += [Ask(need, {"fact": fact, "values": values}, no_work) for fact, values in ticket.questions.items()]
        elif need == "draft":
            asks.append(Ask(need, {"draft": draft_of(transaction, ticket)}, no_work))
        elif need == "parked":
            asks.append(Ask(need, {"intent": ticket.intent if ticket.intent and ticket.intent.open else None}, no_work))
        else:
            asks.append(Ask(need, why_not=no_work))
    return asks if view.may(Scope.READ) else [ask for ask in asks if ask.need == "approval" and not ask.why_not]
