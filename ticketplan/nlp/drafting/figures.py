"""Finds a text's numbers, dates, ids and links, in a form in which two spellings of one are equal.

Models that judge meaning pass a wrong digit easily, so these are compared by code.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from ticketplan.nlp.drafting import lexicon


class Figure(NamedTuple):
    kind: str
    """link, id, date, time, number, or a unit."""
    value: str


def _any(words: Iterable[str]) -> str:
    """Latin words end at a boundary; Chinese ones and signs have none."""
    ordered = sorted(words, key=len, reverse=True)
    latin = [word for word in ordered if re.fullmatch("[a-zß-ÿ -]+", word)]
    bounded = f"(?<![a-zß-ÿ])(?:{'|'.join(latin)})(?![a-zß-ÿ])"
    return f"(?:{'|'.join([bounded, *(re.escape(word) for word in ordered if word not in latin)])})"


_DIGITS = r"(?<![a-z\d#])(?<![a-z]-)\d+(?:[.,]\d+)*"
_ENGLISH = (
    rf"{_any(lexicon.ENGLISH_NUMBERS)}(?:[ -](?:{_any([*lexicon.ENGLISH_NUMBERS, 'hundred', 'thousand'])})){{0,4}}"
)
_CHINESE = f"[{''.join([*lexicon.CHINESE_DIGITS, *lexicon.CHINESE_POWERS])}]{{1,8}}"
_NUMBER = f"(?:{_DIGITS}|{_ENGLISH}|{_any(lexicon.OTHER_NUMBERS)}|{_CHINESE})"
# "Twenty-one" is no range.
_FROM = rf"(?:(?P<low>{_NUMBER}) ?(?:(?<!ty)[-~\u2010-\u2015]|{_any(lexicon.RANGES)}) ?)?"
_MONTH, _DAY = rf"(?P<month>{_any(lexicon.MONTHS)})\.?", r"(?<![\d.,])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?(?!\d)"
_YEAR = r"(?:,? (?:de )?(?P<year>\d{4})(?!\d))?"
_TWO_DIGITS = re.compile(f"[{''.join(digit for digit, value in lexicon.CHINESE_DIGITS.items() if value)}]{{2}}")
_JOINERS = re.compile("[\u200c\u200d]")
_LIST_NUMBER = re.compile(r"^ *\d\d?[.)、] ?(?!\d)", re.MULTILINE)
_ADDRESS = r"[!#-&*-;=?-Z_a-z~]"

Found = Iterator[Figure]


def _link(match: re.Match[str]) -> Found:
    host, _, path = re.sub(r"(?i)^(https?://)?(www\.)?", "", match[0]).rstrip(".,;:!?/").partition("/")
    yield Figure("link", f"{host.lower()}/{path}")


def _id(match: re.Match[str]) -> Found:
    yield Figure("id", match[0].removeprefix("#").casefold())


def _date(match: re.Match[str]) -> Found:
    day = f"{lexicon.MONTHS.get(match['month']) or int(match['month'])}-{int(match['day'])}"
    yield Figure("date", day)
    if match["year"]:
        yield Figure("date", f"{int(match['year'])}-{day}")
        yield Figure("number", match["year"])


def _date_as_written(match: re.Match[str]) -> Found:
    """Whether the day or the month comes first is not guessed."""
    yield Figure("date", "/".join(str(int(part)) for part in match.groups()))


def _day(match: re.Match[str]) -> Found:
    yield Figure("date", lexicon.DAYS[match[0]])


def _time(match: re.Match[str]) -> Found:
    hour = int(match["hour"]) % 12 + 12 * match["half"].startswith("p") if match["half"] else int(match["hour"])
    yield Figure("time", f"{hour}:{match['minute'] or '00'}")


def _quantity(match: re.Match[str]) -> Found:
    for number in filter(None, (match.groupdict().get("low"), match["number"])):
        # 两三 is "two or three".
        pair = _TWO_DIGITS.search(number)
        for one in [number.replace(pair[0], digit) for digit in pair[0]] if pair else [number]:
            yield Figure(lexicon.UNITS[match["unit"]], _value(one))


def _multiple(match: re.Match[str]) -> Found:
    yield Figure("multiple", match[0].replace(" ", ""))


def _bare(match: re.Match[str]) -> Found:
    # "One of our team" counts nothing.
    if match[0] != "one":
        yield Figure("number", _value(match[0]))


_Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], Found]]

# A link's path keeps its case.
_BEFORE_FOLDING: list[_Rule] = [
    (re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+", re.ASCII), _id),
    (re.compile(rf"(?i:https?://){_ADDRESS}+"), _link),
    (re.compile(rf"(?<![\w.-])(?:[\w-]{{1,63}}\.){{1,8}}[A-Za-z]{{2,24}}\b(?:/{_ADDRESS}*)?", re.ASCII), _link),
]
# Each takes its matches out of the text, so the more particular come first.
_RULES: list[_Rule] = [
    (re.compile(pattern), read)
    for pattern, read in (
        (r"(?<![a-z\d-])(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?![\d-])", _date),
        (r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]", _date),
        (r"(?<![a-z\d-])(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)(?![\d-])", _date_as_written),
        (rf"{_DAY} (?:of |de )?{_MONTH}{_YEAR}", _date),
        (rf"{_MONTH} {_DAY}{_YEAR}", _date),
        (_any(lexicon.DAYS), _day),
        (r"(?<![\d.,])(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])\.?m\b", _time),
        (r"(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?!\d)(?P<half>)", _time),
        # 千万 also means "by all means".
        (rf"(?!千万)(?:{_DIGITS}|{_ENGLISH}|{_CHINESE}) ?{_any(lexicon.MULTIPLES)}(?![一分])", _multiple),
        (rf"(?<!\d)(?<!\d )(?P<unit>{_any(lexicon.BEFORE_THE_NUMBER)}) ?(?P<number>\d+(?:[.,]\d+)*)", _quantity),
        (
            rf"{_FROM}(?P<number>{_NUMBER})[ -]?(?:{_any(lexicon.BETWEEN)}[ -]?){{0,2}}(?P<unit>{_any(lexicon.UNITS)})",
            _quantity,
        ),
        (r"(?<![a-z\d_-])#?(?:(?=[a-z\d_-]*[a-z])(?=[a-z\d_-]*\d)[a-z\d]+(?:[_-][a-z\d]+)*|\d{5,}(?![.,]?\d))", _id),
        (rf"\d+(?:[.,]\d+)*|{_ENGLISH}", _bare),
    )
]


def figures(text: str) -> dict[Figure, str]:
    """Each with the words that state it."""
    found: dict[Figure, str] = {}

    def take(rules: list[_Rule], rest: str) -> str:
        for pattern, read in rules:
            for match in pattern.finditer(rest):
                found.update(dict.fromkeys(read(match), match[0].strip(" .,")))
            rest = pattern.sub("\n", rest)
        return rest

    bare = _LIST_NUMBER.sub("", _JOINERS.sub("", unicodedata.normalize("NFKC", text)))
    take(_RULES, take(_BEFORE_FOLDING, bare).casefold())
    return found


def unfounded(
    text: str, trusted: Iterable[str], from_customer: Iterable[str] = (), details: Iterable[str] = ()
) -> list[str]:
    """The figures that no source states, as `text` words them.

    The customer is a source only for ids: the ticket's details, and what could be no amount, phone number or address.
    """
    known = {figure for source in trusted for figure in figures(source)}
    known |= {Figure("number", figure.value) for figure in known}
    known |= {figure for detail in details for figure in figures(detail) if figure.kind == "id"}
    theirs = (figure for source in from_customer for figure in figures(source) if figure.kind == "id")
    known |= {figure for figure in theirs if re.fullmatch(r"[a-z][a-z\d_-]{4,}", figure.value)}
    return list(dict.fromkeys(words for figure, words in figures(text).items() if figure not in known))


def _value(number: str) -> str:
    if number[0].isdecimal():
        # 1,000.50 and 1.000,50 are the same: a last mark before exactly three digits only groups them.
        *groups, last = re.split("[.,]", number)
        grouped = not groups or (len(last) == 3 and groups != ["0"])
        exact = f"{Decimal(''.join(groups) + ('' if grouped else '.') + last):f}"
        return exact.rstrip("0").rstrip(".") if "." in exact else exact
    if number in lexicon.OTHER_NUMBERS:
        return str(lexicon.OTHER_NUMBERS[number])
    small, powers = lexicon.ENGLISH_NUMBERS | lexicon.CHINESE_DIGITS, {"hundred": 100, "thousand": 1000}
    powers |= lexicon.CHINESE_POWERS
    total = part = 0
    for word in re.split("[ -]", number) if number.isascii() else number:
        if word in powers:
            total, part = total + (part or 1) * powers[word], 0
        else:
            part += small[word]
    return str(total + part)
