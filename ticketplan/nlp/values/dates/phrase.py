"""Words that a rule has matched, and the arithmetic that turns them into days."""

import re
from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from ticketplan.nlp.values.dates import words
from ticketplan.nlp.values.dates.patterns import (
    AFTER_A_PREPOSITION,
    COMING,
    OR,
    look_up,
)
from ticketplan.nlp.values.plain_text import PlainText
from ticketplan.nlp.values.words import ANY_SMALL_WORD, END, START, WORD, any_of

_PAST, _FUTURE = (re.compile(rf"{START}{any_of(tense)}{END}") for tense in (words.PAST_TENSE, words.FUTURE_TENSE))
_NEARER_DAYS = 45


@dataclass(frozen=True)
class Phrase:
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
    def follows_a_preposition(self) -> bool:
        return AFTER_A_PREPOSITION.search(self.before) is not None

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
        return 1 if re.fullmatch(COMING, self[part]) else look_up(words.SHIFTS, self[part])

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
            return valid(year_of(year, self.today), month, day)
        if self["years"]:
            return valid(self.today.year + self.shift("years"), month, day)
        # Far enough for 29 February.
        days = [one for year in range(-4, 5) for one in valid(self.today.year + year, month, day)]
        return self._by_weekday([one for one in days if abs(one - self.today).days < 366]) or self.nearest(days)

    def in_some_month(self) -> list[date]:
        if self["months"]:
            month = self.today + relativedelta(months=self.shift("months"))
            return valid(month.year, month.month, self.day)
        months = [self.today + relativedelta(months=months) for months in range(-2, 3)]
        days = [one for month in months for one in valid(month.year, month.month, self.day)]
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
        others = re.findall(rf"\b([0-9]{{1,3}}){OR}\Z", before)
        others += re.findall(r"\A or ([0-9]{1,3})\b(?! [a-z])", self.after)
        return [span_of(count, self["unit"]) for count in dict.fromkeys((self["count"], *others))]


def span_of(count: str, unit: str) -> relativedelta:
    times, days = int(count) if count.isdigit() else 1, look_up(words.UNITS, unit)
    if days in (words.MONTH, words.YEAR):
        return relativedelta(months=times * (12 if days == words.YEAR else 1))
    return relativedelta(days=times * days)


def year_of(digits: str, today: date) -> int:
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) <= today.year % 100 + 20 else 1900)


def valid(year: int, month: int, day: int) -> list[date]:
    is_valid = 1900 <= year < 2200 and 1 <= month <= 12 and 1 <= day <= monthrange(year, month)[1]
    return [date(year, month, day)] if is_valid else []


def counts_something(said: Phrase) -> bool:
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
