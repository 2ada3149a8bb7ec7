"""Measures the embedded extractor on examples that it was not trained on, before and after new ones are added."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ticketplan.domain.extraction import Example, Extraction, Questions, Reading, TextFact, Value
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.heads.extractor import EmbeddedExtractor
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.nlp.vectors import Floats

FOLDS = 5
ENOUGH_HELD_OUT = 1000


@dataclass
class Tally:
    held_out: int = 0
    right: int = 0
    covered: int = 0
    sure: int = 0
    sure_but_wrong: int = 0
    new: int = 0
    new_right: int = 0
    confusions: Counter[tuple[Value, Value]] = field(default_factory=Counter)
    """By label and what was read instead."""

    def add(self, label: Value, reading: Reading, *, is_new: bool) -> None:
        right, sure = reading.value == label, len(reading.plausible) == 1
        self.held_out += 1
        self.right += right
        self.covered += label in reading.plausible
        self.sure += sure
        self.sure_but_wrong += sure and not right
        self.new += is_new
        self.new_right += is_new and right
        if not right:
            self.confusions[label, reading.value] += 1


class Task(Protocol):
    """How a fact is put to the model, and how its answer is taken."""

    def questions(self, fact: TextFact) -> Questions: ...

    def reading(self, fact: TextFact, extraction: Extraction) -> Reading: ...


class _AsFact:
    def questions(self, fact: TextFact) -> Questions:
        return Questions(facts={"fact": fact})

    def reading(self, fact: TextFact, extraction: Extraction) -> Reading:
        return extraction.facts["fact"]


class Assessor(EmbeddedExtractor):
    """It embeds each text once, however often it is trained on."""

    def __init__(self, config: NlpConfig) -> None:
        super().__init__(config)
        self._embedded: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        if not texts:
            return super().embed(texts)
        missing = [text for text in dict.fromkeys(texts) if text not in self._embedded]
        self._embedded.update(zip(missing, super().embed(missing), strict=True))
        return np.stack([self._embedded[text] for text in texts])

    def assess(self, before: TextFact, after: TextFact, task: Task | None = None) -> tuple[Tally, Tally]:
        """Both are read on the same texts: each fifth of `after` in turn, until enough have been held out."""
        tallies, old, task = (Tally(), Tally()), set(before.examples), task or _AsFact()
        for fold in _folds(after.examples):
            if tallies[0].held_out >= ENOUGH_HELD_OUT:
                break
            readings = self._read_without(before, fold, task)
            both = readings, readings if after == before else self._read_without(after, fold, task)
            for tally, read in zip(tallies, both, strict=True):
                for example, reading in zip(fold, read, strict=True):
                    tally.add(example.label, reading, is_new=example not in old)
        return tallies

    def _read_without(self, fact: TextFact, fold: Sequence[Example], task: Task) -> list[Reading]:
        held_out = {plain(example.text) for example in fold}
        rest = tuple(example for example in fact.examples if plain(example.text) not in held_out)
        trained_model = self.learn(task.questions(fact.model_copy(update={"examples": rest})))
        return [
            task.reading(fact, one)
            for one in self.read(trained_model, [one.text for one in fold], TokenBudget(), evidence=False)
        ]


def _folds(examples: Sequence[Example]) -> list[list[Example]]:
    """Stratified, and the same each time."""
    mixed = random.Random(0).sample(examples, len(examples))
    mixed.sort(key=lambda example: str(example.label))
    return [fold for start in range(FOLDS) if (fold := mixed[start::FOLDS])]
