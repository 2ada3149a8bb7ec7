"""The graph of a DeBERTa-v3 model that says whether one text follows from another."""

from functools import cached_property

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from ticketplan.nlp.local.graph import Graph, integers


class Deberta(Graph):
    """From the tokens of one pair of texts to the odds of each label."""

    prefix = "deberta."

    def model(self) -> onnx.ModelProto:
        first = self.apply("Gather", self.layers("words")[-1], integers(0))
        odds = self.dense(self.apply("Gelu", self.dense(first, "pooler.dense")), "classifier")
        inputs: dict[str, tuple[int, list[str | int]]] = {
            "words": (TensorProto.FLOAT, ["tokens", self.shape["hidden_size"]]),
            # For each head and pair of tokens, the row of `_distances` for how far apart they are.
            "apart": (TensorProto.INT64, [self.heads, "tokens", "tokens"]),
        }
        return self.finish(inputs, [self.apply("Softmax", odds)])

    def attend(self, hidden: str, name: str) -> str:
        scale = (3 * self.head_width) ** -0.5

        def of_tokens(part: str, factor: float = 1) -> str:
            split = self.apply("Reshape", self.dense(hidden, f"{name}.{part}", factor), integers(0, self.heads, -1))
            return self.apply("Transpose", split, perm=[1, 0, 2])

        def of_distances(part: str, factor: float = 1) -> NDArray[np.float32]:
            rows = self._distances @ self.weight(f"{name}.{part}.weight").T + self.weight(f"{name}.{part}.bias")
            return np.asarray(rows * factor, np.float32).reshape(len(rows), self.heads, -1).transpose(1, 2, 0)

        def turned(square: str) -> str:
            return self.apply("Transpose", square, perm=[0, 2, 1])

        query, key = of_tokens("query_proj", scale), of_tokens("key_proj")
        onward = self.apply("GatherElements", self.apply("MatMul", query, of_distances("key_proj")), "apart", axis=2)
        back = self.apply("MatMul", key, of_distances("query_proj", scale))
        back = turned(self.apply("GatherElements", back, turned("apart"), axis=2))
        shares = self.apply("Softmax", self.apply("Sum", self.apply("MatMul", query, turned(key)), onward, back))
        mixed = self.apply("Transpose", self.apply("MatMul", shares, of_tokens("value_proj")), perm=[1, 0, 2])
        return self.apply("Reshape", mixed, integers(0, -1))

    @cached_property
    def _distances(self) -> NDArray[np.float32]:
        rows = self.weight("deberta.encoder.rel_embeddings.weight")
        spread = np.sqrt(rows.var(axis=1, keepdims=True) + self.shape["layer_norm_eps"])
        gain, bias = (self.weight(f"deberta.encoder.LayerNorm.{part}") for part in ("weight", "bias"))
        return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / spread * gain + bias, np.float32)
