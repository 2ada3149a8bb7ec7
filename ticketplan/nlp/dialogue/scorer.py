"""Scores clauses with the heads that were learned from a dialogue."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ticketplan.domain.extraction import NOTHING, OTHER
from ticketplan.nlp.heads.scorer import Heads, Seen
from ticketplan.nlp.vectors import Floats

REQUESTS = "(requests)"
TOPIC = "(topic) "
"""Before the name of a background topic that no request covers."""

_PREFIX, _LEGEND = "dialogue:", "legend"
_MIDDLE_SHARE = 0.3


class Legend(NamedTuple):
    classes: dict[str, list[str]]
    """Each head's, in the order of its labels."""
    roles: dict[str, list[str]]
    """The classes that have taken each role of the background's topics."""
    floor: float
    """What a class must score to beat "none of them"."""


class Scores(NamedTuple):
    """Of one text. A typical example of a class scores about 1, and a text that is unlike them all about 0."""

    classes: dict[str, float]
    """The requests and the built-in classes."""
    values: dict[str, dict[str, float]]
    roles: dict[str, list[str]]
    floor: float


def strengths(seen: Seen, head: str) -> Floats:
    """The fit is sharp between near neighbours, and the cosine to a class's middle is fair to a class of few."""
    scores = seen.scores[head]
    return (1 - _MIDDLE_SHARE) * scores[..., 0] + _MIDDLE_SHARE * scores[..., 1]


def packed(arrays: Mapping[str, NDArray[Any]], legend: Legend) -> dict[str, NDArray[Any]]:
    """Under names with no slash, so that the facts' heads do not take these arrays for theirs."""
    every = {**arrays, _LEGEND: np.frombuffer(json.dumps(legend).encode(), np.uint8)}
    return {_PREFIX + key.replace("/", "|"): array for key, array in every.items()}


class DialogueHeads:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        own = {key.removeprefix(_PREFIX).replace("|", "/"): arrays[key] for key in arrays if key.startswith(_PREFIX)}
        self.legend = Legend(*json.loads(own[_LEGEND].tobytes()))
        self._heads = Heads(own)

    def score(self, texts: Sequence[str], embeddings: Floats) -> list[Scores]:
        if not texts:
            return []
        seen, classes = self._heads.see(texts, embeddings), self.legend.classes
        rows = {head: strengths(seen, head).tolist() for head in classes}
        return [
            self._scores({head: dict(zip(names, rows[head][at], strict=True)) for head, names in classes.items()})
            for at in range(len(texts))
        ]

    def _scores(self, heads: dict[str, dict[str, float]]) -> Scores:
        fits = heads.pop(REQUESTS)
        quiet = _take(fits, [NOTHING, *self.legend.roles["answer"]])
        uncovered = _take(fits, [OTHER, *(name for name in fits if name.startswith(TOPIC))])
        nearest = max(uncovered, key=uncovered.__getitem__)
        roles = {role: [OTHER if one == nearest else one for one in its] for role, its in self.legend.roles.items()}
        for values in heads.values():
            values[NOTHING] = max(_take(values, [NOTHING, *(one for one in values if one.startswith(TOPIC))]).values())
        return Scores({NOTHING: max(quiet.values()), OTHER: uncovered[nearest]} | fits, heads, roles, self.legend.floor)


def _take(fits: dict[str, float], names: list[str]) -> dict[str, float]:
    return {name: fits.pop(name, 0) for name in names}
