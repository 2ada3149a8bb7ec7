"""Embeddings by which `link` finds duplicates and `search` articles. They are always made on this machine."""

from collections.abc import Sequence

import numpy as np

from ticketplan.domain.similarity import Embedding
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.heads.tfidf import terms_of
from ticketplan.nlp.local.cache import converted_model
from ticketplan.nlp.vectors import Floats, unit

_HASHED_WIDTH = 512


def embeddings(config: NlpConfig, texts: Sequence[str]) -> list[Embedding]:
    if config.has_embedding_model:
        from ticketplan.nlp.local.encoder import shared_encoder

        vectors = shared_encoder(converted_model(config)).embed(texts)[:, 0]
    else:
        vectors = unit(np.stack([_hashed(text) for text in texts]))
    return [
        Embedding(model=config.embedding_name, vector=vector) for vector in np.rint(vectors * 1000).astype(int).tolist()
    ]


def _hashed(text: str) -> Floats:
    """With no model, only the same words make two texts alike."""
    terms = np.unique(terms_of(text))
    signs = np.where(terms >> 31, 1.0, -1.0)
    return np.bincount(terms % _HASHED_WIDTH, signs, _HASHED_WIDTH).astype(np.float32)
