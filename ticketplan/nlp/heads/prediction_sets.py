"""From a head's scores to probabilities, and from those to the values that remain plausible."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ticketplan.nlp.vectors import Floats

STEPS = 1000
# Above this a score counts by its logarithm, as a probability would. Below it, much of a score is noise.
_NOISE = 0.4


@dataclass(frozen=True)
class PredictionSets:
    """Scores come in pairs: the regression's, and how near the text is to the middle of the value's examples.

    The first tells the likeliest values apart. The second ranks the others, to all of which the first gives about 0.
    """

    trust: Floats
    """In each of the two."""
    boosts: Floats
    """For each value, to make up for how few examples it has."""
    floors: Floats
    """For each share of misses in thousandths, the probability that the true value fell below. Empty if unmeasured."""

    def probabilities(self, scores: Floats) -> NDArray[np.float64]:
        fitted, near = np.arcsinh(scores[..., 0] * self.boosts / _NOISE), scores[..., 1]
        log_odds = (self.trust[0] * fitted + self.trust[1] * near).astype(float)
        odds = np.exp(log_odds - log_odds.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    def least_plausible(self, likeliest: float, coverage: float) -> float:
        misses = 1 - coverage
        # Examples that are few, or all easy, say nothing about close calls. So a close call is never sure.
        close = likeliest * min(1, 5 * misses)
        return min(float(self.floors[round(misses * STEPS)]), close) if len(self.floors) else close
