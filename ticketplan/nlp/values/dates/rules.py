"""One grammar serves the four languages in Latin letters, whose words differ more than their order does.

A rule is a pattern and a function that gives the days which a match may mean.
"""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from ticketplan.nlp.values import currencies
from ticketplan.nlp.values.dates import words
from ticketplan.nlp.values.dates.patterns import (
    A_MONTH,
    COMING,
    OF,
    PARTS,
    ROUGHLY,
    SHIFT,
    THE,
    UNIT,
    look_up,
    one_of,
)
from ticketplan.nlp.values.dates.phrase import Phrase, counts_something, valid, year_of
from ticketplan.nlp.values.words import END, HAN, START

_Rule = Callable[[Phrase], list[date]]
RULES: list[tuple[re.Pattern[str], _Rule]] = []


def _rule(*patterns: str) -> Callable[[_Rule], _Rule]:
    def add(rule: _Rule) -> _Rule:
        for pattern in patterns:
            whole = re.sub(r"<([A-Z]+)>", lambda part: PARTS[part[1]], pattern)
            RULES.append((re.compile(rf"(?:{START}|(?=[{HAN}]))(?:{whole})(?:{END}|(?<=[{HAN}]))"), rule))
        return rule

    return add


@_rule("<NAMED>")
def _named(said: Phrase) -> list[date]:
    name, before = said["named"], said.before
    is_morning = re.search(r"\b(?:guten|am|jeden|den|[a-z]+tag|mittwoch|la|cada|una|buena) \Z", before)
    if (name in ("morgen", "manana") and is_morning) or (name == "hier" and "fr" not in said.plain.languages):
        return []
    if re.match("[前后]", name) and re.search(r"[之以最然目提]\Z", before):
        return []
    return [said.today + timedelta(days=look_up(words.DAYS_FROM_TODAY, name))]


@_rule(
    rf"(?:(?P<shift>{COMING}|this past|{SHIFT}) )?<WEEKDAY>"
    rf"(?: (?P<shift_>{COMING}|{SHIFT}|after next)(?! {UNIT}\b))?",
    rf"(?P<shift>{SHIFT})?(?:周|星期|礼拜)(?:的?(?:周|星期|礼拜))?(?P<weekday>[一二三四五六日天]|[1-7](?![0-9天次个]))",
)
def _weekday(said: Phrase) -> list[date]:
    shift, languages = said["shift"], said.plain.languages
    if said["weekday"] in words.WORDS_AS_WELL and not ("en" in languages and (shift or said.follows_a_preposition)):
        return []
    if re.search(r"(?:\b(?:every|each|jeden|cada|los|chaque|black|cyber) |每个?)\Z", said.before):
        return []
    if re.match(rf" {OF} (?:each|every|the month|cada|mes|chaque|mois|jeden|monats)\b", said.after):
        return []
    if said["weekday"].isdigit() and said.plain.is_spelled(*said.match.span("weekday")):
        return []
    ahead = said.today + timedelta(days=(said.weekday - said.today.weekday() - 1) % 7 + 1)
    behind = said.today - timedelta(days=(said.today.weekday() - said.weekday - 1) % 7 + 1)
    if not shift:
        return [behind if said.looks_back else ahead]
    if re.fullmatch(COMING, shift):
        return [ahead]
    weeks = -1 if shift == "this past" else said.shift("shift")
    day = said.in_week(weeks)
    if not shift.isascii():
        return [day]
    if weeks < 0:
        return [behind + timedelta(weeks=weeks + 1)]
    if weeks == 0 and day != said.today:
        return [behind if (said.looks_back if day < said.today else said.tense == "past") else ahead]
    if shift == "after next":
        return sorted({ahead + timedelta(weeks=1), day})
    # Said on a Tuesday, "vendredi prochain" is in three days for some and in ten for others.
    is_disputed = weeks == 1 and shift not in ("next", "following") and (ahead - said.today).days > 1
    return sorted({ahead, day}) if is_disputed else [day]


@_rule("<WEEKDAY><LINK><WEEKS>", "<WEEKS>,? (?:(?:on|am|el|le) )?<WEEKDAY>")
def _weekday_of_a_week(said: Phrase) -> list[date]:
    return [said.in_week(said.shift("weeks"))]


@_rule(
    rf"(?:<WEEKDAY> )?(?:in|within|innerhalb(?: von)?|en|dentro de|de aqui a|dans|sous|d'ici) "
    rf"{ROUGHLY}<SPAN>(?:'s? time| time)?",
    "<SPAN> (?:from now|later|hence|spae?ter|despues|mas tarde|plus tard|(?:desde|a partir de) ahora)",
    "<SPAN>[之以]?[后内]",
    "再?过<SPAN>",
)
def _ahead(said: Phrase) -> list[date]:
    if said["weekday"]:
        return [said.in_week(0) + span for span in said.spans]
    return [said.today + span for span in said.spans]


@_rule(rf"(?:vor|hace|il y a|seit) {ROUGHLY}<SPAN>", "<SPAN>(?: ago| back| atras|[之以]?前)")
def _ago(said: Phrase) -> list[date]:
    return [said.today - span for span in said.spans]


