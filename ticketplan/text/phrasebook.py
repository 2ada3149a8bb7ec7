"""The phrases of `phrases/*.toml`, and where they stand in a text. `phrases/en.toml` explains the notation."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from ticketplan.domain.knowledge import UNSPACED

LANGUAGES = ("en", "de", "es", "fr", "zh")
PAUSES = frozenset({",", ".", "?", "…"})

_UNSPOKEN = re.compile("[\u0300-\u036f\ufe0f\u200d\U0001f3fb-\U0001f3ff]|(?<=[a-z])['’`](?=[a-z])")
_WORD = rf"[{UNSPACED}]|[^\W_{UNSPACED}]+"
_TOKEN = re.compile(rf"{_WORD}(?:[.,]\d+)*|\.{{2,}}|[:;]-?[()](?!\w)|(?<=\s)-|\n|[^\s*_-]")
_NOTATION = re.compile(rf"{_WORD}|[:;]-?[()]|\S")
_MARKS = dict.fromkeys("!\n。~¡", ".") | dict.fromkeys(";:、-\u2013—()", ",") | {"¿": "?", ":-)": ":)", ";)": ":)"}
_DRAWN_OUT = re.compile(r"([a-z])\1+")
_SHORTEST_MISTYPED = 6


class Match(NamedTuple):
    start: int
    end: int
    kind: str
    language: str


def folded(text: str) -> str:
    """Without case, accents or apostrophes."""
    return _UNSPOKEN.sub("", unicodedata.normalize("NFKD", text.replace("\u00b4", "'")).casefold())


def tokens_of(text: str) -> list[str]:
    """Words, symbols and `PAUSES`, with a full stop at either end. A slip in a word of the phrases is mended."""
    known, tokens = phrasebook().spellings, ["."]
    for token in _TOKEN.findall(folded(text)):
        tokens.append(known.get(token) or _MARKS.get(token) or _unknown(token, known))
    return [*tokens, "."]


def _unknown(token: str, known: dict[str, str]) -> str:
    if token.startswith(".."):
        return "…"
    # "yesss" and "okk", but not "noon".
    if len(token) > 2 and (token[-1] == token[-2] or _DRAWN_OUT.sub(r"\1\1", token) != token):
        return known.get(_DRAWN_OUT.sub(r"\1\1", token)) or known.get(_DRAWN_OUT.sub(r"\1", token), token)
    return token


class _Node:
    __slots__ = ("ends", "next", "skips")

    def __init__(self) -> None:
        self.next: list[tuple[str, _Node]] = []
        self.skips: list[_Node] = []
        self.ends: tuple[str, str] | None = None


class _State:
    """All the places in the phrases that some tokens can have led to."""

    def __init__(self, nodes: Iterable[_Node]) -> None:
        self.ends: set[tuple[str, str]] = set()
        self.ways: dict[str, list[_Node]] = {}
        self.known: dict[str, _State | None] = {}
        waiting, seen = list(nodes), set()
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                waiting += node.skips
                self.ends.update([node.ends] if node.ends else [])
                for token, after in node.next:
                    self.ways.setdefault(token, []).append(after)

    def after(self, token: str) -> "_State | None":
        if token not in self.ways and token not in PAUSES:
            token = ""
        if token not in self.known:
            nodes = self.ways.get(token, []) + self.ways.get("^" if token in PAUSES else "_", [])
            self.known[token] = _State(nodes) if nodes else None
        return self.known[token]


class Phrases:
    """An automaton over words, since a regular expression finds only one of the phrases that begin at a place."""

    def __init__(self, phrases: Iterable[tuple[str, str, str]]) -> None:
        """Each is a kind, a language and alternatives in the files' notation."""
        root = _Node()
        self.words: set[str] = set()
        for kind, language, notation in phrases:
            self._add(iter(_NOTATION.findall(folded(notation))), root).ends = kind, language
        self._start = _State([root])

    def _add(self, notation: Iterator[str], start: _Node) -> _Node:
        at, end = start, _Node()
        for sign in notation:
            if sign in ")]":
                break
            if sign == "|":
                at.skips.append(end)
                at = start
            elif sign in "([":
                before, at = at, self._add(notation, at)
                before.skips += [at] if sign == "[" else []
            else:
                at.next.append((sign, at := _Node()))
                self.words.add(sign)
        at.skips.append(end)
        return end

    def find(self, tokens: Sequence[str], before: int | None = None) -> list[Match]:
        """Every phrase at every place, or those that start before a place, in the order of their starts."""
        found, ways = [], self._start.ways
        for start, first in enumerate(tokens[:before]):
            if not (first in ways or first in PAUSES or "_" in ways):
                continue
            state, end = self._start.known.get(first) or self._start.after(first), start + 1
            while state:
                if state.ends:
                    found += [Match(start, end, kind, language) for kind, language in state.ends]
                state = state.after(tokens[end]) if end < len(tokens) else None
                end += 1
        return found


class Phrasebook:
    def __init__(self) -> None:
        folder = files("ticketplan.text") / "phrases"
        self._files = {code: tomllib.loads((folder / f"{code}.toml").read_text("utf-8")) for code in LANGUAGES}

    @cached_property
    def whole(self) -> Phrases:
        """Those that count only if the text consists of them."""
        return Phrases(self._section("whole"))

    @cached_property
    def anywhere(self) -> Phrases:
        return Phrases(self._section("anywhere"))

    @cached_property
    def verbs(self) -> Phrases:
        return Phrases(self._section("verbs"))

    @cached_property
    def things(self) -> Phrases:
        return Phrases(self._section("things"))

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each word of the phrases by itself, and by the ways to drop or swap one of its inner letters."""
        words = {word for word in self.whole.words | self.anywhere.words if word.isalpha()}
        words |= {word for code in LANGUAGES for word in self.words(code, "common")}
        slips = {
            slip: word
            for word in sorted(words)
            if len(word) >= _SHORTEST_MISTYPED
            for at in range(1, len(word) - 1)
            for slip in (word[:at] + word[at + 1] + word[at] + word[at + 2 :], word[:at] + word[at + 1 :])
            if len(slip) >= _SHORTEST_MISTYPED
        }
        return slips | {word: word for word in words}

    def words(self, language: str, name: str) -> list[str]:
        return folded(self._files[language]["words"][name]).split()

    def pattern(self, name: str) -> str:
        """One regular expression of all the languages' own."""
        return f"(?:{'|'.join(_either(file['patterns'][name]) for file in self._files.values())})"

    def _section(self, section: str) -> Iterator[tuple[str, str, str]]:
        for language, file in self._files.items():
            parts = file["parts"] | {"verb": "|".join(file["verbs"].values())}
            for kind, lines in file[section].items():
                notation = _either(lines)
                for name, part in reversed(parts.items()):
                    notation = notation.replace(f"<{name}>", f"({_either(part)})")
                yield kind, language, notation


def _either(lines: str) -> str:
    return "|".join(filter(None, lines.splitlines()))


@cache
def phrasebook() -> Phrasebook:
    return Phrasebook()
