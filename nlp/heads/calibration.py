"""Measures a head's doubt, from the scores that each example gets when it is left out of the training."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from nlp.heads.doubt import STEPS, Doubt
from nlp.vectors import Floats

# Leaving one of fewer out changes the head too much to tell anything about it.
FEWEST_A_VALUE = 3
FEWEST = 40


def calibrate(scores: Floats, labels: NDArray[np.intp]) -> Doubt:
    """Every value counts alike, since how often one was written down says little about how often it will come."""
    counts = np.bincount(labels, minlength=scores.shape[1])
    rarity, none = np.log(counts.mean() / counts), np.zeros(0, np.float32)
    usable = counts[labels] >= FEWEST_A_VALUE
    scores, labels = scores[usable], labels[usable]
    # About what is measured where there are enough examples. Scores shrink as more values share them.
    usual = 4 + 3 * np.log(len(counts))

    def scales(knobs: NDArray[np.float64]) -> Floats:
        return np.asarray(usual * np.exp(knobs[0] + knobs[1] * rarity))

    if len(labels) < FEWEST or len(set(labels)) < 2:
        return Doubt(scales(np.array([0, 0.25])).astype(np.float32), none)
    weights = 1 / counts[labels]
    weights /= weights.sum()

    def of_truth(knobs: NDArray[np.float64]) -> NDArray[np.float64]:
        return Doubt(scales(knobs), none).probabilities(scores)[np.arange(len(labels)), labels]

    def surprise(knobs: NDArray[np.float64]) -> float:
        # The second term keeps examples without a single miss from making everything certain.
        return float(-weights @ np.log(of_truth(knobs) + 1e-12) + 2 * (knobs @ knobs) / len(labels))

    knobs = minimize(surprise, np.zeros(2), bounds=[(-2, 2), (0, 0.5)]).x
    # Conformal prediction, with one standard error to spare: the examples may be easier than what comes, by chance.
    misses = np.arange(STEPS + 1) / STEPS
    misses = np.maximum(misses - np.sqrt(misses * (1 - misses) / len(labels)), 0)
    floors = np.quantile(of_truth(knobs), misses, weights=weights, method="inverted_cdf")
    return Doubt(scales(knobs).astype(np.float32), floors.astype(np.float32))
