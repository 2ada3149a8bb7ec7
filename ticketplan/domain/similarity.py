"""How alike two tickets' texts are, by their embeddings."""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

from ticketplan.domain.stored import Stored


class Embedding(Stored):
    model: str
    """Vectors of different models cannot be compared."""
    vector: list[int]
    """A unit vector in thousandths, or the sum of several."""

    def plus(self, other: "Embedding") -> "Embedding":
        """A ticket stands for all that its customer has written, so that "hello?" alone decides nothing."""
        if (self.model, len(self.vector)) != (other.model, len(other.vector)):
            return other
        return Embedding(model=self.model, vector=[a + b for a, b in zip(self.vector, other.vector, strict=True)])


class Neighbour(NamedTuple):
    """A linked ticket's vector, with its original."""

    original_key: str
    original: str
    vector: Sequence[int]


def cosine(one: Sequence[int], other: Sequence[int]) -> float:
    product: int = sum(map(mul, one, other))
    return product / (math.hypot(*one) * math.hypot(*other) or 1)


def signs(vector: Sequence[int]) -> str:
    """Vectors that point the same way share most of these bits."""
    return "".join("1" if number > 0 else "0" for number in vector)
