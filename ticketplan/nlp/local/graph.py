"""Builds the ONNX graph of a transformer encoder from its safetensors, without torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Operand = str | NDArray[Any]

RUNTIME_OPERATORS = "com.microsoft"


class Graph(ABC):
    """Tokens are the rows of one matrix. The architectures differ in how they attend."""

    prefix = ""
    """Of every tensor's name."""

    def __init__(self, tensors: Any, shape: dict[str, Any]) -> None:
        self._tensors = tensors
        self.shape = shape
        self.heads: int = shape["num_attention_heads"]
        self.head_width: int = shape["hidden_size"] // self.heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    @abstractmethod
    def model(self) -> onnx.ModelProto: ...

    @abstractmethod
    def attend(self, hidden: str, name: str) -> str: ...

    def layers(self, embedded: str) -> list[str]:
        """The tokens' vectors before the first layer, and after each."""
        found = [self._normalise(embedded, f"{self.prefix}embeddings")]
        for number in range(self.shape["num_hidden_layers"]):
            hidden, name = found[-1], f"{self.prefix}encoder.layer.{number}"
            attended = self.dense(self.attend(hidden, f"{name}.attention.self"), f"{name}.attention.output.dense")
            hidden = self._normalise(self.apply("Add", attended, hidden), f"{name}.attention.output")
            widened = self.apply("Gelu", self.dense(hidden, f"{name}.intermediate.dense"))
            narrowed = self.dense(widened, f"{name}.output.dense")
            found.append(self._normalise(self.apply("Add", narrowed, hidden), f"{name}.output"))
        return found

    def dense(self, hidden: str, name: str, factor: float = 1) -> str:
        product = self.multiply(hidden, self.weight(f"{name}.weight").T * factor)
        return self.apply("Add", product, self.weight(f"{name}.bias") * factor)

    def multiply(self, hidden: str, weights: NDArray[np.float32]) -> str:
        return self.apply("MatMul", hidden, weights)

    def _normalise(self, hidden: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.apply("LayerNormalization", hidden, gain, bias, epsilon=self.shape["layer_norm_eps"])

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def apply(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def finish(self, inputs: Mapping[str, tuple[int, Sequence[str | int]]], outputs: Sequence[str]) -> onnx.ModelProto:
        given = [helper.make_tensor_value_info(name, kind, shape) for name, (kind, shape) in inputs.items()]
        made = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "encoder", given, made, self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_OPERATORS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)


def integers(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
