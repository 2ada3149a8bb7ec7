"""How alike two texts are to a head. Embeddings are shaped (texts, layers, width), and empty with no model."""

import numpy as np

from nlp.vectors import Floats, unit

# Chosen on the four fifths of BANKING77 that the benchmark trains on, and on the starters' own examples.
_LAYER_SHARES = np.array([0.6, 0.4], np.float32)
_SHARPNESS = 1.5
WORDING_SHARE = 0.2
RIDGE = 0.1


def centred(embeddings: Floats, centre: Floats) -> Floats:
    """One unit vector a text, without what all the examples share, which would hide their differences."""
    shares = np.sqrt(_LAYER_SHARES[: len(centre), np.newaxis])
    return (unit(embeddings - centre) * shares).reshape(len(embeddings), centre.size)


def likeness(these: Floats, those: Floats) -> Floats:
    """Of centred texts. It falls quickly with distance, so that the nearest examples decide."""
    alike = these @ those.T
    if these.size:
        alike -= 1
        alike *= _SHARPNESS
        np.exp(alike, out=alike)
    return alike
