"""Dates. One grammar serves the four languages in Latin letters, whose words differ more than their order does.

A rule is a pattern and a function that gives the days which a match may mean. Of two that overlap, the longer wins.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values import currencies
from ticketplan.nlp.values import date_words as words
from ticketplan.nlp.values.plain_text import ARTICLES, PlainText
from ticketplan.nlp.values.words import ANY_SMALL_WORD, END, HAN, START, WORD, any_of


def _one_of(table: Iterable[str]) -> str:
    return any_of(" ".join(table))


def _look_up(table: Mapping[str, int], said: str) -> int:
    if said in table:
        return table[said]
    return next(number for word, number in table.items() if re.fullmatch(any_of(word), said))


_THE = any_of("the der den dem die des el la le l'")
_OF = any_of("of in de del du des im der d'")
_SHIFT, _COMING, _UNIT = _one_of(words.SHIFTS), any_of(words.COMING), _one_of(words.UNITS)
_WEEK, _A_MONTH, _A_YEAR = (
    _one_of(word for word, unit in words.UNITS.items() if unit == one) for one in (words.WEEK, words.MONTH, words.YEAR)
)
_LINK = rf",? (?:{_OF} ?)?(?:{_THE} ?)?"
_PARTS = {
    "DAY": r"(?<![0-9][.,:/])(?P<day>[0-3]?[0-9](?![0-9])|(?:one|un|uno)\b)(?P<ordinal>º|\.(?![0-9])|e\b)?",
    "MONTH": rf"(?P<month>{_one_of(words.MONTHS)})(?![a-z])",
    "YEAR": rf"(?:(?:\.?,? (?:{_OF} )?(?:ano )?|[-/])(?P<year>(?:19|20) ?[0-9]{{2}}|'[0-9]{{2}}"
    r"|(?<=[a-z][-/])[0-9]{2})"
    r"(?![.,:]?[0-9]| ?(?:[€$£]|eur|dol|pound|usd|gbp))"
    rf"|{_LINK}(?:(?P<years>{_SHIFT}) {_A_YEAR}|{_A_YEAR} (?P<years_>{_SHIFT})))?",
    "WEEKDAY": rf"(?P<weekday>{_one_of(words.WEEKDAYS)})(?:morgen|vormittag|mittag|nachmittag|abend|nacht)?",
    "WEEKS": rf"(?:(?P<weeks>{_SHIFT}|{_COMING}) {_WEEK}|{_WEEK} (?P<weeks_>{_SHIFT}|{_COMING}|after next))",
    "MONTHS": rf"(?:(?P<months>{_SHIFT}|{_COMING}) {_A_MONTH}|{_A_MONTH} (?P<months_>{_SHIFT}|{_COMING}))",
    "SPAN": rf"(?<![0-9][.,])(?P<count>[0-9]{{1,4}}|{any_of(ARTICLES)}) ?(?P<unit>{_UNIT})",
    "NAMED": rf"(?P<named>{_one_of(words.DAYS_FROM_TODAY)})",
    "LINK": _LINK,
}
_ROUGHLY = "(?:(?:about|around|almost|exactly|etwa|genau|fast|unos|unas|casi|environ|presque) )?"
_PAST, _FUTURE = (re.compile(rf"{START}{any_of(tense)}{END}") for tense in (words.PAST_TENSE, words.FUTURE_TENSE))
_ON_WORDS = any_of("on by until till from since before after for am vom zum bis ab seit para hasta desde pour depuis")
_ON = re.compile(rf"{START}{_ON_WORDS} (?:{_THE} )?\Z")
_OR = rf"(?: ?[-/~、] ?| {any_of('to until till through or and bis bis_zum oder und al a o y au ou et')} |[到至或和])"
_NEARER_DAYS = 45


@dataclass(frozen=True)
class _Said:
    """One match of a rule, and what is needed to tell which day it means."""

    match: re.Match[str]
    plain: PlainText
    today: date
    prefer: str | None

    def __getitem__(self, part: str) -> str:
        """A part may stand in two places of a pattern, and its second name ends in `_`."""
        parts = self.match.groupdict()
        return parts.get(part) or parts.get(f"{part}_") or ""

    @property
    def before(self) -> str:
        return self.plain.before(self.match.start())

    @property
    def after(self) -> str:
        return self.plain.text[self.match.end() : self.match.end() + 40]

    @property
    def is_alone(self) -> bool:
        return len(self.plain.text) <= len(self.match[0]) + 2

    @property
    def day(self) -> int:
        return int(self["day"]) if self["day"].isdigit() else 1

    @property
    def weekday(self) -> int:
        name = self["weekday"]
        return words.WEEKDAYS[name] if name in words.WEEKDAYS else min("一二三四五六日天12345677".index(name) % 8, 6)

    def shift(self, part: str) -> int:
        if self[part] == "after next":
            return 2
        return 1 if re.fullmatch(_COMING, self[part]) else _look_up(words.SHIFTS, self[part])

    @property
    def tense(self) -> str | None:
        before = re.split(r"[.!?;\n。] ?(?![0-9])", self.plain.before(self.match.start(), 100))[-1]
        sentence = before + " " + re.split("[.!?;。,]", self.after)[0]
        if _FUTURE.search(" ".join(before.split()[-5:])):
            return "future"
        return "past" if _PAST.search(sentence) or re.search("[买到付下发扣][了的]|[单款货]的", sentence) else None

    @property
    def looks_back(self) -> bool:
        return (self.prefer or self.tense) == "past"

    def nearest(self, days: Iterable[date]) -> list[date]:
        days = sorted(days)
        behind, ahead = [day for day in days if day <= self.today][-1:], [day for day in days if day >= self.today][:1]
        taken, other = (behind, ahead) if self.looks_back else (ahead, behind)
        # On March 15, a bare "March 3" may well be the one just gone.
        if taken and other and not self.prefer and self.tense != "future":
            near, far = abs(other[0] - self.today).days, abs(taken[0] - self.today).days
            return behind + ahead if near < _NEARER_DAYS < far else taken
        return taken

    def on(self, month: int, day: int) -> list[date]:
        # "Twenty fifteen" is a year, and "20 15" a time of day.
        is_clock = " " in self["year"] and not self.plain.is_spelled(*self.match.span("year"))
        if not is_clock and (year := re.sub("[^0-9]", "", self["year"])):
            return _valid(_year(year, self.today), month, day)
        if self["years"]:
            return _valid(self.today.year + self.shift("years"), month, day)
        # Far enough for 29 February.
        days = [one for year in range(-4, 5) for one in _valid(self.today.year + year, month, day)]
        return self._by_weekday([one for one in days if abs(one - self.today).days < 366]) or self.nearest(days)

    def in_some_month(self) -> list[date]:
        if self["months"]:
            month = self.today + relativedelta(months=self.shift("months"))
            return _valid(month.year, month.month, self.day)
        months = [self.today + relativedelta(months=months) for months in range(-2, 3)]
        days = [one for month in months for one in _valid(month.year, month.month, self.day)]
        return self._by_weekday([one for one in days if abs(one - self.today).days < 32]) or self.nearest(days)

    def _by_weekday(self, days: list[date]) -> list[date]:
        days = [day for day in days if self["weekday"] and day.weekday() == self.weekday]
        return self.nearest(days)[-1:] or days[-1:]

    def in_week(self, weeks: int) -> date:
        return self.today + timedelta(days=7 * weeks + self.weekday - self.today.weekday())

    @property
    def spans(self) -> list[relativedelta]:
        """Two for "2 or 3 days ago" and "in a day or two"."""
        before = self.plain.before(self.match.start("count"))
        others = re.findall(rf"\b([0-9]{{1,3}}){_OR}\Z", before)
        others += re.findall(r"\A or ([0-9]{1,3})\b(?! [a-z])", self.after)
        return [_span(count, self["unit"]) for count in dict.fromkeys((self["count"], *others))]


def _span(count: str, unit: str) -> relativedelta:
    times, days = int(count) if count.isdigit() else 1, _look_up(words.UNITS, unit)
    if days in (words.MONTH, words.YEAR):
        return relativedelta(months=times * (12 if days == words.YEAR else 1))
    return relativedelta(days=times * days)


def _year(digits: str, today: date) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) <= today.year % 100 + 20 else 1900)


def _valid(year: int, month: int, day: int) -> list[date]:
    is_valid = 1900 <= year < 2200 and 1 <= month <= 12 and 1 <= day <= monthrange(year, month)[1]
    return [date(year, month, day)] if is_valid else []


_Rule = Callable[[_Said], list[date]]
_RULES: list[tuple[re.Pattern[str], _Rule]] = []


def _rule(*patterns: str) -> Callable[[_Rule], _Rule]:
    def add(rule: _Rule) -> _Rule:
        for pattern in patterns:
            whole = re.sub(r"<([A-Z]+)>", lambda part: _PARTS[part[1]], pattern)
            _RULES.append((re.compile(rf"(?:{START}|(?=[{HAN}]))(?:{whole})(?:{END}|(?<=[{HAN}]))"), rule))
        return rule

    return add


@_rule("<NAMED>")
def _named(said: _Said) -> list[date]:
    name, before = said["named"], said.before
    is_morning = re.search(r"\b(?:guten|am|jeden|den|[a-z]+tag|mittwoch|la|cada|una|buena) \Z", before)
    if (name in ("morgen", "manana") and is_morning) or (name == "hier" and "fr" not in said.plain.languages):
        return []
    if re.match("[前后]", name) and re.search(r"[之以最然目提]\Z", before):
        return []
    return [said.today + timedelta(days=_look_up(words.DAYS_FROM_TODAY, name))]


@_rule(
    rf"(?:(?P<shift>{_COMING}|this past|{_SHIFT}) )?<WEEKDAY>"
    rf"(?: (?P<shift_>{_COMING}|{_SHIFT}|after next)(?! {_UNIT}\b))?",
    rf"(?P<shift>{_SHIFT})?(?:周|星期|礼拜)(?:的?(?:周|星期|礼拜))?(?P<weekday>[一二三四五六日天]|[1-7](?![0-9天次个]))",
)
def _weekday(said: _Said) -> list[date]:
    shift, languages = said["shift"], said.plain.languages
    if said["weekday"] in words.WORDS_AS_WELL and not ("en" in languages and (shift or _ON.search(said.before))):
        return []
    if re.search(r"(?:\b(?:every|each|jeden|cada|los|chaque|black|cyber) |每个?)\Z", said.before):
        return []
    if re.match(rf" {_OF} (?:each|every|the month|cada|mes|chaque|mois|jeden|monats)\b", said.after):
        return []
    if said["weekday"].isdigit() and said.plain.is_spelled(*said.match.span("weekday")):
        return []
    ahead = said.today + timedelta(days=(said.weekday - said.today.weekday() - 1) % 7 + 1)
    behind = said.today - timedelta(days=(said.today.weekday() - said.weekday - 1) % 7 + 1)
    if not shift:
        return [behind if said.looks_back else ahead]
    if re.fullmatch(_COMING, shift):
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
def _weekday_of_a_week(said: _Said) -> list[date]:
    return [said.in_week(said.shift("weeks"))]


@_rule(
    rf"(?:<WEEKDAY> )?(?:in|within|innerhalb(?: von)?|en|dentro de|de aqui a|dans|sous|d'ici) "
    rf"{_ROUGHLY}<SPAN>(?:'s? time| time)?",
    "<SPAN> (?:from now|later|hence|spae?ter|despues|mas tarde|plus tard|(?:desde|a partir de) ahora)",
    "<SPAN>[之以]?[后内]",
    "再?过<SPAN>",
)
def _ahead(said: _Said) -> list[date]:
    if said["weekday"]:
        return [said.in_week(0) + span for span in said.spans]
    return [said.today + span for span in said.spans]


@_rule(rf"(?:vor|hace|il y a|seit) {_ROUGHLY}<SPAN>", "<SPAN>(?: ago| back| atras|[之以]?前)")
def _ago(said: _Said) -> list[date]:
    return [said.today - span for span in said.spans]


@_rule("<WEEKDAY> en 8")
def _week_after(said: _Said) -> list[date]:
    return [day + timedelta(weeks=1) for day in _weekday(replace(said, prefer="future"))]


@_rule("<NAMED> (?:in|en) <SPAN>")
def _ahead_of_a_day(said: _Said) -> list[date]:
    return [day + span for day in _named(said) for span in said.spans]


@_rule(rf"(?P<feast>{_one_of(words.FEASTS)})<YEAR>")
def _feast(said: _Said) -> list[date]:
    # "My Christmas order" names no day.
    is_a_day = not said["feast"].isascii() or (_ON.search(said.before) and not _counts(said)) or said.is_alone
    return said.on(*divmod(_look_up(words.FEASTS, said["feast"]), 100)) if is_a_day else []


_WEEKDAY_FIRST = rf"(?:(?:{_SHIFT} )?<WEEKDAY>(?: {_SHIFT})?\.?,? (?:{_THE} )?)?"


@_rule(
    rf"{_WEEKDAY_FIRST}<DAY>[ /-]?(?:day )?(?:of |de |d')?<MONTH><YEAR>"
    r"(?: (?P<short>[0-9]{2})(?=[,.;!?\n](?![0-9])|\Z))?",
    rf"{_WEEKDAY_FIRST}<MONTH>\.?[ -]?(?:the )?<DAY>(?![.,:][0-9]{{1,2}}\b)<YEAR>",
)
def _day_and_month(said: _Said) -> list[date]:
    is_day_last = said.match.start("day") > said.match.start("month")
    if is_day_last and not said["year"] and re.match(rf" ?(?:{_UNIT}\b|%)", said.after):
        return []
    # "These 2 may be broken", and "2 days ago" with the Spanish August.
    is_plain = not (said["ordinal"] or said["year"] or "de " in said.match[0] or _ON.search(said.before))
    if is_plain and not is_day_last and (said["month"] == "ago" or (said["month"] == "may" and _is_verb(said))):
        return []
    month, year = words.MONTHS[said["month"]], said.today.year
    if said["short"] and not said["year"]:
        # The 18 of "3 May 18" may be an hour.
        stated = _valid(_year(said["short"], said.today), month, said.day)
        is_a_year = int(said["short"]) > 24 or abs(int(said["short"]) - year % 100) <= 1
        return stated if is_a_year else list(dict.fromkeys(stated + said.on(month, said.day)))
    way = re.search(rf"\b({_SHIFT}) \Z", said.before) or re.match(rf" ({_SHIFT})\b(?! {_UNIT})", said.after)
    if way and (shift := _look_up(words.SHIFTS, way[1])):
        said = replace(said, prefer="past" if shift < 0 else "future")
    return said.on(month, said.day)


def _is_verb(said: _Said) -> bool:
    return said["day"] == "one" or bool(
        re.match(r" (?:be|have|not|also|still|need|i|we|arrive|come|work)\b", said.after)
    )


@_rule(
    rf"(?:(?P<year>[0-9]{{4}}|[0-9]{{2}})年的?|(?P<years>{_SHIFT})年的?)?(?P<month>[01]?[0-9]|元)月份?的?(?P<day>[0-3]?[0-9])"
    r"(?:[日号]|(?![0-9个件元块天]))(?:[ ,(]?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天]))?",
    r"(?<![0-9.])(?P<month>[01]?[0-9])[./](?P<day>[0-3]?[0-9])[日号]",
    r"(?<![-/.])(?P<year>[0-9]{4})(?P<sign>[-/.])(?P<month>[01]?[0-9])(?P=sign)(?P<day>[0-3]?[0-9])(?:t[0-9:]+z?)?",
)
def _year_first(said: _Said) -> list[date]:
    # The lunar calendar has other months.
    return [] if re.search(r"[农阴]历\Z", said.before) else said.on(int(said["month"].replace("元", "1")), said.day)


@_rule(
    rf"{_WEEKDAY_FIRST}(?<![0-9a-z][-/.,:])(?P<first>[0-3]?[0-9])(?P<sign>[-/.]|\. )(?P<second>[0-3]?[0-9])"
    r"(?:(?P=sign)(?P<year>[0-9]{4}|[0-9]{2})|(?P<dot>\.))?(?![-/.,:]?[0-9])"
)
def _in_digits(said: _Said) -> list[date]:
    first, second, sign, plain = int(said["first"]), int(said["second"]), said["sign"], said.plain
    is_announced = bool(said["weekday"] or _ON.search(said.before) or re.search(r"\b(?:el|le|den) \Z", said.before))
    if not said["year"]:
        # "12.50" is a price, "2-3 days" a range and "1/2 price" a fraction.
        is_alone = said.is_alone
        is_german = said["dot"] and ("de" in plain.languages or is_announced)
        is_padded = sign == "/" and len(said["first"] + said["second"]) > 2 and (first, second) != (24, 7)
        if not (
            is_german or is_padded or (is_announced and not _counts(said)) or (is_alone and sign == "/" and first != 24)
        ):
            return []
        if currencies.after(plain, said.match.end()) or re.match(rf"\.? ?(?:uhr|h|[ap]m|{_UNIT})\b", said.after):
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


def _counts(said: _Said) -> bool:
    """Whether a noun follows, as in "the 3rd time"."""
    word = re.match(rf" ?({WORD.pattern}|[%€$£])", said.after)
    if word is None:
        return False
    if word[1] in ("of", "de", "des", "du", "del", "%", "€", "$", "£") or re.fullmatch(words.COUNTED, word[1]):
        return True
    # Only in English is a noun the likely word after the article and a number.
    is_foreign = re.search(r"\b(?:am|vom|zum|den|el|le) \Z", said.before) and not said.match[0].endswith("º")
    is_capital = said.plain.words(said.match.end() + word.start(1), said.match.end() + word.end(1))[0].isupper()
    return is_capital if is_foreign or said.plain.languages == {"de"} else word[1] not in ANY_SMALL_WORD


@_rule(
    rf"<DAY><LINK>(?:<MONTHS>|{_A_MONTH})",
    rf"<MONTHS>,? (?:on |am )?(?:{_THE} )?<DAY>(?<=[º.])",
    rf"(?P<months>{_SHIFT})月的?(?P<day>[0-3]?[0-9])[日号]",
)
def _day_of_a_month(said: _Said) -> list[date]:
    # Not "the 3rd month".
    if not said["months"] and not re.search(r" (?:of|del?|du|des) ", said.match[0]):
        return []
    is_a_day = said["ordinal"] or not said.match[0].isascii() or re.search(r"\b(?:el|le|dia) \Z", said.before)
    return said.in_some_month() if is_a_day else []


@_rule(
    rf"<WEEKDAY>,? (?:{_THE} )?<DAY>(?![.,:/][0-9])",
    r"(?:(?<=the )|(?<=am )|(?<=vom )|(?<=zum )|(?<=den )|(?<=dem )|(?<=on )|(?<=el )|(?<=dia )|(?<=le )|\A)<DAY>"
    r"(?![.,:/-][0-9])",
    r"(?<![0-9月第#-])(?P<day>[0-3]?[0-9])(?P<ordinal>[日号])(?![码线楼店机色电])",
)
def _day_alone(said: _Said) -> list[date]:
    is_announced = said["weekday"] or _ON.search(said.before) or said.before.endswith("dia ")
    if said["ordinal"] in ("日", "号"):
        return said.in_some_month()
    if _counts(said) or re.match(r" ?[ap]\.?m\b", said.after) or not said["day"].isdigit():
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
    rf"<LINK>(?:<MONTH><YEAR>|<MONTHS>|{_A_MONTH})",
    rf"(?P<last>end|ende|fin|finales)<LINK>(?:<MONTH><YEAR>|<MONTHS>|{_A_MONTH})",
    rf"(?P<months>{_SHIFT})?(?P<month>1?[0-9])?月的?(?P<last>[底末]|最后1天)",
)
def _place_in_a_month(said: _Said) -> list[date]:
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


_Meaning = tuple[int, int, list[date]]
_OFFSET = re.compile(
    rf"{START}(?:{_PARTS['SPAN']}|the day|el dia|le jour|am tag) "
    r"(?:(?P<back>before|vor|antes del?|avant)|from|after|nach|ab|despues del?|desde|a partir d[eu']l?|apres)"
    rf" ?(?:{_THE} )?\Z"
)
_A_WEEK = re.compile(r"\b(?:week of|woche vom|semana del|semaine du) (?:the )?\Z")
_DAY_BEFORE = re.compile(rf"{START}{_PARTS['DAY']}(?={_OR}(?:{_THE} )?\Z)")
_DAY_AFTER = re.compile(
    rf"{_OR}(?:the )?{_PARTS['DAY']}(?![.,:/]?[0-9]|[ ]?(?:[ap]\.?m\b|[月点]|(?:of )?{_one_of(words.MONTHS)}\b))[日号]?"
)


def _meanings(plain: PlainText, today: date, prefer: str | None) -> Iterator[_Meaning]:
    matches = [(match, rule) for pattern, rule in _RULES for match in pattern.finditer(plain.text)]
    taken = bytearray(len(plain.text))
    for match, rule in sorted(matches, key=lambda pair: -len(pair[0][0])):
        if any(taken[match.start() : match.end()]) or _A_WEEK.search(plain.before(match.start())):
            continue
        said = _Said(match, plain, today, prefer)
        try:
            meanings = [_with_offset(said, days)] if (days := rule(said)) else []
        except (ValueError, OverflowError):  # "9999 years ago"
            continue
        if rule in (_day_and_month, _year_first):
            # No part of "31 February" is a date either.
            meanings = [*meanings, *_beside(said, days[-1])] if days else [(*match.span(), [])]
        for start, end, days in meanings:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                yield from [(start, end, days)] if days else ()


def _with_offset(said: _Said, days: list[date]) -> _Meaning:
    """As in "a week from Friday"."""
    start, end = said.match.span()
    offset = _OFFSET.search(said.plain.text, max(start - 40, 0), start)
    if offset is None:
        return start, end, days
    span = _span(offset["count"] or "1", offset["unit"] or "day")
    # "For 3 days from Monday" begins on Monday.
    if re.search(r"\b(?:for|fur|por|durante|pour|pendant) \Z", said.plain.before(offset.start())):
        return start, end, days
    return offset.start(), end, [day - span if offset["back"] else day + span for day in days]


def _beside(said: _Said, known: date) -> Iterator[_Meaning]:
    """The other day of "3 to 5 March" or "March 3 or 5", which shares the month."""
    start, end = said.match.span()
    if said.match.start("day") < said.match.start("month"):
        other = _DAY_BEFORE.search(said.plain.text, max(start - 20, 0), start)
    else:
        other = _DAY_AFTER.match(said.plain.text, end)
    # Not the 2 of "May 5 and 2 more items".
    if other and other["day"].isdigit() and (other.start() < start or not _counts(replace(said, match=other))):
        day = int(other["day"])
        month = known - relativedelta(months=other.start() < start and day > known.day)
        yield other.start("day"), other.end(), _valid(month.year, month.month, day)


def dates(plain: PlainText, today: date, prefer: str | None) -> Iterator[Found]:
    for start, end, days in _meanings(plain, today, prefer):
        yield plain.found(start, end, (day.isoformat() for day in days))


def date_spans(plain: PlainText, today: date) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in _meanings(plain, today, None)]
