"""The parts of which the rules build their patterns. A rule names one of `PARTS` as in `<DAY>`."""

import re
from collections.abc import Iterable, Mapping

from ticketplan.nlp.values.dates import words
from ticketplan.nlp.values.plain_text import ARTICLES
from ticketplan.nlp.values.words import START, any_of


def one_of(table: Iterable[str]) -> str:
    return any_of(" ".join(table))


def look_up(table: Mapping[str, int], said: str) -> int:
    if said in table:
        return table[said]
    return next(number for word, number in table.items() if re.fullmatch(any_of(word), said))


THE = any_of("the der den dem die des el la le l'")
OF = any_of("of in de del du des im der d'")
SHIFT, COMING, UNIT = one_of(words.SHIFTS), any_of(words.COMING), one_of(words.UNITS)
_WEEK, A_MONTH, _A_YEAR = (
    one_of(word for word, unit in words.UNITS.items() if unit == one) for one in (words.WEEK, words.MONTH, words.YEAR)
)
_LINK = rf",? (?:{OF} ?)?(?:{THE} ?)?"
PARTS = {
    "DAY": r"(?<![0-9][.,:/])(?P<day>[0-3]?[0-9](?![0-9])|(?:one|un|uno)\b)(?P<ordinal>º|\.(?![0-9])|e\b)?",
    "MONTH": rf"(?P<month>{one_of(words.MONTHS)})(?![a-z])",
    "YEAR": rf"(?:(?:\.?,? (?:{OF} )?(?:ano )?|[-/])(?P<year>(?:19|20) ?[0-9]{{2}}|'[0-9]{{2}}"
    r"|(?<=[a-z][-/])[0-9]{2})"
    r"(?![.,:]?[0-9]| ?(?:[€$£]|eur|dol|pound|usd|gbp))"
    rf"|{_LINK}(?:(?P<years>{SHIFT}) {_A_YEAR}|{_A_YEAR} (?P<years_>{SHIFT})))?",
    "WEEKDAY": rf"(?P<weekday>{one_of(words.WEEKDAYS)})(?:morgen|vormittag|mittag|nachmittag|abend|nacht)?",
    "WEEKS": rf"(?:(?P<weeks>{SHIFT}|{COMING}) {_WEEK}|{_WEEK} (?P<weeks_>{SHIFT}|{COMING}|after next))",
    "MONTHS": rf"(?:(?P<months>{SHIFT}|{COMING}) {A_MONTH}|{A_MONTH} (?P<months_>{SHIFT}|{COMING}))",
    "SPAN": rf"(?<![0-9][.,])(?P<count>[0-9]{{1,4}}|{any_of(ARTICLES)}) ?(?P<unit>{UNIT})",
    "NAMED": rf"(?P<named>{one_of(words.DAYS_FROM_TODAY)})",
    "LINK": _LINK,
}
ROUGHLY = "(?:(?:about|around|almost|exactly|etwa|genau|fast|unos|unas|casi|environ|presque) )?"
_ON_WORDS = any_of("on by until till from since before after for am vom zum bis ab seit para hasta desde pour depuis")
AFTER_A_PREPOSITION = re.compile(rf"{START}{_ON_WORDS} (?:{THE} )?\Z")
OR = rf"(?: ?[-/~、] ?| {any_of('to until till through or and bis bis_zum oder und al a o y au ou et')} |[到至或和])"
