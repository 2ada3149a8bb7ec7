"""Cuts a text into sentences, and a long one into passages of a few."""

import re

from ticketplan.domain.knowledge import UNSPACED

# Where there are no spaces, each character stands for a word.
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# Not after "e.g.", "Dr." or the "24." of a German date, and not inside "3.5" or a link.
_END = re.compile(r"(?<=[.!?…؟।])(?<!\b\w\.)(?<!\b\d\d\.)(?<!\b[DM]r\.)\s+|(?<=[。！？])|\n")

LONG_TEXT_WORDS = 60
_PASSAGE_WORDS = 6
_MOST_PASSAGES = 400


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for gap in _END.finditer(text) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip()]


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def passages(text: str) -> list[str]:
    """A short text is its own only passage."""
    if (length := count_words(text)) <= LONG_TEXT_WORDS:
        return [text]
    least = max(_PASSAGE_WORDS, length // _MOST_PASSAGES)
    found: list[list[str]] = []
    words = least
    for sentence in sentences(text):
        if words >= least:
            found.append([])
            words = 0
        found[-1].append(sentence)
        words += count_words(sentence)
    return [" ".join(passage) for passage in found]
