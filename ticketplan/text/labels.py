"""Finds the words of a text in the labels of a list of options."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ticketplan.text import choice_words as words
from ticketplan.text.choice_words import fold
from ticketplan.text.times import Time, months, times_in

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(
    rf"(?P<ordinal>第\s?(?:\d{{1,3}}|[一二三四五六七八九十])[个件项款条]?|\d{{1,3}}(?:st|nd|rd|th|er|ère|ème|eme|º|ª)\b)"
    rf"|(?P<number>\d+(?:\.\d+|,\d{{3}}(?!\d))?)|(?P<han>(?:(?!第[\d一二三四五六七八九十])[{_HAN}])+)"
    rf"|(?P<word>(?:[^\W\d_{_HAN}][\u0300-\u036f]*)+(?:['’][^\W\d_]+|\d+)?|[#%&])"
    r"|(?P<mark>[.!?;\n。！？；,，、:：()（）\[\]|]|(?<=\s)[-–—/](?=\s))",
    re.IGNORECASE,
)
_PHRASE_STARTS = {phrase.split("_")[0] for phrase in words.VOCABULARY if "_" in phrase}
_ELIDED = {"l": "le", "d": "de", "j": "je", "n": "ne", "c": "ce", "qu": "que", "s": "si"}
_OTHER_NAME = words.SIZES | {name: letter for letter, name in words.SIZES.items()}
SENTENCE_ENDS = frozenset(".!?;\n。")


class Option(NamedTuple):
    id: str  # "" if the option has none
    label: str


class Hit(NamedTuple):
    """Where a word stands in a label."""

    field: int
    place: int
    weight: float = 1.0
    span: int = 1


@dataclass(slots=True)
class Token:
    word: str
    kind: str  # word, number, ordinal, time, mark or id
    start: int
    end: int
    hits: dict[int, list[Hit]] = field(default_factory=dict)  # by option
    owners: tuple[int, ...] = ()  # the options that have this id
    absent: bool = False  # said of what a thing lacks: "no backlight"
    dashed: bool = False  # a hyphen stands before it
    clause: int = 0  # tokens with no comma or full stop between them have the same

    @property
    def is_content(self) -> bool:
        return self.kind == "word" and self.word not in words.COMMON


class Field(NamedTuple):
    """A run of a label's words between two marks. A key and its value are two fields of one group."""

    stems: tuple[str, ...]
    group: int
    names: bool  # it may name the thing, since it stands outside brackets
    head: int
    is_key: bool


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    if known := words.QUALITIES.get(word) or words.UNITS.get(word):
        return known
    if len(word) < 4 or not word.isalpha():
        return word
    word = re.sub(r"ies$", "y", word)
    word = re.sub(r"(?<!s)s$|(?<=u)x$", "", word)
    return re.sub(r"(?<=...)e$|(?<=....)(?:en|a|o)$", "", word)


def _han_words(run: str, known: Container[str] | None) -> Iterator[tuple[str, int]]:
    """Chinese has no spaces, so a label is indexed by its overlapping pairs of characters."""
    at = covered = 0
    while at < len(run):
        listed = words.QUALITIES if known is None else words.VOCABULARY
        word = next((run[at : at + n] for n in (5, 4, 3, 2, 1) if run[at : at + n] in listed), "")
        pair = run[at : at + 2]
        in_label = run[at + 1 : at + 3] not in words.QUALITIES if known is None else pair in known
        if len(pair) == 2 and in_label and len(word) < 2:
            yield pair, at
            covered = at + 2
        elif at >= covered or len(word) > 1:
            yield word or run[at], at
            covered = at + len(word or run[at])
            at = covered - 1
        at += 1


