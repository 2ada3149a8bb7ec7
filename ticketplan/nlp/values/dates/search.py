"""Runs the rules over a text. Of two matches that overlap, the longer wins."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from dateutil.relativedelta import relativedelta

from ticketplan.domain.extraction import Found
from ticketplan.nlp.values.dates import words
from ticketplan.nlp.values.dates.patterns import (
    OR,
    PARTS,
    THE,
    one_of,
)
from ticketplan.nlp.values.dates.phrase import Phrase, counts_something, span_of, valid
from ticketplan.nlp.values.dates.rules import RULES, day_and_month, year_first
from ticketplan.nlp.values.plain_text import PlainText
from ticketplan.nlp.values.words import START

_Meaning = tuple[int, int, list[date]]
_OFFSET = re.compile(
    rf"{START}(?:{PARTS['SPAN']}|the day|el dia|le jour|am tag) "
    r"(?:(?P<back>before|vor|antes del?|avant)|from|after|nach|ab|despues del?|desde|a partir d[eu']l?|apres)"
    rf" ?(?:{THE} )?\Z"
)
_A_WEEK = re.compile(r"\b(?:week of|woche vom|semana del|semaine du) (?:the )?\Z")
_DAY_BEFORE = re.compile(rf"{START}{PARTS['DAY']}(?={OR}(?:{THE} )?\Z)")
_DAY_AFTER = re.compile(
    rf"{OR}(?:the )?{PARTS['DAY']}(?![.,:/]?[0-9]|[ ]?(?:[ap]\.?m\b|[月点]|(?:of )?{one_of(words.MONTHS)}\b))[日号]?"
)


def _meanings(plain: PlainText, today: date, prefer: str | None) -> Iterator[_Meaning]:
    matches = [(match, rule) for pattern, rule in RULES for match in pattern.finditer(plain.text)]
    taken = bytearray(len(plain.text))
    for match, rule in sorted(matches, key=lambda pair: -len(pair[0][0])):
        if any(taken[match.start() : match.end()]) or _A_WEEK.search(plain.before(match.start())):
            continue
        said = Phrase(match, plain, today, prefer)
        try:
            meanings = [_with_offset(said, days)] if (days := rule(said)) else []
        except (ValueError, OverflowError):  # "9999 years ago"
            continue
        if rule in (day_and_month, year_first):
            # No part of "31 February" is a date either.
            meanings = [*meanings, *_beside(said, days[-1])] if days else [(*match.span(), [])]
        for start, end, days in meanings:
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                yield from [(start, end, days)] if days else ()


def _with_offset(said: Phrase, days: list[date]) -> _Meaning:
    """As in "a week from Friday"."""
    start, end = said.match.span()
    offset = _OFFSET.search(said.plain.text, max(start - 40, 0), start)
    if offset is None:
        return start, end, days
    span = span_of(offset["count"] or "1", offset["unit"] or "day")
    # "For 3 days from Monday" begins on Monday.
    if re.search(r"\b(?:for|fur|por|durante|pour|pendant) \Z", said.plain.before(offset.start())):
        return start, end, days
    return offset.start(), end, [day - span if offset["back"] else day + span for day in days]


def _beside(said: Phrase, known: date) -> Iterator[_Meaning]:
    """The other day of "3 to 5 March" or "March 3 or 5", which shares the month."""
    start, end = said.match.span()
    if said.match.start("day") < said.match.start("month"):
        other = _DAY_BEFORE.search(said.plain.text, max(start - 20, 0), start)
    else:
        other = _DAY_AFTER.match(said.plain.text, end)
    # Not the 2 of "May 5 and 2 more items".
    if other and other["day"].isdigit() and (other.start() < start or not counts_something(replace(said, match=other))):
        day = int(other["day"])
        month = known - relativedelta(months=other.start() < start and day > known.day)
        yield other.start("day"), other.end(), valid(month.year, month.month, day)


def dates(plain: PlainText, today: date, prefer: str | None) -> Iterator[Found]:
    for start, end, days in _meanings(plain, today, prefer):
        yield plain.found(start, end, (day.isoformat() for day in days))


def date_spans(plain: PlainText, today: date) -> list[tuple[int, int]]:
    return [(start, end) for start, end, _ in _meanings(plain, today, None)]
