"""Sentence embeddings from a converted model."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from ticketplan.nlp.local.runtime import LocalModel
from ticketplan.nlp.vectors import Floats, unit

# Small enough to stay in a core's cache. Larger batches are slower.
_TOKENS_A_BATCH = 128
_MOST_THREADS = 8


class Encoder(LocalModel):
    threads = 1  # A batch on each core is half again as fast as all cores on one batch.

    def embed(self, texts: Sequence[str]) -> Floats:
        """Two unit vectors a text, each the mean over its chunks, so that all of a long text counts.

        The first is the model's sentence embedding. The second comes from three quarters of the way through the
        model, and keeps more of the tone, which the last layers were trained to drop.
        """
        chunks = [(row, chunk) for row, text in enumerate(texts) for chunk in self._chunks(text)]
        chunks.sort(key=lambda entry: -len(entry[1]))
        sums = np.zeros((len(texts), 2, self.width), np.float32)
        batches, taken = [], 0
        while taken < len(chunks):
            batches.append(chunks[taken : taken + max(1, _TOKENS_A_BATCH // len(chunks[taken][1]))])
            taken += len(batches[-1])
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as cores:
            encoded = cores.map(self._encode, ([chunk for _, chunk in batch] for batch in batches))
            for batch, vectors in zip(batches, encoded, strict=True):
                np.add.at(sums, [row for row, _ in batch], vectors)
        return unit(sums)

    def _chunks(self, text: str) -> Iterator[list[int]]:
        """Parts of equal length, none longer than the texts that the model was trained on."""
        tokens = self.tokens(text)
        count = math.ceil(len(tokens) / (self.card["max_tokens"] - 2))
        for part in range(count):
            start, end = len(tokens) * part // count, len(tokens) * (part + 1) // count
            yield [self.opening, *tokens[start:end], self.closing]

    def _encode(self, chunks: list[list[int]]) -> Floats:
        lengths = np.array([len(chunk) for chunk in chunks])
        starts, places = np.cumsum(lengths) - lengths, np.arange(lengths.max())
        real = places < lengths[:, np.newaxis]
        inputs = {
            "words": self.words[np.concatenate(chunks)],
            "places": np.nonzero(real)[1],
            "token_at": (starts[:, np.newaxis] + places) * real,
            "cell_of": np.flatnonzero(real),
            "penalty": np.where(real, 0, -1e9).astype(np.float32)[:, np.newaxis, np.newaxis],
        }
        last, inner = self.session.run(None, inputs)
        sentence = last[starts] if self.card["pooling"] == "first" else np.add.reduceat(last, starts)
        return unit(np.stack([sentence, np.add.reduceat(inner, starts)], axis=1))


@cache
def shared_encoder(folder: Path) -> Encoder:
    """One copy in memory serves reading, linking and searching."""
    return Encoder(folder)
