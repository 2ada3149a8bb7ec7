"""Reads texts with trained heads. It needs none of the libraries that trained them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from ticketplan.domain.extraction import Reading, TextFact, Value
from ticketplan.nlp.heads.kernel import centred, likeness, or_wording
from ticketplan.nlp.heads.prediction_sets import PredictionSets
from ticketplan.nlp.heads.tfidf import Vocabulary, terms_of
from ticketplan.nlp.vectors import Floats

# How strongly the passage that says most outweighs the others in a long text.
_FOCUS = 10
_PLAINLY = 0.8
# With no model, a text is unfamiliar if the examples have less than this of its wording.
_KNOWN_WORDING = 0.2


@dataclass(frozen=True)
class Seen:
    """What each head makes of some passages."""

    scores: dict[str, Floats]
    """For each passage and value, the pair that `Doubt` takes. Both are near 1 for a typical example."""
    familiar: dict[str, NDArray[np.bool_]]

    def part(self, rows: slice) -> "Seen":
        return Seen(
            {name: scores[rows] for name, scores in self.scores.items()},
            {name: familiar[rows] for name, familiar in self.familiar.items()},
        )


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


class Heads:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._vocabulary = Vocabulary(arrays["terms"], arrays["rarity"])
        examples = arrays["examples"].astype(np.float32)
        self._centre = examples.mean(axis=0)
        self._meanings, self._sentences = centred(examples, self._centre), np.ascontiguousarray(examples[:, 0])
        self._heads: dict[str, dict[str, NDArray[Any]]] = {}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            if name:
                self._heads.setdefault(name, {})[part] = array

    def knows(self, name: str) -> bool:
        return name in self._heads

    def see(self, passages: Sequence[str], embeddings: Floats) -> Seen:
        # On a busy machine, the threads of so small a product wait for each other for longer than it takes.
        with _thread_pools().limit(limits=1, user_api="blas"):
            return self._see(passages, embeddings)

    def _see(self, passages: Sequence[str], embeddings: Floats) -> Seen:
        wordings = [self._vocabulary.weigh(terms_of(passage)) for passage in passages]
        meanings = centred(or_wording(embeddings, wordings), self._centre)
        alike = likeness(meanings, self._meanings)
        cosines = embeddings[:, 0] @ self._sentences.T if embeddings.size else None
        seen = Seen({}, {})
        for name, head in self._heads.items():
            fitted = alike.take(head["rows"], axis=1) @ head["weights"]
            fitted += np.stack([weights @ head["wording"][columns] for columns, weights in wordings])
            seen.scores[name] = np.stack([fitted, meanings @ head["middles"].T], axis=-1)
            if cosines is not None:
                seen.familiar[name] = cosines.take(head["rows"], axis=1).max(axis=1) >= head["familiar"]
            else:
                seen.familiar[name] = np.array([np.linalg.norm(weights) >= _KNOWN_WORDING for _, weights in wordings])
        return seen

    def read(self, name: str, fact: TextFact, seen: Seen, coverage: float) -> Reading:
        head, values, scores = self._heads[name], self._values(name, fact), seen.scores[name]
        doubt = PredictionSets(head["trust"], head["boosts"], head["floors"])
        if len(scores) == 1:
            likely, said = doubt.probabilities(scores[0]), np.zeros(len(values), bool)
        else:
            telling = np.array([value != fact.default for value in values])
            shares = np.exp(_FOCUS * scores[:, telling, 0].max(axis=1))
            likely = doubt.probabilities(np.average(scores, axis=0, weights=shares))
            # One passage may take back what a stronger one says.
            said = telling & (doubt.probabilities(scores)[seen.familiar[name]] >= _PLAINLY).any(axis=0)
        ranked, best = np.argsort(-likely, kind="stable"), float(likely.max())
        if seen.familiar[name].any():
            ranked = ranked[(said | (likely >= doubt.least_plausible(best, coverage)))[ranked]]
        else:
            best = 1 / len(values)
        return Reading(value=values[ranked[0]], confidence=round(best, 4), plausible=[values[at] for at in ranked])

    def most_telling(self, name: str, fact: TextFact, seen: Seen, value: Value) -> int:
        """The passage that speaks most for a value."""
        return int(seen.scores[name][:, self._values(name, fact).index(value), 0].argmax())

    def _values(self, name: str, fact: TextFact) -> list[Value]:
        return [fact.values[position] for position in self._heads[name]["values"].tolist()]
