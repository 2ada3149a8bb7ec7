"""A customer's message, cut into the clauses that a model is asked about."""

from collections.abc import Mapping
from typing import NamedTuple

from ticketplan.domain.extraction import NOTHING, PERSON, WITHDRAW, Clause
from ticketplan.text.clauses import clauses
from ticketplan.text.sentences import LONG_TEXT_WORDS, count_words
from ticketplan.text.speech_acts import Act, acts_of

MOST_READ = 12
_MOST_CHARACTERS = 300
_FRAGMENT_WORDS = 4
_CONTINUATION_WORDS = 7
_WANTS_NOTHING = frozenset({"yes", "no", "thanks", "all_well", "greeting", "nudge", "repeat", "picks"})


class Part(NamedTuple):
    start: int
    end: int
    text: str
    acts: frozenset[Act]

    @property
    def is_fragment(self) -> bool:
        return count_words(self.text) <= _FRAGMENT_WORDS and not self.text.endswith(("?", "？"))

    @property
    def continues(self) -> bool:
        """It names one more thing for the wish before it, as "And the other parcel?" does."""
        return "adds" in self.acts and count_words(self.text) <= _CONTINUATION_WORDS

    @property
    def plain_reading(self) -> str | None:
        """What its phrases settle, with no model."""
        if "person" in self.acts:
            return PERSON
        if "withdraw" in self.acts:
            return WITHDRAW
        return NOTHING if self.acts & _WANTS_NOTHING or not any(map(str.isalpha, self.text)) else None


class Message:
    def __init__(self, text: str) -> None:
        self.is_long = count_words(text) > 2 * LONG_TEXT_WORDS
        self.parts = [
            Part(start, end, _shortened(text[start:end]), acts_of(text[start:end])) for start, end in clauses(text)
        ]
        # People say what they want at the start or the end, and mostly as a wish.
        ranked = sorted(
            (at for at, part in enumerate(self.parts) if not part.plain_reading),
            key=lambda at: ("asks" not in self.parts[at].acts, min(at, len(self.parts) - 1 - at)),
        )
        self.to_read = {at: self.parts[at] for at in sorted(ranked[:MOST_READ])}
        self.texts = [part.text for part in self.to_read.values()]
        """What to score: the clauses to read, and then all of them as one if they hold a single wish."""
        if len(self.texts) > 1 and not self.is_long and sum("asks" in part.acts for part in self.parts) <= 1:
            self.texts.append(_shortened(" ".join(self.texts)))

    def clauses(self, readings: Mapping[int, tuple[str, ...]]) -> tuple[Clause, ...]:
        return tuple(
            Clause(start=part.start, end=part.end, plausible=readings.get(at) or (part.plain_reading or NOTHING,))
            for at, part in enumerate(self.parts)
        )


def _shortened(text: str) -> str:
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"
