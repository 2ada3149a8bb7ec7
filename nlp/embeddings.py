"""Sentence embeddings from a converted model."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from nlp.vectors import Floats, unit

# Larger batches are no faster on a CPU, and the runtime keeps the memory of the largest.
_TOKENS_A_BATCH = 768


class Encoder:
    def __init__(self, folder: Path) -> None:
        card = json.loads((folder / "model.json").read_bytes())
        self.width: int = card["width"]
        self._room: int = card["max_tokens"] - 2
        self._by_first_token = card["pooling"] == "first"
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._opening, self._closing = self._tokenizer.encode("", padding=None).ids
        self._words = np.memmap(folder / "words.f32", np.float32, "r").reshape(-1, self.width)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        # Spinning threads would take the cores from the other workers on this machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Floats:
        """Two unit vectors a text, each the mean over its chunks, so that all of a long text counts.

        The first is the model's sentence embedding. The second comes from three quarters of the way through the
        model, and keeps more of the tone, which the last layers were trained to drop.
        """
        chunks = [(row, chunk) for row, text in enumerate(texts) for chunk in self._chunks(text)]
        chunks.sort(key=lambda entry: -len(entry[1]))
        sums = np.zeros((len(texts), 2, self.width), np.float32)
        while chunks:
            size = max(1, _TOKENS_A_BATCH // len(chunks[0][1]))
            batch, chunks = chunks[:size], chunks[size:]
            np.add.at(sums, [row for row, _ in batch], self._encode([chunk for _, chunk in batch]))
        return unit(sums)

    def tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    def _chunks(self, text: str) -> Iterator[list[int]]:
        """Parts of equal length, none longer than the texts that the model was trained on."""
        tokens = self.tokens(text)
        count = math.ceil(len(tokens) / self._room)
        for part in range(count):
            start, end = len(tokens) * part // count, len(tokens) * (part + 1) // count
            yield [self._opening, *tokens[start:end], self._closing]

    def _encode(self, chunks: list[list[int]]) -> Floats:
        words = np.zeros((len(chunks), len(chunks[0]), self.width), np.float32)
        padding = np.ones(words.shape[:2], np.float32)
        for row, chunk in enumerate(chunks):
            words[row, : len(chunk)] = self._words[chunk]
            padding[row, : len(chunk)] = 0
        last, inner = self._session.run(None, {"words": words, "padding": padding})
        real = 1 - padding[:, :, np.newaxis]
        sentence = last[:, 0] if self._by_first_token else (last * real).sum(axis=1)
        return unit(np.stack([sentence, (inner * real).sum(axis=1)], axis=1))


@cache
def shared_encoder(folder: Path) -> Encoder:
    """One copy in memory serves both reading and linking."""
    return Encoder(folder)
