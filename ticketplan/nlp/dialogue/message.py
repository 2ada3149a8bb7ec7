"""A customer's message, cut into the clauses that a model is asked about."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from ticketplan.domain.extraction import NOTHING, PERSON, WITHDRAW, Clause
from ticketplan.text.clauses import clauses
from ticketplan.text.phrasebook import phrasebook
from ticketplan.text.sentences import LONG_TEXT_WORDS, count_words
from ticketplan.text.speech_acts import Act, acts_of

_MOST_READ = 16
_MOST_CHARACTERS = 300
_MOST_STATEMENTS = 8
_DENIAL = re.compile(r"(?i)(?:but |aber |mais )?(?:not|nicht|keine?n?|pas|sauf) (?!need|want|what|mehr|ben)|不是")
_PHONE = re.compile(r" ?(?:\+\d|(?<![\w#.,-])\(?0\d{2,4}\)?[ /-])(?:[ ().-]{0,2}\d){6,14} ?")
_FRAGMENT_WORDS = 4
_CONTINUATION_WORDS = 7
_WANTS_NOTHING = frozenset({"yes", "no", "thanks", "all_well", "greeting", "nudge", "repeat", "how_next", "picks"})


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
        if "adds" not in self.acts or re.search(phrasebook().pattern("sentence"), self.text, re.IGNORECASE):
            return False
        if "asks" not in self.acts:
            return count_words(self.text) <= _CONTINUATION_WORDS
        names_another = "other" in self.acts or any(map(str.isdigit, self.text))
        return names_another and count_words(self.text) <= _FRAGMENT_WORDS

    @property
    def plain_reading(self) -> str | None:
        """What its phrases settle, with no model."""
        if "person" in self.acts:
            return PERSON
        if "withdraw" in self.acts:
            return WITHDRAW
        return NOTHING if self.acts & _WANTS_NOTHING or not any(map(str.isalpha, self.text)) else None


class Message:
    def __init__(self, text: str, *, with_values: bool = False) -> None:
        self.is_long = count_words(text) > 2 * LONG_TEXT_WORDS
        self.parts = [
            Part(start, end, _shortened(text[start:end]), acts_of(text[start:end])) for start, end in clauses(text)
        ]
        # People say what they want at the start or the end, and mostly as a wish.
        ranked = sorted(
            (at for at, part in enumerate(self.parts) if not part.plain_reading),
            key=lambda at: ("asks" not in self.parts[at].acts, min(at, len(self.parts) - 1 - at)),
        )
        self._share = 2 if self.is_long else 1  # The sentences of a long text are long too.
        self.to_read = {at: self.parts[at] for at in sorted(ranked[: _MOST_READ // self._share])}
        self._with_values = with_values

    @cached_property
    def whole(self) -> str | None:
        """The clauses as one text, if they hold a single wish that the rest may shed light on."""
        if len(self.to_read) < 2 or self.is_long or sum("asks" in part.acts for part in self.parts) > 1:
            return None
        return _shortened(" ".join(part.text for part in self.to_read.values()))

    @cached_property
    def statements(self) -> list[str]:
        """Where a value of a list may stand. A reason would be drowned in the wish that it follows."""
        stating = [part for part in self.parts if "negates" not in part.acts and self._with_values]
        pieces = [
            piece.strip()
            for part in stating
            if part in self.to_read.values() or "picks" in part.acts
            for piece in re.split(rf"[,，;] ?| - |{phrasebook().pattern('because')}", part.text, flags=re.IGNORECASE)
        ]
        # "Not blue" states no colour.
        return [piece for piece in pieces if piece and not _DENIAL.match(piece)][-_MOST_STATEMENTS // self._share :]

    @cached_property
    def texts(self) -> list[str]:
        """All that a model must score."""
        clauses = [part.text for part in self.to_read.values()]
        return list(dict.fromkeys([*clauses, *self.statements, *filter(None, [self.whole])]))

    @cached_property
    def worded(self) -> list[str]:
        """`texts` as the model gets them. In a wish, a phone number's digits drown the words, and its name helps."""
        wishes = {part.text for part in self.parts if "asks" in part.acts and sum(map(str.isalpha, part.text)) > 7}
        return [_PHONE.sub(" phone ", text).strip() if text in wishes else text for text in self.texts]

    def clauses(self, readings: Mapping[int, tuple[str, ...]]) -> tuple[Clause, ...]:
        return tuple(
            Clause(start=part.start, end=part.end, plausible=readings.get(at) or (part.plain_reading or NOTHING,))
            for at, part in enumerate(self.parts)
        )


def _shortened(text: str) -> str:
    half = _MOST_CHARACTERS // 2
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"
