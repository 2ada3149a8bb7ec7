"""The knowledge base: articles as they are imported, and as a search finds them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.stored import Stored

Method = Literal["fused", "vector", "text"]

MAX_QUERY_CHARACTERS = 10_000
MOST_HITS = 20
DEFAULT_MIN_SCORE = 0.5

# Chinese, Japanese and Thai put no spaces between words.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Korean has spaces, but joins its endings to the word.
_PAIRED = f"{UNSPACED}\uac00-\ud7af"
_RUN = re.compile(rf"([{_PAIRED}]+)|[^\W_{_PAIRED}]{{1,60}}")
_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Passage:
    heading: str
    text: str


@dataclass(frozen=True)
class Article:
    name: str
    """Within its source: a file's path, with a row's id or title after a #."""
    title: str
    url: str | None
    text: str
    passages: tuple[Passage, ...]

    @cached_property
    def version(self) -> str:
        return digest(canonical([self.title, self.url, self.text]))[:16]

    def to_index(self) -> list[str]:
        """A passage often names its subject only in the headings above it."""
        return [
            "\n".join(filter(None, (self.title, one.heading, one.text.removeprefix(one.heading).strip())))
            for one in self.passages
        ]


class Query(NamedTuple):
    text: str
    meaning: Embedding | None
    by: Method = "fused"
    top: int = 3
    sources: Sequence[str] = ()
    """None named means all."""
    for_staff: bool = False
    """Whether sources that are not public are searched too."""


class Hit(Stored):
    source: str
    article: str
    version: str
    title: str
    url: str | None = None
    passage: str
    """What matched best."""
    text: str
    """The article, or of a long one the part around the passage."""
    score: float


def search_words(text: str) -> list[str]:
    """Without case or accents. Scripts with no spaces give each pair of characters, so no dictionary is needed."""
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    words: list[str] = []
    for run in _RUN.finditer(bare):
        words += map("".join, pairwise(run[1])) if run[1] and len(run[1]) > 1 else [run[0]]
    return words