def tokens_of(text: str, known: Container[str] | None = None, start: int = 0, end: int | None = None) -> list[Token]:
    found: list[Token] = []
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        kind, word, (left, right) = match.lastgroup or "", fold(match[0]), match.span()
        if kind == "han":
            found += [Token(w, "word", left + at, left + at + len(w)) for w, at in _han_words(match[0], known)]
            continue
        if kind == "ordinal":
            word = "".join(filter(str.isdigit, word)) or str(words.CARDINALS[word.lstrip("第 ")[0]])
        elif kind == "number":
            word = word.replace(",", "")
            word = word.rstrip("0").rstrip(".") if "." in word else word
        elif kind == "word" and len(halves := re.split("['’]", word)) == 2:
            if halves[1] == "t":
                found.append(Token(halves[0][:-1], kind, left, left))
                word = "not"
            elif halves[0] in _ELIDED:
                found.append(Token(_ELIDED[halves[0]], kind, left, left))
                word = halves[1]
            else:
                word = halves[0]
        elif word == "." and found and found[-1].word in ("no", "nr") and text[right : right + 2].strip()[:1].isdigit():
            continue
        found.append(Token(word, kind, left, right, dashed=text[left - 1 : left] in ("-", "–")))
        for n in (3, 2):
            if len(found) >= n and found[-n].word in _PHRASE_STARTS:
                phrase = "_".join(token.word for token in found[-n:])
                if phrase in words.VOCABULARY:
                    found[-n:] = [Token(phrase, "word", found[-n].start, right)]
    return found


def _with_times(tokens: list[Token], times: Iterable[tuple[Time, str]]) -> list[Token]:
    """Makes one token of each time, with the reading given. No digit begins it, since it has no unit to follow."""
    spans = {at: Token(f"@{reading}", "time", t.start, t.end) for t, reading in times for at in range(t.start, t.end)}
    merged = [token if token.kind == "id" else spans.get(token.start, token) for token in tokens]
    return [token for at, token in enumerate(merged) if not at or token is not merged[at - 1]]


def _shortened(word: str) -> set[str]:
    """Two words are one slip apart if these sets of theirs meet. The first letter is trusted."""
    return {word, *(word[:n] + word[n + 1 :] for n in range(1, len(word)))}


_CODE = re.compile(r"#?\b[A-Za-z]{1,4}-\d[\w-]*|#\w*\d\w*|\b[A-Z]{1,4}\d{4,}\b")
_OPAQUE = re.compile(r"([A-Za-z]+_)((?=.*\d)[A-Za-z\d]{5,})")  # ord_8f3a2b
_RUN = re.compile(r"\d+|[^\W\d_]+")


