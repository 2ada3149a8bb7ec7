"""Working-time arithmetic. A moment is working time if the calendar's wall clock then reads inside its hours."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.regions import public_holidays, time_zone
from ticketplan.planner.policy.schedules import DAY_MINUTES, Calendar, names_file, names_region

HORIZON_YEARS = 100

_HORIZON = timedelta(days=365.25 * HORIZON_YEARS)
_DAY = timedelta(days=1)
_TICK = timedelta(microseconds=1)
_NOTHING = timedelta(0)


class OutOfReach(UsageError):
    """The answer lies too far ahead, or outside the years that can be counted."""

    def __init__(self) -> None:
        super().__init__(f"Working time is counted up to {HORIZON_YEARS} years ahead, and within the years 2 to 9998.")


class Stretch(NamedTuple):
    """Unbroken working time, in UTC."""

    start: datetime
    end: datetime


class SkippedDay(NamedTuple):
    day: date
    holiday: str | None
    """Its name, which may be empty. None if the calendar is closed on this day of every week."""


@dataclass(frozen=True)
class Explanation:
    due: datetime
    stretches: tuple[Stretch, ...]
    skipped: tuple[SkippedDay, ...]


class WorkingTime:
    """The open time of a calendar. None is always open. Times must have a zone, and come back in UTC."""

    def __init__(self, calendar: Calendar | None) -> None:
        calendar = calendar or Calendar()
        if any(map(names_file, calendar.holidays)):
            raise UsageError("This calendar names an .ics file that was never read; publish the policy again.")
        self.zone = time_zone(calendar.timezone)
        self._shifts = calendar.shifts()
        self._dates = calendar.dated_holidays()
        self._regions = [holiday for holiday in calendar.holidays if names_region(holiday)]
        self._always_open = not calendar.holidays and all(
            self._hours(weekday, True, True) == [(0, DAY_MINUTES)] for weekday in range(7)
        )

    def add(self, start: datetime, duration: timedelta) -> datetime:
        """The first moment at which `duration` of working time has passed since `start`. Raises OutOfReach."""
        due = _in_utc(start)
        for stretch in self._spend(due, duration):
            due = stretch.end
        return due

    def between(self, start: datetime, end: datetime, *, at_most: timedelta = timedelta.max) -> timedelta:
        """The working time from `start` to `end`: none if `end` is earlier. Counting stops at `at_most`."""
        total = _NOTHING
        for opens, closes in self._open(_in_utc(start), _in_utc(end)):
            total += closes - opens
            if total >= at_most:
                return at_most
        return total

    def explain(self, start: datetime, duration: timedelta) -> Explanation:
        """How `add` comes to its answer."""
        start = _in_utc(start)
        stretches: list[Stretch] = []
        for stretch in self._spend(start, duration):
            if stretches and stretches[-1].end == stretch.start:
                stretch = Stretch(stretches.pop().start, stretch.end)
            stretches.append(stretch)
        due = stretches[-1].end if stretches else start
        days = () if self._always_open else dict.fromkeys(day for day, _, _ in self._days(start, due))
        return Explanation(due, tuple(stretches), tuple(filter(None, map(self._skipped, days))))

    def holiday(self, day: date) -> str | None:
        """Its name, which may be empty, or None if it is no holiday."""
        for code in () if self._dates.get(day) else self._regions:
            if name := public_holidays(code, day.year).get(day):
                return name
        return self._dates.get(day)

    def _skipped(self, day: date) -> SkippedDay | None:
        if self._shifts[day.weekday()]:
            name = self.holiday(day)
            return None if name is None else SkippedDay(day, name)
        return None if self._hours_on(day) else SkippedDay(day, None)

    def _spend(self, start: datetime, left: timedelta) -> Iterator[Stretch]:
        if left < _NOTHING:
            raise ValueError("A duration cannot be negative.")
        if not left:
            return
        if not 1 < start.year < date.max.year:
            raise OutOfReach
        last = datetime(date.max.year, 1, 1, tzinfo=UTC)
        for opens, closes in self._open(start, start + min(_HORIZON, last - start)):
            if closes - opens >= left:
                yield Stretch(opens, opens + left)
                return
            left -= closes - opens
            yield Stretch(opens, closes)
        raise OutOfReach

    def _open(self, start: datetime, end: datetime) -> Iterator[Stretch]:
        if self._always_open:
            yield Stretch(start, max(start, end))
            return
        for day, midnight, within in self._days(start, end):
            for first, last in self._hours_on(day):
                opens = max(within.start, midnight + timedelta(minutes=first))
                closes = min(within.end, midnight + timedelta(minutes=last))
                if opens < closes:
                    yield Stretch(opens, closes)

    def _days(self, start: datetime, end: datetime) -> Iterator[tuple[date, datetime, Stretch]]:
        """Cuts time at each local midnight and clock change, and gives each piece's date and midnight by its offset.

        The walk is in UTC and only converts from UTC, which is never ambiguous, so gaps and folds are no special case.
        """
        while start < end:
            if not 1 < start.year < date.max.year:
                raise OutOfReach
            offset = self._offset(start)
            day = (start + offset).date()
            midnight = datetime(day.year, day.month, day.day, tzinfo=UTC) - offset
            stop = min(end, midnight + _DAY)
            if self._offset(stop - _TICK) != offset:
                stop = self._clock_change(start, stop)
            yield day, midnight, Stretch(start, stop)
            start = stop

    def _offset(self, moment: datetime) -> timedelta:
        return moment.astimezone(self.zone).utcoffset() or _NOTHING

    def _clock_change(self, before: datetime, after: datetime) -> datetime:
        offset = self._offset(before)
        while after - before > _TICK:
            middle = before + (after - before) // 2
            before, after = (middle, after) if self._offset(middle) == offset else (before, middle)
        return after

    def _hours_on(self, day: date) -> list[tuple[int, int]]:
        return self._hours(day.weekday(), self.holiday(day) is None, self.holiday(day - _DAY) is None)

    def _hours(self, weekday: int, works: bool, worked_the_day_before: bool) -> list[tuple[int, int]]:
        """The open minutes of one date. A shift that runs past midnight belongs to the day on which it began."""
        spans = [(opens, min(closes, DAY_MINUTES)) for opens, closes in self._shifts[weekday]] if works else []
        if worked_the_day_before:
            spans += [(0, closes - DAY_MINUTES) for _, closes in self._shifts[weekday - 1] if closes > DAY_MINUTES]
        merged: list[tuple[int, int]] = []
        for opens, closes in sorted(spans):
            if merged and opens <= merged[-1][1]:
                opens, closes = merged[-1][0], max(merged.pop()[1], closes)
            merged.append((opens, closes))
        return merged


def _in_utc(moment: datetime) -> datetime:
    # Python adds, subtracts and compares times of one zone by the wall clock, which is wrong across a clock change.
    if moment.tzinfo is None:
        raise ValueError("A time needs its zone.")
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise OutOfReach from None
