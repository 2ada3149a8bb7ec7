"""Reads the days off from an iCalendar (.ics) file."""

import re
import warnings
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from ticketplan.planner.errors import nearest, quoted

MAX_BYTES = 4 * 1024 * 1024
MAX_DAYS = 10_000
REPEAT_YEARS = range(2000, 2061)
"""Fixed, since a file must give the same policy, and so the same hash, whenever it is read."""

_MAX_REPEATS = 100_000
_DAY = timedelta(days=1)
_OBSERVANCE = re.compile(r"observances?|gedenktage?|not a public holiday", re.IGNORECASE)
_REGIONAL = re.compile(r"regional holidays?", re.IGNORECASE)


def read_holidays(path: Path) -> list[tuple[date, str]]:
    """Each date once, in order, with its name. Raises ValueError, naming the file and the event."""
    events = _events(path)
    # An event with a RECURRENCE-ID moves or cancels one day of the repeating event with its UID.
    replaced: dict[str, list[Any]] = {}
    for event in events:
        if "RECURRENCE-ID" in event:
            replaced.setdefault(str(event.get("UID")), []).append(event["RECURRENCE-ID"])
    names: dict[date, set[str]] = {}
    for event in filter(_is_day_off, events):
        name = str(event.get("SUMMARY", "")).strip()
        try:
            # A country's feed lists every region's holidays, and each would put deadlines off by a day.
            if _is_marked(event, _REGIONAL):
                raise ValueError(
                    "is a holiday only in some regions; name yours in place of the file, as in DE-BY, "
                    "or remove the event or its mark 'regional holiday'"
                )
            for day in _days(event, [] if "RECURRENCE-ID" in event else replaced.get(str(event.get("UID")), [])):
                names.setdefault(day, set()).add(name)
                if len(names) > MAX_DAYS:
                    raise ValueError(f"takes the file past {MAX_DAYS:,} days off; keep only the holidays")
        except OverflowError:
            raise ValueError(f"{path}: the event {quoted(name)} runs past the year 9999; correct its dates") from None
        except ValueError as error:
            raise ValueError(f"{path}: the event {quoted(name)} {error}") from None
    if not names:
        raise ValueError(f"{path} has no days off (cancelled events and observances do not count); take it out")
    return [(day, "; ".join(sorted(names[day] - {""}))) for day in sorted(names)]


def _events(path: Path) -> list[Any]:
    from icalendar import Calendar

    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except FileNotFoundError:
        close = nearest(path.name, (sibling.name for sibling in path.parent.glob("*.[iI][cC][sS]")), cutoff=0.6)
        advice = f" Did you mean '{close}'?" if close else " Save it beside the policy; an address is not fetched."
        raise ValueError(f"{path}: there is no such file.{advice}") from None
    except OSError as error:
        raise ValueError(f"{path} cannot be read ({error.strerror})") from None
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES:,} bytes; export only the holidays")
    # An editor may leave spaces after END:VEVENT. Those before a folded line's break are part of its text.
    lines = re.sub(rb"\n[ \t]", b"", b"\n".join(content.splitlines())).splitlines()
    try:
        with warnings.catch_warnings(action="ignore"):
            calendars = Calendar.from_ical(b"\n".join(map(bytes.rstrip, lines)), multiple=True)
    except (ValueError, LookupError, TypeError, AttributeError, OSError):
        calendars = []
    if not calendars:
        raise ValueError(f"{path} is not a whole iCalendar file in UTF-8; export it again")
    return [event for calendar in calendars for event in calendar.walk("VEVENT")]


def _is_day_off(event: Any) -> bool:
    cancelled = str(event.get("STATUS", "")).strip().upper() == "CANCELLED"
    return not cancelled and not _is_marked(event, _OBSERVANCE)


def _is_marked(event: Any, words: re.Pattern[str]) -> bool:
    marks = str(event.get("DESCRIPTION", "")).strip().splitlines()[:1]
    marks += re.findall(r"\(([^()]*)\)", str(event.get("SUMMARY", "")))
    marks += [str(category) for listed in _all(event, "CATEGORIES") for category in getattr(listed, "cats", ())]
    return any(words.fullmatch(mark.strip()) for mark in marks)


def _days(event: Any, replaced: list[Any]) -> Iterator[date]:
    for key, _ in event.errors:
        if key in (None, "DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE"):
            raise ValueError(f"has a {key or 'line'} that cannot be read; export the file again")
    if "DTSTART" not in event:
        raise ValueError("has no DTSTART; give it a date")
    first = _wall_time(event["DTSTART"])
    length = _length(event, first)
    starts = {first.date(), *_listed(event, "RDATE")}
    for rule in _all(event, "RRULE"):
        starts.update(_repeats(rule, first))
    starts -= {*_listed(event, "EXDATE"), *(_wall_time(moved).date() for moved in replaced)}
    for start in sorted(starts):
        yield from (start + offset * _DAY for offset in range(length))


def _length(event: Any, first: datetime) -> int:
    """In days. The end is the day after the last one, though many files give a single day as its own end."""
    timed = isinstance(event["DTSTART"].dt, datetime)
    length = _wall_time(event["DTEND"]) - first if "DTEND" in event else getattr(event.get("DURATION"), "dt", _DAY)
    if not isinstance(length, timedelta) or length < timedelta(0):
        raise ValueError("ends before it starts; correct its dates")
    days, rest = divmod(length + timedelta(minutes=1), _DAY)
    # A lunch break or half a day that was taken as a whole day off would move deadlines with no visible reason.
    if timed and (first.time() != time() or rest > timedelta(minutes=1) or (length and not days)):
        raise ValueError(f"on {first.date()} covers part of a day; make it an all-day event, or remove it")
    return max(days, 1)


def _repeats(rule: Any, first: datetime) -> Iterator[date]:
    from dateutil.rrule import rrulestr

    daily_at_most = set(rule.get("FREQ", ())) <= {"DAILY", "WEEKLY", "MONTHLY", "YEARLY"}
    if not daily_at_most or any(interval < 1 for interval in rule.get("INTERVAL", ())):
        raise ValueError("repeats more than once a day; make it an all-day event, or remove it")
    try:
        every = rrulestr(rule.to_ical().decode(), dtstart=first, ignoretz=True)
        repeats = list(islice(takewhile(lambda at: at.year <= REPEAT_YEARS[-1], every), _MAX_REPEATS + 1))
    except (ValueError, TypeError, LookupError):
        raise ValueError("has an RRULE that cannot be followed; list its dates instead") from None
    if len(repeats) > _MAX_REPEATS:
        raise ValueError(f"repeats more than {_MAX_REPEATS:,} times; list its dates instead")
    return (at.date() for at in repeats if at.year in REPEAT_YEARS)


def _listed(event: Any, key: str) -> Iterator[date]:
    return (_wall_time(item).date() for line in _all(event, key) for item in line.dts)


def _wall_time(written: Any) -> datetime:
    value = getattr(written, "dt", None)
    if not isinstance(value, date):
        raise ValueError("has a date that is given twice or is no date; export the file again")
    return datetime.combine(value, value.time() if isinstance(value, datetime) else time())


def _all(event: Any, key: str) -> list[Any]:
    found = event.get(key, [])
    return found if isinstance(found, list) else [found]
