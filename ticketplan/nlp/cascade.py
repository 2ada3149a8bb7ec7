"""The embedded model reads first, and a language model is asked only about what it is unsure of."""

from collections.abc import Sequence

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import OTHER, Extraction, Questions, Utterance
from ticketplan.nlp.chat.extractor import LlmExtractor
from ticketplan.nlp.heads.extractor import EmbeddedExtractor
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.nlp.trained_models import TrainedModel


class Cascade:
    def __init__(self, first: EmbeddedExtractor, second: LlmExtractor) -> None:
        self._first, self._second = first, second
        self.identity = first.identity

    def learn(self, questions: Questions) -> TrainedModel:
        return self._first.learn(questions)

    def read(
        self, trained_model: TrainedModel, texts: Sequence[str], token_budget: TokenBudget, *, evidence: bool
    ) -> list[Extraction]:
        read = self._first.read(trained_model, texts, token_budget, evidence=evidence)
        return [
            self._settle(trained_model.questions, text, one, token_budget, evidence)
            for text, one in zip(texts, read, strict=True)
        ]

    def _settle(
        self, questions: Questions, text: str, first: Extraction, token_budget: TokenBudget, evidence: bool
    ) -> Extraction:
        unsure = {name: fact for name, fact in questions.facts.items() if len(first.facts[name].plausible) > 1}
        dialogue = questions.dialogue if _is_unsure(first.utterance) else None
        trained_model = self._second.learn(Questions(facts=unsure, details=questions.details, dialogue=dialogue))
        try:
            [second] = self._second.read(trained_model, [text], token_budget, evidence=evidence)
        except UnreadableError:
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
            utterance=second.utterance or first.utterance,
        )


def _is_unsure(utterance: Utterance | None) -> bool:
    """A wish that no request seems to cover is handed off, so it is worth a second reading too."""
    return any(len(one.plausible) > 1 or OTHER in one.plausible for one in (utterance or Utterance()).clauses)
