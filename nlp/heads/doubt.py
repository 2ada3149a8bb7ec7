"""From a head's scores to probabilities, and from those to the values that remain plausible."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nlp.vectors import Floats

STEPS = 1000


@dataclass(frozen=True)
class Doubt:
    scales: Floats
    """For each value, what turns its score into log odds."""
    floors: Floats
    """For each share of misses in thousandths, the probability that the true value fell below. Empty if unmeasured."""

    def probabilities(self, scores: Floats) -> NDArray[np.float64]:
        log_odds = (scores * self.scales).astype(float)
        odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def least_plausible(self, likeliest: float, coverage: float) -> float:
        misses = 1 - coverage
        # Examples that are few, or all easy, say nothing about close calls. So a close call is never sure.
        close = likeliest * min(1, 5 * misses)
        return min(float(self.floors[round(misses * STEPS)]), close) if len(self.floors) else close
