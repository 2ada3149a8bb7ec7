"""The embedded extractor: embeddings and TF-IDF, with one logistic head a fact."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nlp.config import NlpConfig
from nlp.lessons import Lesson
from nlp.metrics import metered
from nlp.model_cache import converted_model
from nlp.readings import no_idea, why_unlearnable
from nlp.tfidf import Vocabulary, plain, terms_of
from nlp.vectors import features_of
from tickets.extraction import Extraction, Questions, Reading, Usage, Value

if TYPE_CHECKING:
    from nlp.embeddings import Encoder

# Raise this when features or training change, so that stored heads are trained again.
RECIPE = 4
# A value stays plausible while it is at least this likely, relative to the likeliest.
PLAUSIBLE_RATIO = 1 / 4
# An order number is many tokens, and in a short text it would outweigh the words.
_IDENTIFIER = re.compile(r"(?:[A-Za-z]{1,5}-?)?[0-9]{5,}")


class EmbeddedExtractor:
    def __init__(self, config: NlpConfig) -> None:
        self._folder = converted_model(config) if config.uses_embeddings else None
        if self._folder:
            digest = json.loads((self._folder / "model.json").read_bytes())["digest"]
            self._name = f"{Path(config.embedding_model.strip()).name}+tfidf"
            self.identity = f"embedded {RECIPE} {self._folder.name} {digest}"
        else:
            self._name = "tfidf"
            self.identity = f"embedded {RECIPE}"

    def learn(self, questions: Questions) -> Lesson:
        facts = {name: fact for name, fact in questions.facts.items() if not why_unlearnable(fact)}
        if not facts:
            return Lesson(questions, {})
        from nlp.training import train

        return Lesson(questions, train(facts, self._embed))

    def read(self, lesson: Lesson, texts: Sequence[str]) -> list[Extraction]:
        if not lesson.arrays:
            facts = {name: no_idea(fact) for name, fact in lesson.questions.facts.items()}
            return [Extraction(facts=facts, model=self._name) for _ in texts]
        with metered("embedded") as bill:
            meanings = features_of(self._embed(texts), lesson.arrays["centre"])
            read = [_read_facts(lesson, text, meaning) for text, meaning in zip(texts, meanings, strict=True)]
            tokens = [len(self._encoder.tokens(text)) if self._encoder else 0 for text in texts]
            bill.input_tokens = sum(tokens)
        share = round(1000 * bill.seconds / max(len(texts), 1))
        return [
            Extraction(facts=facts, model=self._name, usage=Usage(input_tokens=count, milliseconds=share))
            for facts, count in zip(read, tokens, strict=True)
        ]

    @cached_property
    def _encoder(self) -> "Encoder | None":
        if not self._folder:
            return None
        from nlp.embeddings import shared_encoder

        return shared_encoder(self._folder)

    def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not self._encoder:
            return np.zeros((len(texts), 0, 0), np.float32)
        return self._encoder.embed([_IDENTIFIER.sub("#", text) for text in texts])


def _read_facts(lesson: Lesson, text: str, meaning: NDArray[np.float32]) -> dict[str, Reading]:
    columns, wording = Vocabulary(lesson.arrays["terms"], lesson.arrays["rarity"]).weigh(terms_of(text))
    plain_text = plain(text)
    readings = {}
    for name, fact in lesson.questions.facts.items():
        weights = lesson.arrays.get(f"weights/{name}")
        if weights is None or not plain_text:
            readings[name] = no_idea(fact)
        elif labels := lesson.labels.get((name, plain_text)):
            readings[name] = _reading(fact.values, np.array([labels.count(value) for value in fact.values], float))
        else:
            scores = meaning @ weights[: len(meaning)] + wording @ weights[len(meaning) + columns]
            values = [fact.values[position] for position in lesson.arrays[f"values/{name}"]]
            readings[name] = _reading(values, np.exp(scores - scores.max(), dtype=float))
    return readings


def _reading(values: Sequence[Value], odds: NDArray[np.float64]) -> Reading:
    ranked = np.argsort(-odds, kind="stable")
    plausible = tuple(values[at] for at in ranked if odds[at] >= odds.max() * PLAUSIBLE_RATIO)
    return Reading(value=plausible[0], confidence=round(float(odds.max() / odds.sum()), 4), plausible=plausible)
