"""The embedded model reads first, and a language model is asked only about what it is unsure of."""

from collections.abc import Sequence

from nlp.chat.extractor import LlmExtractor
from nlp.heads.extractor import EmbeddedExtractor
from nlp.lessons import Lesson
from nlp.purse import Purse
from tickets.errors import Unreadable
from tickets.extraction import Extraction, Questions


class Cascade:
    def __init__(self, first: EmbeddedExtractor, second: LlmExtractor) -> None:
        self._first, self._second = first, second
        self.identity = first.identity

    def learn(self, questions: Questions) -> Lesson:
        return self._first.learn(questions)

    def read(self, lesson: Lesson, texts: Sequence[str], purse: Purse, *, evidence: bool) -> list[Extraction]:
        read = self._first.read(lesson, texts, purse, evidence=evidence)
        return [
            self._settle(lesson.questions, text, one, purse, evidence) for text, one in zip(texts, read, strict=True)
        ]

    def _settle(self, questions: Questions, text: str, first: Extraction, purse: Purse, evidence: bool) -> Extraction:
        unsure = {name: fact for name, fact in questions.facts.items() if len(first.facts[name].plausible) > 1}
        lesson = self._second.learn(Questions(facts=unsure, details=questions.details))
        try:
            [second] = self._second.read(lesson, [text], purse, evidence=evidence)
        except Unreadable:
            return first  # Its doubt still stands, and goes to a person where it matters.
        if second.usage is None:
            return first
        # Where both are unsure, the embedded model's doubt is the measured one.
        settled = {name: reading for name, reading in second.facts.items() if len(reading.plausible) == 1}
        quotes = {name: words for name, words in first.evidence.items() if name not in settled}
        return Extraction(
            facts=first.facts | settled,
            details=second.details,
            evidence=quotes | {name: words for name, words in second.evidence.items() if name in settled},
            model=f"{first.model}, then {second.model}",
            usage=second.usage,
        )
