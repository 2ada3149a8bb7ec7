"""A text in the one spelling that the patterns know: folded, singly spaced, and with its numerals in digits.

An ordinal ends in º, so "the Third", "3rd", "dritten" and "3ème" all hold "3º".
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from pydantic import JsonValue
from text_to_num import Token, find_numbers, text2num

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.words import END, START, any_of, fold, likely_languages, region_of

Edit = tuple[int, int, str]

SCALES = {
    **dict.fromkeys(("hundred", "hundert"), 100),
    **dict.fromkeys(("k", "thousand", "grand", "tausend", "tsd", "mil", "mille"), 1000),
    **dict.fromkeys(("million", "millions", "millionen", "mio", "millon", "millones"), 10**6),
}
# Alone, these are far more often articles and pronouns. The patterns that can take one name it.
ARTICLES = "a an one ein eine einen einem einer eines un una uno une"
# Each is a number in one of the languages and an everyday word in another, or in the same.
_FALSE_FRIENDS = frozenset({"once", "elf", "cent", "cents", "seize", "dos", "null", "ten", "mil", "sept", "six"})
_NEVER_ALONE = frozenset([*ARTICLES.split(), "o", "oh", "nought", "seconds", "seconde", "secondes", "segundos"])
# The library knows only the right spelling, which folding has taken away.
_ACCENTS = {
    "de": {"fu?e?nf": "fünf", "zwoe?lf": "zwölf"},
    "es": {"^veintiun$": "veintiún", "^veintidos": "veintidós", "^veintitres": "veintitrés", "iseis$": "iséis"},
    "fr": {"ieme": "ième", "^zero": "zéro"},
    "en": {},
}
_SPACES = re.compile(r"\s{2,}|[^\S \n]")
_SPACE_IN_A_DATE = re.compile("(?<=[0-9]) (?=[年月日号])|(?<=[年月]) (?=[0-9])")
_SUFFIX = re.compile(rf"(?<=[0-9])(?:(?<=1) er|{any_of('st nd rd th er ere eme ieme ten ter te ro ero')}|\.?[°º]){END}")
_OLD_SPANISH = re.compile(r"\b(diez|veinte) y (uno|dos|tres|cuatro|cinco|seis|siete|ocho|nueve)(?= de )")
_TOKEN = re.compile(rf"{START}[a-zß]+(?:-[a-zß]+)*{END}|\S")
# A weekday is no part of the number that follows it: 周三三点.
_CHINESE = re.compile(
    "(?:周|星期|礼拜)[一二三四五六]|千万(?=[不别要])|万一|(?P<numeral>(?:(?<![0-9.,])[0-9]{1,9}(?:\\.[0-9]{1,4})?[百千万亿]"
    "[0-9百千万]{0,8}|[零一二两三四五六七八九十廿][零一二两三四五六七八九十百千万亿]{0,20}"
    "(?:点[零一二三四五六七八九]{1,2}(?=[元块万美欧英]))?万?))"
)


@dataclass(frozen=True)
class PlainText:
    text: str
    original: str
    places: list[int]
    """Where each character, and the end, stands in the original."""
    languages: frozenset[str]
    region: str | None

    def words(self, start: int, end: int) -> str:
        return self.original[self.places[start] : self.places[end]]

    def is_spelled(self, start: int, end: int) -> bool:
        return not any(map(str.isdigit, self.words(start, end)))

    def before(self, at: int, reach: int = 40) -> str:
        return self.text[max(at - reach, 0) : at]

    def found(self, start: int, end: int, values: Iterable[JsonValue]) -> Found:
        return Found(start=self.places[start], end=self.places[end], values=tuple(values))


def plain_text(original: str, language: str | None) -> PlainText:
    folded = fold(original)
    languages = likely_languages(folded, language)
    edits = [(*space.span(), "\n" if "\n" in space[0] else " ") for space in _SPACES.finditer(folded)]
    edits += [(*suffix.span(), "º") for suffix in _SUFFIX.finditer(folded)]
    edits += [(*space.span(), "") for space in _SPACE_IN_A_DATE.finditer(folded)]
    edits += _chinese_numerals(folded) if "zh" in languages else _numerals(folded, languages)
    parts, places, done = [], list[int](), 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            parts += [folded[done:start], new]
            places += [*range(done, start), *[start] * len(new)]
            done = end
    places += range(done, len(folded) + 1)
    return PlainText("".join(parts) + folded[done:], original, places, languages, region_of(language))


class _Word(Token):  # type: ignore[misc]
    def __init__(self, word: str) -> None:
        self._word = word

    def text(self) -> str:
        return self._word


@lru_cache(maxsize=16384)
def _word(word: str, language: str) -> _Word:
    for bare, right in _ACCENTS[language].items():
        word = re.sub(bare, right, word)
    return _Word(word)


def _numerals(folded: str, likely: frozenset[str]) -> Iterator[Edit]:
    for old in _OLD_SPANISH.finditer(folded):
        yield *old.span(), str(text2num(old[1], "es") + text2num(old[2], "es"))
    tokens = list(_TOKEN.finditer(folded))
    for language in _ACCENTS:
        for number in find_numbers([_word(token[0], language) for token in tokens], language, 0):
            start, end = tokens[number.start].start(), tokens[number.end - 1].end()
            words, earlier = folded[start:end], tokens[number.start - 1][0] if number.start else ""
            is_doubtful = words in _FALSE_FRIENDS or number.is_ordinal
            if words in _NEVER_ALONE or (is_doubtful and language not in likely) or number.value >= 1e15:
                continue
            is_month = words == "sept" and (earlier[:1].isdigit() or re.match(r"\.? ?[0-9]", folded[end : end + 3]))
            if is_month:
                continue
            if earlier.isdigit() and (words in SCALES or words.startswith("cent")):
                continue
            yield start, end, _digits(number.value) + "º" * number.is_ordinal


def _chinese_numerals(folded: str) -> Iterator[Edit]:
    for match in _CHINESE.finditer(folded):
        if match["numeral"]:
            import cn2an

            try:
                number = cn2an.cn2an(match[0], "smart")
            except (ValueError, KeyError):
                continue
            # 两三天 is "two or three days", and not 23.
            is_range = (
                re.fullmatch("[一二两三四五六七八九]{2}", match[0]) and folded[match.end() : match.end() + 1] != "年"
            )
            if is_range:
                yield match.start(), match.start() + 1, str(int(number) // 10)
                yield match.start() + 1, match.end(), f"-{int(number) % 10}"
            else:
                yield *match.span(), _digits(number)


def _digits(number: float) -> str:
    return format(Decimal(str(number)).normalize(), "f")
