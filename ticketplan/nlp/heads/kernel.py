"""How alike two texts are to a head. Embeddings are shaped (texts, layers, width), and empty with no model."""

from collections.abc import Sequence

import numpy as np

from ticketplan.nlp.heads.tfidf import Wording
from ticketplan.nlp.vectors import Floats, unit

# Chosen on the four fifths of BANKING77 that the benchmark trains on, and on the starters' own examples.
_LAYER_SHARES = np.array([0.6, 0.4], np.float32)
_SHARPNESS = 1.5
WORDING_SHARE = 0.2
RIDGE = 0.1
_HASHED_WIDTH = 2048


def or_wording(embeddings: Floats, wordings: Sequence[Wording]) -> Floats:
    """With no model, the wording stands in for the embedding, hashed into few enough columns to be dense."""
    if embeddings.size:
        return embeddings
    hashed = np.zeros((len(wordings), 1, _HASHED_WIDTH), np.float32)
    for row, (columns, weights) in zip(hashed, wordings, strict=True):
        row[0] = np.bincount(columns % _HASHED_WIDTH, weights * (1 - 2 * (columns // _HASHED_WIDTH % 2)), _HASHED_WIDTH)
    return hashed


def centred(embeddings: Floats, centre: Floats) -> Floats:
    """One unit vector a text, without what all the examples share, which would hide their differences."""
    shares = np.sqrt(_LAYER_SHARES[:, np.newaxis]) if len(centre) > 1 else 1
    return (unit(embeddings - centre) * shares).reshape(len(embeddings), centre.size)


def likeness(these: Floats, those: Floats) -> Floats:
    """Of centred texts. It falls quickly with distance, so that the nearest examples decide."""
    alike = these @ those.T
    alike -= 1
    alike *= _SHARPNESS
    np.exp(alike, out=alike)
    return alike
