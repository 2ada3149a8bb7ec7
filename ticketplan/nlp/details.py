"""Finds the details that have a pattern or a type. No model takes part."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Extraction, Found, Questions
from ticketplan.domain.mentions import affirmed
from ticketplan.nlp.values import find_values
from ticketplan.nlp.values.denials import with_denials

PATTERN_SECONDS = 2.0

Mentions = dict[str, tuple[Found, ...]]


def find_mentions(questions: Questions, text: str, at: datetime) -> Mentions:
    """Of each detail that has any, in the order of the text. `at` is when the text was written."""
    mentions = {}
    for name, detail in questions.details.items():
        if detail.type:
            found = find_values(text, detail.type, at=at.astimezone(ZoneInfo(questions.timezone)), prefer=detail.prefer)
        elif detail.pattern:
            with _time_limit(name):
                matches = [match for match in re.finditer(detail.pattern, text) if match[0]]
            found = with_denials(text, (Found(start=m.start(), end=m.end(), values=(m[0],)) for m in matches))
        else:
            continue
        if found:
            mentions[name] = tuple(found)
    return mentions


def with_mentions(extraction: Extraction, questions: Questions, text: str, mentions: Mentions) -> Extraction:
    """Adds what code found. The extraction's own details are words that a language model pointed at."""
    mentions = dict(mentions)
    for name, quotes in extraction.details.items():
        pointed = [place for words in quotes for place in _places(text, words)]
        if not questions.details[name].type:
            mentions[name] = tuple(with_denials(text, sorted(pointed, key=lambda one: one.start)))
        elif chosen := [one for one in mentions.get(name, ()) if any(_overlap(one, place) for place in pointed)]:
            mentions[name] = tuple(one for one in mentions[name] if one.denied or one in chosen)
    words = {
        name: dict.fromkeys(text[one.start : one.end] for one in affirmed(found)) for name, found in mentions.items()
    }
    details = {name: tuple(some) for name, some in words.items() if some}
    return extraction.model_copy(update={"details": details, "found": mentions})


def _places(text: str, words: str) -> Iterator[Found]:
    """Where they stand whole, or else where they stand at all."""
    whole = list(re.finditer(rf"(?<![A-Za-z0-9]){re.escape(words)}(?![A-Za-z0-9])", text))
    for match in whole or re.finditer(re.escape(words), text):
        yield Found(start=match.start(), end=match.end(), values=(words,))


def _overlap(one: Found, other: Found) -> bool:
    return one.start < other.end and other.start < one.end


@contextmanager
def _time_limit(name: str) -> Iterator[None]:
    # Only a signal interrupts `re`, and only in the main thread. This timer counts processor time,
    # so a busy machine does not set it off.
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def give_up(*_: object) -> None:
        raise UnreadableError(f"the pattern of the detail {name} ran for over {PATTERN_SECONDS:g} s; simplify it")

    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATTERN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
