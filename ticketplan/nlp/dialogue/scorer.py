"""Scores clauses with the heads that were learned from a dialogue."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ticketplan.nlp.heads.scorer import Heads, Seen
from ticketplan.nlp.vectors import Floats

PREFIX = "dialogue:"
CLASSES = "classes"
REQUESTS = "(requests)"
# Before the name of a background topic that no request covers.
TOPIC, REASON = "(topic) ", "(reason) "

_MIDDLE_SHARE = 0.4

Scores = dict[str, dict[str, float]]
"""By head and class. A typical example scores about 1, and a text that is unlike them all about 0."""


def strengths(seen: Seen, head: str) -> Floats:
    """The fit is sharp between near neighbours, and the cosine to a class's middle is fair to a class of few."""
    scores = seen.scores[head]
    return (1 - _MIDDLE_SHARE) * scores[..., 0] + _MIDDLE_SHARE * scores[..., 1]


class DialogueHeads:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        own = {key.removeprefix(PREFIX).replace("|", "/", 1): arrays[key] for key in arrays if key.startswith(PREFIX)}
        names = json.loads(own[CLASSES].tobytes())
        self._classes = {head: [classes[at] for at in own[f"values/{head}"]] for head, classes in names.items()}
        self._heads = Heads(own)

    def score(self, texts: Sequence[str], embeddings: Floats) -> list[Scores]:
        if not texts:
            return []
        seen = self._heads.see(texts, embeddings)
        rows = {head: strengths(seen, head).tolist() for head in self._classes}
        return [
            {head: dict(zip(classes, rows[head][at], strict=True)) for head, classes in self._classes.items()}
            for at in range(len(texts))
        ]
