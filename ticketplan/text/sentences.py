"""Cuts a text into sentences, and a long one into passages of a few."""

import re

from ticketplan.domain.knowledge import UNSPACED
from ticketplan.text.choice_words import fold
from ticketplan.text.times import months

# Where there are no spaces, each character stands for a word.
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# Not after "e.g." or "Dr.", and not inside "3.5" or a link.
_END = re.compile(r"(?<=[.!?…؟।])(?<!\b[^\W\d]\.)(?<!\b[DM]r\.)\s+|(?<=[。！？])|\n")
_SMALL_NUMBER = re.compile(r"(?P<before>[^\W\d]*)(?P<gap>\W*)\b\d\d?\.\Z")
_NEXT_WORD = re.compile(r"[¿¡]?([^\W\d]*)")
_BEFORE_AN_ORDINAL = re.compile(r"d(?:e[mnrs]|ie|as)|im|zu[mr]|beim|[mds]?ein(?:e[mnrs]?)?")

LONG_TEXT_WORDS = 60
_PASSAGE_WORDS = 6
_MOST_PASSAGES = 400


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    edges = [0, *(edge for gap in _END.finditer(text) if _ends(text, gap) for edge in gap.span()), len(text)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if text[start:end].strip()]


def _ends(text: str, gap: re.Match[str]) -> bool:
    """A small number ends a sentence in "with $20. Please", and not in "24. März" or "im 2. Stock"."""
    if not text[max(0, gap.start() - 2) : gap.start()][:1].isdigit() or "\n" in gap[0]:
        return True
    number = _SMALL_NUMBER.search(text[max(0, gap.start() - 20) : gap.start()])
    if number is None:
        return True
    following = _NEXT_WORD.match(text, gap.end())
    word, before = following[1] if following else "", number["before"].lower()
    is_ordinal = number["gap"] == " " and _BEFORE_AN_ORDINAL.fullmatch(before)
    return word[:1].isupper() and fold(word) not in months() and not is_ordinal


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
