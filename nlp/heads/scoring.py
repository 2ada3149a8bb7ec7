"""Reads texts with trained heads. It needs none of the libraries that trained them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlp.heads.doubt import Doubt
from nlp.heads.kernel import centred, likeness
from nlp.heads.tfidf import Vocabulary, terms_of
from nlp.vectors import Floats
from tickets.extraction import Reading, TextFact, Value

# How strongly the passage that says most outweighs the others in a long text.
_FOCUS = 10
_PLAINLY = 0.8
# With no model, a text is unfamiliar if the examples have less than this of its wording.
_KNOWN_WORDING = 0.2


@dataclass(frozen=True)
class Seen:
    """Some passages, beside every example."""

    likeness: Floats
    cosines: Floats
    wording: list[tuple[NDArray[np.intp], Floats]]


class Heads:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._arrays = arrays
        self._vocabulary = Vocabulary(arrays["terms"], arrays["rarity"])
        examples = arrays["examples"].astype(np.float32)
        self._centre = examples.mean(axis=0)
        self._meanings, self._sentences = centred(examples, self._centre), _sentences(examples)

    def knows(self, name: str) -> bool:
        return f"weights/{name}" in self._arrays

    def see(self, passages: Sequence[str], embeddings: Floats) -> Seen:
        # One passage at a time, since a product of matrices rounds differently with their size.
        meanings = centred(embeddings, self._centre)[:, np.newaxis]
        return Seen(
            np.concatenate([likeness(meaning, self._meanings) for meaning in meanings]),
            np.stack([self._sentences @ sentence for sentence in _sentences(embeddings)]),
            [self._vocabulary.weigh(terms_of(passage)) for passage in passages],
        )

    def read(self, name: str, fact: TextFact, seen: Seen, coverage: float) -> Reading:
        values, scores = self._values(name, fact), self._scores(name, seen)
        telling = [at for at, value in enumerate(values) if value != fact.default]
        shares = np.exp(_FOCUS * scores[:, telling].max(axis=1))
        doubt = Doubt(self._arrays[f"scales/{name}"], self._arrays[f"floors/{name}"])
        likely = doubt.probabilities(shares @ scores / shares.sum())
        ranked = np.argsort(-likely, kind="stable")
        best = float(likely.max())
        if not self._is_familiar(name, seen):
            return Reading(value=values[ranked[0]], confidence=1 / len(values), plausible=[values[at] for at in ranked])
        stays = likely >= doubt.least_plausible(best, coverage)
        # One passage may take back what a stronger one says.
        stays[telling] |= doubt.probabilities(scores)[:, telling].max(axis=0) >= _PLAINLY
        plausible = tuple(values[at] for at in ranked if stays[at])
        return Reading(value=plausible[0], confidence=round(best, 4), plausible=plausible)

    def most_telling(self, name: str, fact: TextFact, seen: Seen, value: Value) -> int:
        """The passage that speaks most for a value."""
        return int(self._scores(name, seen)[:, self._values(name, fact).index(value)].argmax())

    def _values(self, name: str, fact: TextFact) -> list[Value]:
        return [fact.values[position] for position in self._arrays[f"values/{name}"]]

    def _scores(self, name: str, seen: Seen) -> Floats:
        """For each passage and value: near 1 for a typical example of it, and near 0 for none."""
        by_term = self._arrays[f"wording/{name}"]
        wording = np.stack([weights @ by_term[columns] for columns, weights in seen.wording])
        return np.asarray(seen.likeness[:, self._arrays[f"rows/{name}"]] @ self._arrays[f"weights/{name}"] + wording)

    def _is_familiar(self, name: str, seen: Seen) -> bool:
        if not self._sentences.size:
            return any(np.linalg.norm(weights) >= _KNOWN_WORDING for _, weights in seen.wording)
        return bool(seen.cosines[:, self._arrays[f"rows/{name}"]].max() >= self._arrays[f"familiar/{name}"][0])


def _sentences(embeddings: Floats) -> Floats:
    return np.ascontiguousarray(embeddings[:, :1].reshape(len(embeddings), embeddings.shape[2]))
