"""Reads a file's tickets as the workers would, with no server."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.events import Event
from ticketplan.domain.extraction import Extraction
from ticketplan.domain.fold import fold
from ticketplan.domain.readings import absorb, current_details, current_reading
from ticketplan.domain.rulebook import Rulebook
from ticketplan.domain.stamps import place, time_of
from ticketplan.domain.ticket import Ticket
from ticketplan.nlp.service import Reader


def tickets_of(events: Iterable[Event], rulebook: Rulebook, at: datetime | None = None) -> list[Ticket]:
    """Those in which a customer has written. `at` is the time of the events that state none."""
    tickets: dict[tuple[str, str], Ticket] = {}
    seen, now = set(), datetime.now(UTC)
    for number, event in enumerate(events):
        if (event.source, event.id) not in seen:
            seen.add((event.source, event.id))
            ticket = tickets.setdefault(
                (event.source, event.subject), Ticket(source=event.source, subject=event.subject)
            )
            if at and event.time is None:
                event = event.model_copy(update={"time": at + timedelta(microseconds=number)})
            fold(ticket, event, place(ticket, event, now + timedelta(microseconds=number)).stamp, rulebook.policy)
    return [ticket for ticket in tickets.values() if ticket.unread]


def extract(reader: Reader, tenant: str, rulebook: Rulebook, tickets: Sequence[Ticket]) -> Iterator[dict[str, Any]]:
    """One result a ticket, with `unreadable` where there is none to be had. Raises OutageError."""
    texts = [said.text for ticket in tickets for said in ticket.unread]
    times = [time_of(said.stamp) for ticket in tickets for said in ticket.unread]
    try:
        read = iter(reader.read(tenant, rulebook.questions.hash, texts, times=times, evidence=True))
    except UnreadableError as error:
        if len(tickets) == 1:
            yield {"ticket": tickets[0].subject, "facts": {}, "details": {}, "values": {}, "unreadable": str(error)}
        else:
            yield from (result for ticket in tickets for result in extract(reader, tenant, rulebook, [ticket]))
        return
    for ticket in tickets:
        yield _result(ticket, rulebook, [next(read) for _ in ticket.unread])


def _result(ticket: Ticket, rulebook: Rulebook, extractions: list[Extraction]) -> dict[str, Any]:
    heard = [(said.text, one.utterance) for said, one in zip(ticket.unread, extractions, strict=True) if one.utterance]
    for said, extraction in zip(ticket.unread, extractions, strict=True):
        absorb(ticket, said, extraction, rulebook.questions)
    facts = {}
    for name in rulebook.questions.facts:
        if reading := current_reading(ticket, name, rulebook.policy.facts[name]):
            # A sticky fact may rest on an earlier message.
            evidence = next(one.evidence.get(name) for one in extractions if one.facts[name] is reading)
            facts[name] = reading.model_dump(mode="json") | {"evidence": evidence}
    sure, details = current_details(ticket), rulebook.questions.details
    said_of = {name: one.matches for name, one in ticket.mentions.items() if one.matches}
    result: dict[str, Any] = {
        "ticket": ticket.subject,
        "facts": facts,
        "details": {name: list(said_of[name]) if details[name].many else said_of[name][0] for name in sure},
        "values": {name: value for name, value in sure.items() if details[name].type},
        "unsure_details": {name: list(words) for name, words in said_of.items() if name not in sure},
        "model": extractions[-1].model,
    }
    if heard:
        result["language"] = next((one.language for _, one in reversed(heard) if one.language), None)
        result["clauses"] = [
            {"text": text[clause.start : clause.end], "plausible": list(clause.plausible)}
            for text, one in heard
            for clause in one.clauses
        ]
        result["answers"] = {key: value for _, one in heard for key, value in one.values.items()}
    return result