@_rule("<WEEKDAY> en 8")
def _week_after(said: Phrase) -> list[date]:
    return [day + timedelta(weeks=1) for day in _weekday(replace(said, prefer="future"))]


@_rule("<NAMED> (?:in|en) <SPAN>")
def _ahead_of_a_day(said: Phrase) -> list[date]:
    return [day + span for day in _named(said) for span in said.spans]


@_rule(rf"(?P<feast>{one_of(words.FEASTS)})<YEAR>")
def _feast(said: Phrase) -> list[date]:
    # "My Christmas order" names no day.
    is_a_day = (
        not said["feast"].isascii() or (said.follows_a_preposition and not counts_something(said)) or said.is_alone
    )
    return said.on(*divmod(look_up(words.FEASTS, said["feast"]), 100)) if is_a_day else []


_WEEKDAY_FIRST = rf"(?:(?:{SHIFT} )?<WEEKDAY>(?: {SHIFT})?\.?,? (?:{THE} )?)?"


@_rule(
    rf"{_WEEKDAY_FIRST}<DAY>[ /-]?(?:day )?(?:of |de |d')?<MONTH><YEAR>"
    r"(?: (?P<short>[0-9]{2})(?=[,.;!?\n](?![0-9])|\Z))?",
    rf"{_WEEKDAY_FIRST}<MONTH>\.?[ -]?(?:the )?<DAY>(?![.,:][0-9]{{1,2}}\b)<YEAR>",
)
def day_and_month(said: Phrase) -> list[date]:
    is_day_last = said.match.start("day") > said.match.start("month")
    if is_day_last and not said["year"] and re.match(rf" ?(?:{UNIT}\b|%)", said.after):
        return []
    # "These 2 may be broken", and "2 days ago" with the Spanish August.
    is_plain = not (said["ordinal"] or said["year"] or "de " in said.match[0] or said.follows_a_preposition)
    if is_plain and not is_day_last and (said["month"] == "ago" or (said["month"] == "may" and _is_verb(said))):
        return []
    month, year = words.MONTHS[said["month"]], said.today.year
    if said["short"] and not said["year"]:
        # The 18 of "3 May 18" may be an hour.
        stated = valid(year_of(said["short"], said.today), month, said.day)
        is_a_year = int(said["short"]) > 24 or abs(int(said["short"]) - year % 100) <= 1
        return stated if is_a_year else list(dict.fromkeys(stated + said.on(month, said.day)))
    way = re.search(rf"\b({SHIFT}) \Z", said.before) or re.match(rf" ({SHIFT})\b(?! {UNIT})", said.after)
    if way and (shift := look_up(words.SHIFTS, way[1])):
        said = replace(said, prefer="past" if shift < 0 else "future")
    return said.on(month, said.day)


def _is_verb(said: Phrase) -> bool:
    return said["day"] == "one" or bool(
        re.match(r" (?:be|have|not|also|still|need|i|we|arrive|come|work)\b", said.after)
    )


@_rule(
    rf"(?:(?P<year>[0-9]{{4}}|[0-9]{{2}})年的?|(?P<years>{SHIFT})年的?)?(?P<month>[01]?[0-9]|元)月份?的?(?P<day>[0-3]?[0-9])"
    r"(?:[日号]|(?![0-9个件元块天]))(?:[ ,(]?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天]))?",
    r"(?<![0-9.])(?P<month>[01]?[0-9])[./](?P<day>[0-3]?[0-9])[日号]",
    r"(?<![-/.])(?P<year>[0-9]{4})(?P<sign>[-/.])(?P<month>[01]?[0-9])(?P=sign)(?P<day>[0-3]?[0-9])(?:t[0-9:]+z?)?",
)
def year_first(said: Phrase) -> list[date]:
    # The lunar calendar has other months.
    return [] if re.search(r"[农阴]历\Z", said.before) else said.on(int(said["month"].replace("元", "1")), said.day)


@_rule(
    rf"{_WEEKDAY_FIRST}(?<![0-9a-z][-/.,:])(?P<first>[0-3]?[0-9])(?P<sign>[-/.]|\. )(?P<second>[0-3]?[0-9])"
    r"(?:(?P=sign)(?P<year>[0-9]{4}|[0-9]{2})|(?P<dot>\.))?(?![-/.,:]?[0-9])"
)
def _in_digits(said: Phrase) -> list[date]:
    first, second, sign, plain = int(said["first"]), int(said["second"]), said["sign"], said.plain
    is_announced = bool(said["weekday"] or said.follows_a_preposition or re.search(r"\b(?:el|le|den) \Z", said.before))
    if not said["year"]:
        # "12.50" is a price, "2-3 days" a range and "1/2 price" a fraction.
        is_alone = said.is_alone
        is_german = said["dot"] and ("de" in plain.languages or is_announced)
        is_padded = sign == "/" and len(said["first"] + said["second"]) > 2 and (first, second) != (24, 7)
        if not (
            is_german
            or is_padded
            or (is_announced and not counts_something(said))
            or (is_alone and sign == "/" and first != 24)
        ):
            return []
        if currencies.after(plain, said.match.end()) or re.match(rf"\.? ?(?:uhr|h|[ap]m|{UNIT})\b", said.after):
            return []
        if sign == "." and not said["dot"] and re.search(r"\b(?:for|from|pour|para) \Z", said.before):
            return []
    elif len(said["year"]) == 2 and re.search(r"\b(?:version|v) ?\Z", said.before):
        return []
    day_first, month_first = said.on(second, first), said.on(first, second)
    if plain.languages == {"zh"} and not said["year"]:
        return month_first or day_first
    if plain.languages <= {"de", "es", "fr"} or (sign[0] == "." and (said["dot"] or "de" in plain.languages)):
        return day_first or month_first
    if plain.region in ("US", "GB", "IE", "AU", "NZ", "IN"):
        return (month_first or day_first) if plain.region == "US" else (day_first or month_first)
    days = list(dict.fromkeys(day_first + month_first))
    return [day for day in days if said["weekday"] and day.weekday() == said.weekday] or days


