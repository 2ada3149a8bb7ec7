"""Fits one head a fact on the policy's examples, by kernel ridge regression.

It beats a logistic head on few examples, and one solution also gives each example's score as if it had been left out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from ticketplan.domain.extraction import TextFact
from ticketplan.nlp.heads.calibration import calibrate
from ticketplan.nlp.heads.kernel import RIDGE, WORDING_SHARE, centred, likeness, or_wording
from ticketplan.nlp.heads.tfidf import Vocabulary, Wording, plain, terms_of
from ticketplan.nlp.vectors import Floats, unit

Embed = Callable[[Sequence[str]], Floats]

# A solution takes the square of its examples in memory. More are dealt out in parts, whose heads are averaged.
EXAMPLES_A_PART = 10_500
_ROWS_AT_ONCE = 500
# The cosine to the nearest example, below which a text is unlike them all: at least, and at most.
_FAMILIAR = (0.35, 0.45)
_STRANGEST_SHARE = 0.005


def train(facts: Mapping[str, TextFact], embed: Embed, wording_share: float = WORDING_SHARE) -> dict[str, NDArray[Any]]:
    """The arrays that `Heads` reads."""
    trained_models = {name: _trained_model(fact) for name, fact in facts.items()}
    texts = list(dict.fromkeys(text for examples, names in trained_models.values() for text, _ in examples + names))
    row_of = {text: row for row, text in enumerate(texts)}
    terms = [terms_of(text) for text in texts]
    vocabulary = Vocabulary.of(terms)
    wordings = list(map(vocabulary.weigh, terms))
    stored = or_wording(embed(texts), wordings).astype(np.float16)
    embeddings = stored.astype(np.float32)
    meaning, wording = centred(embeddings, embeddings.mean(axis=0)), _matrix(wordings, len(vocabulary.terms))
    arrays: dict[str, NDArray[Any]] = {"terms": vocabulary.terms, "rarity": vocabulary.rarity, "examples": stored}
    for name, (examples, names) in trained_models.items():
        rows = np.array([row_of[text] for text, _ in examples + names])
        values, labels = np.unique([label for _, label in examples + names], return_inverse=True)
        weights, left_out = _fit(meaning[rows], wording[rows], labels, wording_share)
        middles, near = _middles(meaning[rows], labels)
        doubt = calibrate(np.stack([left_out, near], axis=-1)[: len(examples)], labels[: len(examples)])
        head = {"rows": rows, "values": values, "weights": weights, "middles": middles, **vars(doubt)}
        head["wording"] = wording_share * (wording[rows].T @ weights)
        head["familiar"] = _least_familiar(embeddings[rows[: len(examples)]])
        arrays |= {f"{part}/{name}": np.ascontiguousarray(array) for part, array in head.items()}
    return arrays


def _trained_model(fact: TextFact) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """The examples, and the names of their values as one more example each. Labels are positions in the values."""
    # A copy would vouch for its twin when that is left out.
    examples = {(plain(one.text), fact.values.index(one.label)): one.text for one in fact.examples}
    named = ((fact.values[label], label) for label in sorted({label for _, label in examples}))
    names = [(value.replace("_", " "), label) for value, label in named if isinstance(value, str) and len(value) > 3]
    return [(text, label) for (_, label), text in examples.items()], names


def _matrix(wordings: Sequence[Wording], terms: int) -> Any:
    columns, weights = zip(*wordings, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    return sparse.csr_matrix((np.concatenate(weights), np.concatenate(columns), starts), (len(wordings), terms))


def _fit(meaning: Floats, wording: Any, labels: NDArray[np.intp], wording_share: float) -> tuple[Floats, Floats]:
    """Each example's weight for each value, and its scores when it is left out."""
    targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    weights, left_out = np.empty_like(targets), np.empty_like(targets)
    parts, by_label = math.ceil(len(labels) / EXAMPLES_A_PART), np.argsort(labels, kind="stable")
    for rows in (by_label[part::parts] for part in range(parts)):
        # LAPACK works in place on the transpose, which for this matrix is the same.
        factor, _ = lapack.spotrf(_kernel(meaning[rows], wording[rows], wording_share).T, overwrite_a=True)
        solved, _ = lapack.spotrs(factor, targets[rows])
        inverse, _ = lapack.strtri(factor, overwrite_c=True)
        weights[rows] = solved / parts
        left_out[rows] = targets[rows] - solved / np.einsum("ij,ij->i", inverse, inverse)[:, np.newaxis]
        del factor, inverse
    return weights, left_out


def _middles(meaning: Floats, labels: NDArray[np.intp]) -> tuple[Floats, Floats]:
    """The direction of each value's examples, and each example's cosine to each when it is left out."""
    sums = np.stack([meaning[labels == label].sum(axis=0) for label in range(labels.max() + 1)])
    near = meaning @ unit(sums).T
    near[np.arange(len(labels)), labels] = (meaning * unit(sums[labels] - meaning)).sum(axis=1)
    return unit(sums), near


def _kernel(meaning: Floats, wording: Any, wording_share: float) -> Floats:
    kernel, columns = likeness(meaning, meaning), wording.T.tocsr()
    for start in range(0, len(kernel), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        kernel[rows] += wording_share * (wording[rows] @ columns).toarray()
    kernel[np.diag_indices_from(kernel)] += RIDGE
    return kernel


def _least_familiar(embeddings: Floats) -> Floats:
    """As far from the examples as the strangest of them are from each other."""
    sentences = embeddings[:, 0]
    sample = sentences[:: math.ceil(len(sentences) / 1000)]
    nearest = np.partition(sample @ sentences.T, -2, axis=1)[:, -2]
    return np.asarray([np.clip(np.quantile(nearest, _STRANGEST_SHARE), *_FAMILIAR)], np.float32)
