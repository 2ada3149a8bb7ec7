"""What the model read from a ticket's texts, and which of it still holds."""

from typing import Any

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.events import Stamp
from ticketplan.domain.extraction import Extraction, Questions, Reading
from ticketplan.domain.field_groups.messages import CustomerText, DatedReading, FactReadings
from ticketplan.domain.mentions import note_mentions, value_of
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.policy.values import among


def validate(extraction: Extraction, text: str, questions: Questions) -> None:
    """The NLP service checks its model; this checks the service, so that no invalid value reaches the planner."""
    for name, fact in questions.facts.items():
        reading = extraction.facts.get(name)
        if reading is None or not all(among(value, fact.values) for value in (reading.value, *reading.plausible)):
            raise UnreadableError(f"the reader gave no valid value for {name}")
    clauses = extraction.utterance.clauses if extraction.utterance else ()
    if not all(0 <= one.start < one.end <= len(text) and one.plausible for one in clauses):
        raise UnreadableError("the reader gave a clause that is not in the text")
    for name in questions.details:
        is_within = all(0 <= one.start < one.end <= len(text) for one in extraction.found.get(name, ()))
        if not (is_within and all(match and match in text for match in extraction.details.get(name, ()))):
            raise UnreadableError(f"the reader gave a {name} that is not in the text")


def absorb(
    ticket: Ticket, text: CustomerText, extraction: Extraction, questions: Questions, *, is_answer: bool = False
) -> None:
    """An answer such as "yes" or "2" says nothing of the other facts, so it must not make them unsure."""
    if ticket.unreadable == text.stamp:
        ticket.unreadable = None
    if extraction.embedding:
        ticket.embedding = ticket.embedding.plus(extraction.embedding) if ticket.embedding else extraction.embedding
    for name, fact in questions.facts.items():
        heard = DatedReading(stamp=text.stamp, reading=extraction.facts[name])
        if is_answer and len(heard.reading.plausible) > 1:
            if fact.default is None:
                continue
            heard.reading = Reading(value=fact.default, confidence=1, plausible=(fact.default,))
        known = ticket.readings.setdefault(name, FactReadings(newest=heard))
        known.newest = _newer(known.newest, heard)
        # The same text may be read again under a new policy; its old reading then gives way.
        known.sure, known.unsure = (None if h and h.stamp == text.stamp else h for h in (known.sure, known.unsure))
        if text.or_at:
            known.note_late(text.or_at, heard.reading)
        if heard.reading.value == fact.default:
            continue
        if len(heard.reading.plausible) == 1:
            known.sure = _newer(known.sure, heard)
            said = ticket.corrections.get(name)
            if said and said.heard != ticket.heard and text.stamp[0] >= said.text_at:
                del ticket.corrections[name]
        else:
            known.unsure = _newer(known.unsure, heard)
    for name, detail in questions.details.items():
        # What a request wants is kept by that request.
        if not name.startswith("("):
            note_mentions(ticket, text, extraction, name, detail)


def current_reading(ticket: Ticket, name: str, fact: Fact) -> Reading | None:
    known = ticket.readings.get(name)
    if known is None:
        return None
    held = [heard for heard in (known.sure, known.unsure) if heard and fact.sticky]
    # The agent's own solving counts only from the next message on, so that it cannot cut its own plan short.
    if ticket.reported_status in ("solved", "closed") and ticket.reported["status"][0] > known.newest.stamp:
        held = []
    for heard in (*held, known.newest):
        solved_since = any(heard.stamp <= solved < known.newest.stamp for solved in ticket.solvings)
        if not solved_since and _trusted(ticket, heard.stamp) and among(heard.reading.value, fact.values):
            return _in_either_order(ticket, known, heard, fact)
    return None


def _in_either_order(ticket: Ticket, known: FactReadings, heard: DatedReading, fact: Fact) -> Reading:
    """What a message says that may be the newest stays plausible, so no step goes ahead against it."""
    late, reading = known.late, heard.reading
    if late is None or late.stamp < heard.stamp:
        return reading
    if any(late.stamp <= solved < known.newest.stamp for solved in ticket.solvings):
        return reading
    others = [value for value in late.reading.plausible if not (fact.sticky and value == fact.default)]
    return reading.model_copy(update={"plausible": tuple(dict.fromkeys((*reading.plausible, *others)))})


def current_details(ticket: Ticket) -> dict[str, Any]:
    """The values of the details that are certain. An unsure one counts as missing."""
    values = {name: value_of(one) for name, one in ticket.mentions.items() if _trusted(ticket, one.stamp)}
    return {name: value for name, value in values.items() if value is not None}


def detail_words(ticket: Ticket) -> dict[str, tuple[str, ...]]:
    """The same details, as the customer wrote them."""
    return {name: ticket.mentions[name].matches for name in current_details(ticket)}


def _trusted(ticket: Ticket, stamp: Stamp) -> bool:
    """A message that could not be read may have taken back anything said before it."""
    return ticket.unreadable is None or stamp > ticket.unreadable


def _newer(known: DatedReading | None, heard: DatedReading) -> DatedReading:
    return heard if known is None or heard.stamp >= known.stamp else known