@_rule(
    rf"<DAY><LINK>(?:<MONTHS>|{A_MONTH})",
    rf"<MONTHS>,? (?:on |am )?(?:{THE} )?<DAY>(?<=[º.])",
    rf"(?P<months>{SHIFT})月的?(?P<day>[0-3]?[0-9])[日号]",
)
def _day_of_a_month(said: Phrase) -> list[date]:
    # Not "the 3rd month".
    if not said["months"] and not re.search(r" (?:of|del?|du|des) ", said.match[0]):
        return []
    is_a_day = said["ordinal"] or not said.match[0].isascii() or re.search(r"\b(?:el|le|dia) \Z", said.before)
    return said.in_some_month() if is_a_day else []


@_rule(
    rf"<WEEKDAY>,? (?:{THE} )?<DAY>(?![.,:/][0-9])",
    r"(?:(?<=the )|(?<=am )|(?<=vom )|(?<=zum )|(?<=den )|(?<=dem )|(?<=on )|(?<=el )|(?<=dia )|(?<=le )|\A)<DAY>"
    r"(?![.,:/-][0-9])",
    r"(?<![0-9月第#-])(?P<day>[0-3]?[0-9])(?P<ordinal>[日号])(?![码线楼店机色电])",
)
def _day_alone(said: Phrase) -> list[date]:
    is_announced = said["weekday"] or said.follows_a_preposition or said.before.endswith("dia ")
    if said["ordinal"] in ("日", "号"):
        return said.in_some_month()
    if counts_something(said) or re.match(r" ?[ap]\.?m\b", said.after) or not said["day"].isdigit():
        return []
    if not (said["ordinal"] or said["weekday"] or re.search(r"\b(?:el|le|dia|den) \Z", said.before)):
        return []
    # "The first" is more often one of a list.
    if said["ordinal"] and said.plain.is_spelled(*said.match.span("day")) and not is_announced and said.day < 10:
        return []
    # "I am 25."
    if said["ordinal"] == "." and not said["weekday"] and (not said.before or said.before.endswith("i am ")):
        return []
    days = said.in_some_month()
    is_hour = (
        not said["ordinal"] and re.match(r" (?:in the|to|at|bis|a|de|por)\b", said.after) and "the" not in said.match[0]
    )
    if said["weekday"] and is_hour and said.plain.languages <= {"en", "de"}:
        return []
    if said["weekday"] and days and days[0].weekday() != said.weekday:
        return days + _weekday(said) if said["ordinal"] or said.day > 24 else []
    return days


@_rule(
    r"(?:(?P<nth>[1-5])[º.]|(?P<last>last|letzte[nr]?|ultimo|dernier)) (?:<WEEKDAY>|day|tag|dia|jour)"
    rf"<LINK>(?:<MONTH><YEAR>|<MONTHS>|{A_MONTH})",
    rf"(?P<last>end|ende|fin|finales)<LINK>(?:<MONTH><YEAR>|<MONTHS>|{A_MONTH})",
    rf"(?P<months>{SHIFT})?(?P<month>1?[0-9])?月的?(?P<last>[底末]|最后1天)",
)
def _place_in_a_month(said: Phrase) -> list[date]:
    def within(first: date) -> list[date]:
        days = [first.replace(day=day + 1) for day in range(monthrange(first.year, first.month)[1])]
        days = [day for day in days if not said["weekday"] or day.weekday() == said.weekday]
        return days[-1:] if said["last"] else days[int(said["nth"]) - 1 :][:1]

    if said["weekday"] and not (said["month"] or said["months"]):
        return []  # "The first Monday of the month" comes again and again.
    if not said["month"]:
        return within(said.today + relativedelta(months=said.shift("months") if said["months"] else 0, day=1))
    month = words.MONTHS.get(said["month"]) or int(said["month"])
    if said["year"] or said["years"]:
        return [day for first in said.on(month, 1) for day in within(first)]
    return said.nearest(day for years in (-1, 0, 1) for day in within(date(said.today.year + years, month, 1)))
