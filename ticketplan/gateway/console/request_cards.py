"""A ticket's requests for its page. They come from the log, since a request forgets its answers when it ends."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ticketplan.audit.explain.phrases import attached_to
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.summary import asks_of
from ticketplan.domain.ticket import Ticket


@dataclass
class RequestCard:
    label: str
    status: str = "open"
    answers: dict[str, str] = field(default_factory=dict)
    yes_to: str | None = None
    """The reply that the customer said yes to. It is empty once erased."""


def request_cards(ticket: Ticket, records: Iterable[Record]) -> list[RequestCard]:
    cards: dict[str, RequestCard] = {}
    confirmation = ""
    for record in records:
        if record["kind"] == "action" and (record["data"].get("asks") == "confirm" or "sent_by" in record["data"]):
            confirmation = attached_to(record).get("text", "")
        elif record["kind"] == "request":
            label, event, answer = record["data"]["request"], record["data"]["event"], record["data"].get("answer")
            if event == "opened" or label not in cards:
                cards[label] = RequestCard(label)
            if answer and (value := attached_to(record).get("value")) is not None and event != "dropped":
                cards[label].answers[answer] = str(value)
            elif answer:
                cards[label].answers.pop(answer, None)
            elif event in ("confirmed", "confirmation_void"):
                cards[label].yes_to = confirmation if event == "confirmed" else None
    shown = []
    for state in ticket.agenda.conversation.requests:
        shown.append(card := cards.get(state.label) or RequestCard(state.label))
        card.status = state.status
        card.yes_to = card.yes_to if state.yes or state.stage != "active" else None
    return shown


def open_question(ticket: Ticket) -> str | None:
    question = ticket.agenda.conversation.question
    return question.text if question and question.sent_at and asks_of(ticket) else None
