"""Measures a head's doubt, from the scores that each example gets when it is left out of the training."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from ticketplan.nlp.heads.prediction_sets import STEPS, PredictionSets
from ticketplan.nlp.vectors import Floats

# Leaving one of fewer out changes the head too much to tell anything about it.
FEWEST_A_VALUE = 3
FEWEST = 40
# About what is measured where there are enough examples.
USUAL_TRUST = np.array([4.0, 3.5])


def calibrate(scores: Floats, labels: NDArray[np.intp]) -> PredictionSets:
    """Every value counts alike, since how often one was written down says little about how often it will come."""
    counts = np.bincount(labels, minlength=scores.shape[1])
    usable = counts[labels] >= FEWEST_A_VALUE
    scores, labels = scores[usable], labels[usable]

    def doubt(knobs: NDArray[np.float64]) -> PredictionSets:
        """With all at 0, it is the usual one."""
        boosts = (counts.mean() / counts) ** (0.25 + knobs[2])
        return PredictionSets(USUAL_TRUST * np.exp(knobs[:2]), boosts, np.zeros(0, np.float32))

    if len(labels) < FEWEST or len(set(labels)) < 2:
        return doubt(np.zeros(3))
    weights = 1 / counts[labels]
    weights /= weights.sum()

    def of_truth(knobs: NDArray[np.float64]) -> NDArray[np.float64]:
        return doubt(knobs).probabilities(scores)[np.arange(len(labels)), labels]

    def surprise(knobs: NDArray[np.float64]) -> float:
        # The second term keeps examples without a single miss from making everything certain.
        return float(-weights @ np.log(of_truth(knobs) + 1e-12) + 2 * (knobs @ knobs) / len(labels))

    knobs = minimize(surprise, np.zeros(3), bounds=[(-2, 2), (-3, 2), (-0.25, 0.75)], options={"ftol": 1e-5}).x
    # Conformal prediction, with a tenth of the misses to spare: examples are more like each other than like what comes.
    misses = np.maximum(0.9 * np.arange(STEPS + 1) / STEPS - 1 / len(labels), 0)
    return replace(doubt(knobs), floors=np.quantile(of_truth(knobs), misses, weights=weights, method="inverted_cdf"))
