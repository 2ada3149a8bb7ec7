"""The arithmetic against a count that reads the wall clock once a minute, and shares no code with it."""

import random
from datetime import datetime, timedelta
from itertools import accumulate
from zoneinfo import ZoneInfo

import pytest

from ticketplan.domain.calendars import WorkingTime
from ticketplan.planner.policy.schedules import Calendar

MINUTE = timedelta(minutes=1)
DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
CHANGES = [
    ("Europe/Berlin", "2026-03-29"),
    ("Europe/Berlin", "2026-10-25"),
    ("America/Sao_Paulo", "2015-02-22"),  # back at midnight
    ("America/Sao_Paulo", "2015-10-18"),  # no midnight
    ("America/Havana", "2026-11-01"),  # two midnights
    ("America/St_Johns", "2006-10-29"),  # back at 00:01, into the day before
    ("Australia/Lord_Howe", "2026-04-05"),  # by half an hour
    ("Australia/Lord_Howe", "2026-10-04"),
    ("Pacific/Apia", "2011-12-30"),  # a day that never was
    ("Pacific/Kwajalein", "1969-09-30"),  # back by 23 hours
    ("Antarctica/Troll", "2026-03-29"),  # by two hours
    ("Europe/Dublin", "2026-10-25"),  # negative summer time
    ("Asia/Kathmandu", "1986-01-01"),
    ("UTC", "2028-02-29"),
]


def random_shifts(rng):
    """(weekday, opens, closes), often near the hours at which clocks change."""

    def minute():
        return rng.choice([0, rng.randrange(0, 240, 15), rng.randrange(1380, 1440, 15), rng.randrange(1440)])

    shifts = [(rng.randrange(7), minute(), minute() or 1440) for _ in range(rng.choice([1, 4, 12, 20]))]
    return [shift for shift in shifts if shift[1] != shift[2]] or [(6, 0, 1440)]


def calendar_of(zone, shifts, holidays):
    hours = {}
    for day, *ends in shifts:
        hours.setdefault(DAYS[day], []).append("-".join(f"{end // 60:02}:{end % 60:02}" for end in ends))
    return Calendar(timezone=zone, hours=hours, holidays=[day.isoformat() for day in holidays])


def is_open(wall, shifts, holidays):
    minute, today, yesterday = wall.hour * 60 + wall.minute, wall.date(), wall.date() - timedelta(days=1)
    for day, opens, closes in shifts:
        overnight = closes < opens
        if day == today.weekday() and today not in holidays and opens <= minute and (overnight or minute < closes):
            return True
        if overnight and day == yesterday.weekday() and yesterday not in holidays and minute < closes:
            return True
    return False


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_adding_and_measuring_equal_a_count_of_the_minutes(zone, day):
    rng = random.Random(f"{zone} {day}")
    origin = datetime.fromisoformat(f"{day}T00:00Z") - timedelta(days=3)
    walls = [(origin + index * MINUTE).astimezone(ZoneInfo(zone)) for index in range(8 * 1440)]
    assert zone == "UTC" or walls[0].utcoffset() != walls[-1].utcoffset()
    sums = 0
    for _ in range(10):
        shifts = random_shifts(rng)
        holidays = {rng.choice(walls).date() for _ in range(rng.randrange(3))}
        time = WorkingTime(calendar_of(zone, shifts, holidays))
        worked = [0, *accumulate(is_open(wall, shifts, holidays) for wall in walls)]
        closings = [i for i in range(1, len(walls)) if worked[i - 1] < worked[i] == worked[i + 1]]
        for _ in range(25):
            first, last = sorted([rng.randrange(5 * 1440), rng.choice([rng.randrange(len(walls)), *closings[:4]])])
            minutes = worked[last] - worked[first]
            assert time.between(walls[first], walls[last]) == minutes * MINUTE, (shifts, holidays, first, last)
            if not minutes:
                continue
            due = origin + worked.index(worked[last]) * MINUTE
            answer = time.explain(walls[first], minutes * MINUTE)
            assert time.add(walls[first], minutes * MINUTE) == answer.due == due, (shifts, holidays, first, last)
            assert sum((end - start for start, end in answer.stretches), timedelta()) == minutes * MINUTE
            sums += 1
    assert sums > 50
