"""Asks the NLP service to read a ticket's new text, and takes its answer."""

from collections.abc import Sequence
from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Extraction, Questions
from ticketplan.domain.field_groups.messages import CustomerText
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.mentions import affirmed
from ticketplan.domain.readings import absorb, validate
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.listener import listen
from ticketplan.engine.modes import follow_mode

TEXTS_PER_REQUEST = 16


def ask_to_read(ctx: TicketContext, *, missed: bool = False, with_questions: bool = False) -> bool:
    """False if there is nothing to read."""
    ticket, playbook = ctx.ticket, ctx.playbook
    if not playbook.reads_text:
        for text in ticket.unread:
            listen(ctx, text)
        ticket.unread, ticket.read_with = [], None
        return False
    newest = ticket.message
    # A new policy may ask something that the newest message was never read for.
    if newest and ticket.read_with != playbook.questions.hash and newest.stamp not in (t.stamp for t in ticket.unread):
        ticket.unread.append(CustomerText(stamp=newest.stamp, text=newest.text))
    if not ticket.unread:
        return False
    ticket.read_with = playbook.questions.hash
    texts = ticket.unread[:TEXTS_PER_REQUEST]
    payload = {"questions_hash": ticket.read_with, "texts": [one.text for one in texts]}
    if any(detail.type for detail in playbook.questions.details.values()):
        payload["times"] = [one.stamp[0] for one in texts]
    questions = {"questions": playbook.questions.model_dump(mode="json")} if with_questions else {}
    ctx.schedule(Job(Queue.NLP, payload | questions | {"missed": missed, "embed": playbook.embeds_text}))
    return True


def take_extractions(ctx: TicketContext, extractions: Sequence[Extraction]) -> None:
    ticket, questions = ctx.ticket, ctx.playbook.questions
    if ticket.read_with != questions.hash:
        return  # The policy changed meanwhile, and the texts will be read again.
    # A text must be heard by the conversation that goes on, be that the real one or a simulation.
    follow_mode(ctx)
    texts = ticket.unread[:TEXTS_PER_REQUEST]
    try:
        if len(extractions) != len(texts):
            raise UnreadableError("the reader did not answer for every text")
        for text, extraction in zip(texts, extractions, strict=True):
            validate(extraction, text.text, questions)
    except UnreadableError as error:
        give_up_reading(ctx, str(error))
        return
    for text, extraction in zip(texts, extractions, strict=True):
        readings: dict[str, payloads.Reading] = {
            name: {"value": read.value, "confidence": f"{read.confidence:.3f}", "plausible": list(read.plausible)}
            for name, read in extraction.facts.items()
            if name in questions.facts
        }
        details = {name: list(found) for name in questions.details if (found := extraction.details.get(name))}
        data = payloads.Extraction(text_at=text.stamp[0], revision=ticket.text_revision, model=extraction.model)
        data |= {"usage": extraction.usage.model_dump()} if extraction.usage else {}
        if utterance := extraction.utterance:
            data |= {"language": utterance.language, "clauses": [list(one.plausible) for one in utterance.clauses]}
        attached = _attached(text.text, extraction, questions) | ({"details": details} if details else {}) or None
        ctx.record(Entry("extraction", data | {"facts": readings, "details": list(details)}, attached))
        absorb(ticket, text, extraction, questions, is_answer=listen(ctx, text, extraction))
    del ticket.unread[: len(texts)]


def _attached(text: str, extraction: Extraction, questions: Questions) -> dict[str, Any]:
    """The values and the denied words. Like details, they stand beside the chain, where they can be erased."""
    values, denied = {}, {}
    for name, found in extraction.found.items():
        if name in questions.details and questions.details[name].type and (meant := affirmed(found)):
            values[name] = list({repr(value): value for one in meant for value in one.values}.values())
        if words := [text[one.start : one.end] for one in found if one.denied]:
            denied[name] = list(dict.fromkeys(words))
    many = [name for name in extraction.details if name in questions.details and questions.details[name].many]
    return {key: some for key, some in (("values", values), ("denied", denied), ("many", many)) if some}


def give_up_reading(ctx: TicketContext, reason: str) -> None:
    ticket = ctx.ticket
    stamps = [text.stamp for text in ticket.unread[:TEXTS_PER_REQUEST]]
    del ticket.unread[: len(stamps)]
    ticket.unreadable = max(filter(None, [*stamps, ticket.unreadable]))
    ticket.needs_a_reader = True
    ctx.record(Entry("extraction", {"revision": ticket.text_revision, "unreadable": reason}))
