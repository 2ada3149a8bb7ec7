"""The graph of a BERT sentence encoder."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto

from ticketplan.nlp.local.graph import RUNTIME_OPERATORS, Graph, integers


class Bert(Graph):
    """From the tokens of several texts, end to end, to each token's vector in the last and in an inner layer.

    Only attention sees the texts side by side and padded. The rest is nine tenths of the work, and skips the padding.
    """

    def __init__(self, tensors: Any, shape: dict[str, Any]) -> None:
        super().__init__(tensors, shape)
        self._rounded: dict[str, tuple[str, str]] = {}

    def model(self) -> onnx.ModelProto:
        places = self.weight("embeddings.position_embeddings.weight")
        places = places + self.weight("embeddings.token_type_embeddings.weight")[0]
        layers = self.layers(self.apply("Add", "words", self.apply("Gather", places, "places")))
        inputs: dict[str, tuple[int, list[str | int]]] = {
            "words": (TensorProto.FLOAT, ["tokens", self.shape["hidden_size"]]),
            "places": (TensorProto.INT64, ["tokens"]),
            # For each text and place, its token; and for each token, its text and place as one number.
            "token_at": (TensorProto.INT64, ["texts", "longest"]),
            "cell_of": (TensorProto.INT64, ["tokens"]),
            "penalty": (TensorProto.FLOAT, ["texts", 1, 1, "longest"]),
        }
        return self.finish(inputs, [layers[-1], layers[(len(layers) - 1) * 3 // 4]])

    def attend(self, hidden: str, name: str) -> str:
        def by_head(part: str, order: list[int], factor: float = 1) -> str:
            padded = self.apply("Gather", self.dense(hidden, f"{name}.{part}", factor), "token_at")
            return self.apply("Transpose", self.apply("Reshape", padded, integers(0, 0, self.heads, -1)), perm=order)

        query, key = by_head("query", [0, 2, 1, 3], self.head_width**-0.5), by_head("key", [0, 2, 3, 1])
        shares = self.apply("Softmax", self.apply("Add", self.apply("MatMul", query, key), "penalty"))
        mixed = self.apply("Transpose", self.apply("MatMul", shares, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        return self.apply("Gather", self.apply("Reshape", mixed, integers(-1, self.shape["hidden_size"])), "cell_of")

    def multiply(self, hidden: str, weights: NDArray[np.float32]) -> str:
        """In whole bytes, for speed. Each token has its own scale, so no text's vector depends on its neighbours."""
        one, zero = np.array(1, np.float32), np.array(128, np.uint8)
        if hidden not in self._rounded:
            largest = self.apply("ReduceMax", self.apply("Abs", hidden), integers(1))
            scale = self.apply("Mul", largest, np.array(1 / 127, np.float32))
            self._rounded[hidden] = self.apply("QuantizeLinear", self.apply("Div", hidden, scale), one, zero), scale
        rounded, scale = self._rounded[hidden]
        # Seven bits, since with eight the sums overflow on processors without VNNI.
        steps = (np.maximum(np.abs(weights).max(axis=0), 1e-12) / 63).astype(np.float32)
        whole = np.rint(weights / steps).astype(np.int8)
        product = self.apply("MatMulIntegerToFloat", rounded, whole, one, steps, zero, domain=RUNTIME_OPERATORS)
        return self.apply("Mul", product, scale)
