"""Asks the NLP service to read a ticket's new text, and takes its answer."""

from collections.abc import Sequence
from typing import Any

from audit.records import Entry
from consumers.engine.case import Case
from tickets.errors import Unreadable
from tickets.extraction import Extraction
from tickets.readings import absorb, validate
from tickets.ticket import CustomerText
from tickets.work import Queue, Work

TEXTS_PER_REQUEST = 16


def ask_to_read(case: Case, *, missed: bool = False, with_questions: bool = False) -> bool:
    """False if there is nothing to read."""
    ticket, playbook = case.ticket, case.playbook
    if not playbook.reads_text:
        ticket.unread, ticket.read_with = [], None
        return False
    newest = ticket.message
    # A new policy may ask something that the newest message was never read for.
    if newest and ticket.read_with != playbook.questions.hash and newest.stamp not in (t.stamp for t in ticket.unread):
        ticket.unread.append(CustomerText(stamp=newest.stamp, text=newest.text))
    if not ticket.unread:
        return False
    ticket.read_with = playbook.questions.hash
    payload = {"questions_hash": ticket.read_with, "texts": [one.text for one in ticket.unread[:TEXTS_PER_REQUEST]]}
    questions = {"questions": playbook.questions.model_dump(mode="json")} if with_questions else {}
    case.schedule(Work(Queue.NLP, payload | questions | {"missed": missed, "embed": playbook.embeds_text}))
    return True


def take_extractions(case: Case, extractions: Sequence[Extraction]) -> None:
    ticket, questions = case.ticket, case.playbook.questions
    if ticket.read_with != questions.hash:
        return  # The policy changed meanwhile, and the texts will be read again.
    texts = ticket.unread[:TEXTS_PER_REQUEST]
    try:
        if len(extractions) != len(texts):
            raise Unreadable("the reader did not answer for every text")
        for text, extraction in zip(texts, extractions, strict=True):
            validate(extraction, text.text, questions)
    except Unreadable as error:
        give_up_reading(case, str(error))
        return
    for text, extraction in zip(texts, extractions, strict=True):
        absorb(ticket, text, extraction, questions)
        readings = {
            name: {"value": read.value, "confidence": f"{read.confidence:.3f}", "plausible": list(read.plausible)}
            for name, read in extraction.facts.items()
            if name in questions.facts
        }
        details = {name: list(found) for name in questions.details if (found := extraction.details.get(name))}
        data: dict[str, Any] = {"text_at": text.stamp[0], "revision": ticket.text_revision, "model": extraction.model}
        data |= {"usage": extraction.usage.model_dump()} if extraction.usage else {}
        attached = {"details": details} if details else None
        case.record(Entry("extraction", data | {"facts": readings, "details": list(details)}, attached))
    del ticket.unread[: len(texts)]


def give_up_reading(case: Case, reason: str) -> None:
    ticket = case.ticket
    stamps = [text.stamp for text in ticket.unread[:TEXTS_PER_REQUEST]]
    del ticket.unread[: len(stamps)]
    ticket.unreadable = max(filter(None, [*stamps, ticket.unreadable]))
    ticket.needs_a_reader = True
    case.record(Entry("extraction", {"revision": ticket.text_revision, "unreadable": reason}))
