"""TF-IDF over words and pieces of words.

Not scikit-learn's, for two reasons: importing that takes seconds of every warm start, and it scales a vector
after dropping unknown terms, so that the few chance matches of a foreign text would count as much as a
whole familiar one.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ticketplan.domain.knowledge import UNSPACED

MAX_TERMS = 100_000

_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[!?{_EMOJI}]")
_DIGIT = re.compile(r"\d")

Terms = NDArray[np.uint32]
Wording = tuple[NDArray[np.intp], NDArray[np.float32]]


def plain(text: str) -> str:
    """The text without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def terms_of(text: str) -> Terms:
    """Hashes of the words, the pairs of words, and each word's pieces of 3 to 5 characters."""
    words = _WORD.findall(_DIGIT.sub("0", plain(text)))
    terms = [f"={word}" for word in words] + [f"{first} {second}" for first, second in pairwise(words)]
    for word in words:
        if not word.isdigit():
            marked = f"<{word}>"
            terms += [marked[at : at + size] for size in (3, 4, 5) for at in range(len(marked) - size + 1)]
    return np.fromiter((crc32(term.encode()) for term in terms), np.uint32, len(terms))


@dataclass(frozen=True)
class Vocabulary:
    terms: Terms
    """Sorted."""
    rarity: NDArray[np.float32]
    """One for each term, then one for every unknown term."""

    @classmethod
    def of(cls, texts: Sequence[Terms]) -> "Vocabulary":
        terms, counts = np.unique(np.concatenate([np.unique(text) for text in texts]), return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_TERMS])
        rarity = 1 + np.log((1 + len(texts)) / (1 + np.append(counts[kept], 1)))
        return cls(terms[kept], rarity.astype(np.float32))

    def weigh(self, text: Terms) -> Wording:
        """The columns and weights of the known terms. The more is unknown, the shorter the vector."""
        terms, counts = np.unique(text, return_counts=True)
        columns = np.searchsorted(self.terms, terms)
        known = np.searchsorted(self.terms, terms, side="right") > columns
        columns[~known] = len(self.terms)
        weights = (1 + np.log(counts)) * self.rarity[columns]
        return columns[known], (weights[known] / (np.linalg.norm(weights) or 1)).astype(np.float32)
