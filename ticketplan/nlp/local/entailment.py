"""Asks a converted model whether one text follows from another."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ticketplan.nlp.local.runtime import LocalModel


class Entailment(LocalModel):
    def follows(self, claim: str, premise: str) -> float:
        """A probability. A pair that is too long for the model shows nothing."""
        tokens = [self.opening, *self.tokens(premise), self.closing, *self.tokens(claim), self.closing]
        if len(tokens) > self.card["max_tokens"]:
            return 0
        [[odds]] = self.session.run(None, {"words": self.words[tokens], "apart": self._apart(len(tokens))})
        return float(odds[self.card["entailment"]])

    def _apart(self, count: int) -> NDArray[np.int64]:
        """Near distances have a row each, and far ones share rows on a logarithmic scale."""
        buckets, near = self.card["buckets"], self.card["buckets"] // 2
        steps = np.subtract.outer(np.arange(count), np.arange(count))
        scale = (near - 1) / np.log((self.card["max_tokens"] - 1) / near)
        far = near + np.ceil(scale * np.log(np.maximum(abs(steps), near) / near))
        rows = np.clip(buckets + np.sign(steps) * np.minimum(abs(steps), far), 0, 2 * buckets - 1)
        return np.repeat(rows.astype(np.int64)[np.newaxis], self.card["heads"], axis=0)


@cache
def shared_entailment(folder: Path) -> Entailment:
    return Entailment(folder)