class Labels:
    """The options of one list, indexed by their ids and words."""

    def __init__(self, options: tuple[Option, ...]) -> None:
        self.options = options
        self.fields: list[list[Field]] = []
        self.lacks: list[set[int]] = []  # for each option, the groups that say what it lacks
        self._index: dict[str, dict[int, list[Hit]]] = defaultdict(lambda: defaultdict(list))
        self._near: dict[str, set[str]] = defaultdict(set)
        self._ids: dict[str, list[int]] = defaultdict(list)
        shapes: set[str] = set()
        for number, option in enumerate(options):
            label = option.label
            # An order's number may stand in its label alone.
            for code in {option.id, *_CODE.findall(label)[:1]}:
                if runs := _RUN.findall(fold(code)):
                    self._add_id(number, runs, shapes)
                    if opaque := _OPAQUE.fullmatch(code):
                        shapes.add(rf"{opaque[1]}[a-z\d]{{{len(opaque[2])}}}")
                    if not code.isalpha() and len(code) > 2:
                        label = re.sub(rf"(?<!\w){re.escape(code)}(?!\w)", ",", label)
            self._add_label(number, label)
        self._times = sorted(key for key in self._index if key[0] == "@")
        either = "|".join(sorted(shapes, key=len, reverse=True)) or "(?!)"
        self._id_pattern = re.compile(rf"#?(?<![a-z\d])(?<!\d[.,-])(?:{either})(?![a-z\d]|[.-]\d)", re.IGNORECASE)

    def _add_id(self, number: int, runs: list[str], shapes: set[str]) -> None:
        whole, digits = "".join(runs), [run for run in runs if run.isdigit()]
        if not digits and len(runs) == 1 and (len(whole) < 3 or whole in words.COMMON):
            return
        if number not in self._ids[whole]:
            self._ids[whole].append(number)
        shapes.add(r"[-_ #]{0,2}".join(r"\d+" if run.isdigit() else re.escape(run) for run in runs))
        if digits and len(runs) > 1:
            if len(runs) == 2 and runs[1].isdigit() and 1 < len(runs[0]) < 5:
                shapes.add(rf"[a-z]{{{len(runs[0])}}}-\d+")
            if len(digits[-1]) >= 3 and len(digits) == 1:
                self._ids[digits[-1]].append(number)
                shapes.add(rf"\d{{{len(digits[-1])}}}")

    def _add_label(self, number: int, label: str) -> None:
        fields: list[Field] = []
        lacks: set[int] = set()
        run: list[str] = []
        group = depth = begin = 0
        describes = False  # "color: red" names nothing, and "Kettle: red" does
        times = [(time, time.readings[0]) for time in times_in(label) if time.is_plain]
        for token in [*_with_times(tokens_of(label), times), Token(",", "mark", 0, 0)]:
            if token.kind != "mark":
                begin = begin if run else token.start
                run.append(token.word)
                continue
            if run:
                if not words.NOT.isdisjoint(run) and not any(a == "no" and b.isdigit() for a, b in pairwise(run)):
                    lacks.add(group)
                nouns = next(
                    (n for n, w in enumerate(run) if n and (w in words.PREPOSITIONS or w[0].isdigit())), len(run)
                )
                stems = tuple(map(stem, run))
                self._add_field(number, len(fields), run, stems)
                describes = describes or (token.word == ":" and label[begin].islower())
                fields.append(Field(stems, group, depth == 0 and not describes, nouns - 1, token.word == ":"))
            run = []
            group += token.word != ":"
            describes = describes and token.word == ":"
            depth = max(0, depth + (token.word in "([") - (token.word in ")]"))
        self.fields.append(fields)
        self.lacks.append(lacks)

    def _add_field(self, number: int, at: int, run: list[str], stems: tuple[str, ...]) -> None:
        for place, (word, key) in enumerate(zip(run, stems, strict=True)):
            self._index[key][number].append(Hit(at, place))
            if (size := _OTHER_NAME.get(key)) and not run[0][0].isdigit():
                self._index[size][number].append(Hit(at, place, 0.6))
            if place and word.isdigit() and run[place - 1].isalpha():  # "LH400"
                self._index[run[place - 1] + word][number].append(Hit(at, place - 1, span=2))
            if not word.isalpha():
                continue
            if place and run[place - 1].isalpha() and word.isascii() and len(word) > 1:
                self._index[stem(run[place - 1] + word)][number].append(Hit(at, place - 1, span=2))
            if not word.isascii() and place == len(run) - 1 and len(word) == 2 and word not in words.QUALITIES:
                self._index[word[1]][number].append(Hit(at, place, 0.6))
            for cut in range(3, len(word) - 4):  # "Lampe" in "Tischlampe"
                self._index[stem(word[cut:])][number].append(Hit(at, place, 0.6))
            if len(word) >= 5:
                for short in _shortened(word):
                    self._near[short].add(word)

    def read(self, text: str, *, asked: bool) -> list[Token]:
        """The text's tokens, each with the places in the labels that it fits."""
        tokens: list[Token] = []
        at = 0
        for match in self._id_pattern.finditer(text):
            tokens += tokens_of(text, self._index, at, match.start())
            code = "".join(_RUN.findall(fold(match[0])))
            owners = tuple(self._ids.get(code, ()))
            if code.isdigit():
                announced = match[0][0] == "#" or (bool(tokens) and tokens[-1].word in words.WHOLES)
                is_place = asked and len(code) < 3 and 0 < int(code) <= len(self.options)
                alike = any(len(known) == len(code) for known in self._ids)
                is_id = (
                    not is_place
                    and alike
                    and (
                        announced
                        or (len(code) > 3 and (asked or bool(owners)))
                        or (len(code) == 3 and asked and bool(owners))
                    )
                )
                is_id = is_id or (bool(owners) and not is_place and text.strip(" .!") == code)
                is_id = is_id and (bool(owners) or code not in self._index)
            else:
                is_id = bool(owners) or " " not in match[0]
            at = match.end() if is_id else match.start()
            if is_id:
                tokens.append(Token(code, "id", match.start(), at, owners=owners))
        tokens += tokens_of(text, self._index, at)
        if self._times:
            times = [t for t in times_in(text) if t.is_plain or t.follows_at or self._listed(t.readings)]
            tokens = _with_times(tokens, ((t, self._listed(t.readings) or t.readings[0]) for t in times))
        edge = Token("", "mark", 0, 0)
        for at, (before, token, after) in enumerate(zip([edge, *tokens], tokens, [*tokens[1:], edge], strict=False)):
            token.clause = before.clause + (token.kind == "mark" and token.word != ":") + (token.word in words.AND)
            if token.kind == "number":
                token.hits = self._number_hits(before, token, after, asked)
            elif token.kind == "word" and not token.hits:
                token.hits = self._word_hits(before, token, after, asked)
            if token.kind in ("number", "ordinal") and not token.hits:
                token.hits = self._day_hits(tokens, at, asked)
            if self._times and not token.hits:
                token.hits = self._time_hits(token, after, asked)
        self._mark_absent(tokens)
        return tokens

    def _listed(self, readings: Iterable[str]) -> str | None:
        return next((reading for reading in readings if f"@{reading}" in self._index), None)

    def _time_hits(self, token: Token, after: Token, asked: bool) -> dict[int, list[Hit]]:
        key = token.word if token.kind == "time" else ""
        if token.kind == "number" and token.word.isdecimal() and len(token.word) < 3:
            hour = int(token.word)
            if asked and hour > len(self.options) and not after.is_content:
                key = f"@{self._listed(f'{one:02}:00' for one in (hour, hour + 12))}"
        elif token.word in words.EARLIEST or token.word in words.LATEST:
            rests = {tuple(s for one in fields for s in one.stems if s[0] != "@") for fields in self.fields}
            if len(rests) == 1:  # with different days, the clock does not say which comes first
                key = self._times[0 if token.word in words.EARLIEST else -1]
        return self._where(key, lambda *_: True)

    def _day_hits(self, tokens: list[Token], at: int, asked: bool) -> dict[int, list[Hit]]:
        """Finds "the 14th" in "January 14". In an answer, a bare "the 2nd" is a place in the list."""
        token = tokens[at]
        before = ["", "", *(one.word for one in tokens[max(0, at - 2) : at])][-2:]
        after = [*(one.word for one in tokens[at + 1 : at + 3]), "", ""]
        if token.word not in self._index or not token.word.isdecimal() or len(token.word) > 2:
            return {}
        named = {stem(word) for word in (before[1], *after[:2]) if word in months()}
        is_dated = bool(named) or before == ["on", "the"] or before[1] in ("am", "vom") or after[0] in ("号", "日")
        is_a_place = asked and int(token.word) <= len(self.options)
        counts = at + 1 < len(tokens) and tokens[at + 1].is_content
        if not is_dated and (is_a_place or counts or not (token.kind == "ordinal" or before[1] in words.BEFORE_A_DAY)):
            return {}
        every_month = set(map(stem, months())) | {"月"}

        def fits(field: Field, hit: Hit) -> bool:
            return not (named or every_month).isdisjoint(field.stems[max(0, hit.place - 1) : hit.place + 3])

        return self._where(token.word, fits)

    def _word_hits(self, before: Token, token: Token, after: Token, asked: bool) -> dict[int, list[Hit]]:
        word, key = token.word, stem(token.word)
        if word in words.TITLES and after.is_content and stem(after.word) not in self._index:
            return {}  # Dr Smith is not Dr Patel
        if after.kind == "word" and len(after.word) > 1 and word.isascii() and not {word, after.word} & words.STRUCTURE:
            joined = self._where(stem(word + after.word), lambda f, hit: hit.span == 1 and hit.weight == 1)
            if joined:
                after.hits = joined
                return joined
        if key not in self._index and len(word) >= 4 and word not in words.VOCABULARY:
            near = {w for short in _shortened(word[:40]) for w in self._near.get(short, ()) if asked or len(w) > 5}
            key = stem(min(near)) if near else key
        left, right = stem(before.word), stem(after.word)

        def fits(field: Field, hit: Hit) -> bool:
            previous = field.stems[hit.place - 1] if hit.place else None
            following = field.stems[hit.place + hit.span] if hit.place + hit.span < len(field.stems) else None
            if word == "l" and before.kind == "number" and not previous:
                return False  # litres
            if word in words.STRUCTURE:  # "in-ear", "Brand A"
                return previous == left or following == right or (word == "none" and len(field.stems) == 1)
            if previous and previous[0].isdigit() and (len(field.stems) == 2 or key in words.UNITS):
                return bool(before.hits)  # a unit says nothing without its number
            # "Coffee maker" is no "Coffee Table".
            other = after.is_content and after.word.isascii() and right not in self._index and hit.place < field.head
            return asked or not other or key in words.QUALITIES or not field.names or bool(before.hits)

        return self._where(key, fits)

    def _number_hits(self, before: Token, token: Token, after: Token, asked: bool) -> dict[int, list[Hit]]:
        left, right = stem(before.word), stem(after.word)
        foreign = after.is_content and right not in self._index

        def fits(field: Field, hit: Hit) -> bool:
            unit = field.stems[hit.place + 1 : hit.place + 2]
            if unit == (right,) or (hit.place and field.stems[hit.place - 1] == left):
                return True
            if unit and (after.is_content or after.kind == "number"):
                return False
            if len(token.word) > 2:
                return asked or not foreign or right in ("piec", "teil")
            return not foreign and (asked or left in self._index or left in ("siz", "gross", "tall", "taill"))

        return self._where(token.word, fits)

    def _where(self, key: str, fits: Callable[[Field, Hit], bool]) -> dict[int, list[Hit]]:
        return {
            option: kept
            for option, hits in self._index.get(key, {}).items()
            if (kept := [hit for hit in hits if fits(self.fields[option][hit.field], hit)])
        }

    def _lacked(self, option: int, hit: Hit) -> bool:
        return self.fields[option][hit.field].group in self.lacks[option]

    def _mark_absent(self, tokens: list[Token]) -> None:
        """Makes "no backlight" and "backlight: none" fit the labels that say so, and "backlight" only the others."""
        if not any(self.lacks):
            return

        def lacked_run(start: int, step: int) -> list[Token]:
            run: list[Token] = []
            for at in range(start + step, start + 5 * step, step):
                if not 0 <= at < len(tokens):
                    break
                token = tokens[at]
                if any(self._lacked(option, hit) for option, hits in token.hits.items() for hit in hits):
                    run.append(token)
                elif run or not (token.word == ":" or token.word in words.INDEFINITE):
                    break
            return run

        for at, token in enumerate(tokens):
            if token.word in words.NOT and (run := lacked_run(at, 1) + lacked_run(at, -1)):
                for member in (token, *run):
                    member.absent = True
        for token in tokens:
            if token.word not in words.NOT:
                token.hits = {
                    option: kept
                    for option, hits in token.hits.items()
                    if (kept := [hit for hit in hits if self._lacked(option, hit) == token.absent])
                }


@lru_cache(maxsize=256)
def labels_of(options: tuple[Option, ...]) -> Labels:
    return Labels(options)
