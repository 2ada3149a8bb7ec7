"""Calibration, on made-up embeddings whose classes overlap by a known amount."""

import numpy as np
import pytest

from ticketplan.domain.extraction import Example, TextFact
from ticketplan.nlp.heads import trainer
from ticketplan.nlp.heads.scorer import Heads


def world(counts, seed):
    """Texts, each with its label and its embedding."""
    centres = np.random.default_rng(0).normal(size=(len(counts), 2, 12)) * 0.45 + 1
    draw = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(counts)), counts)
    vectors = centres[labels] + draw.normal(size=(len(labels), 2, 12))
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    return [f"{seed}{number:05}" for number in range(len(labels))], labels, vectors.astype(np.float32)


def trained(counts):
    texts, labels, vectors = world(counts, 1)
    examples = [Example(text=text, label=int(label)) for text, label in zip(texts, labels, strict=True)]
    fact = TextFact(values=tuple(range(len(counts))), examples=examples)
    return fact, Heads(trainer.train({"it": fact}, lambda _: vectors))


def measure(fact, heads, coverage):
    """Coverage of each value, accuracy, mean confidence and mean size of the plausible set."""
    texts, labels, vectors = world([250] * len(fact.values), 2)
    read = [
        heads.read("it", fact, heads.see([t], v[np.newaxis]), coverage) for t, v in zip(texts, vectors, strict=True)
    ]
    pairs = list(zip(read, labels, strict=True))
    covered = np.reshape([label in one.plausible for one, label in pairs], (-1, 250)).mean(axis=1)
    return covered, *np.mean([(one.value == label, one.confidence, len(one.plausible)) for one, label in pairs], axis=0)


def test_the_true_value_is_plausible_as_often_as_the_setting_says_and_confidence_is_accuracy():
    fact, heads = trained([150] * 6)
    results = {coverage: measure(fact, heads, coverage) for coverage in (0.9, 0.95, 0.99)}
    for coverage, (covered, accuracy, confidence, _) in results.items():
        assert coverage - 0.015 <= covered.mean() <= coverage + 0.04
        assert accuracy < 0.85 and abs(confidence - accuracy) < 0.05
    assert results[0.9][3] < results[0.95][3] < results[0.99][3] < 5


def test_a_value_with_few_examples_is_not_drowned_by_one_with_many():
    covered, *_ = measure(*trained([500, 25]), 0.95)
    assert covered.min() > 0.85


def test_examples_beyond_one_part_are_all_learned_from(monkeypatch):
    _, whole, *_ = measure(*trained([100] * 4), 0.95)
    monkeypatch.setattr(trainer, "EXAMPLES_A_PART", 150)
    covered, in_parts, *_ = measure(*trained([100] * 4), 0.95)
    assert in_parts == pytest.approx(whole, abs=0.04) and covered.mean() > 0.94
