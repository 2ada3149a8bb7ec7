"""Checks that a policy's calendars can be counted in, and that its SLA targets mean one thing and can fall due."""

import json
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any

from ticketplan.planner.errors import Finding, quoted
from ticketplan.planner.policy.durations import format_duration, format_hours, parse_duration, total_of
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.regions import region, time_zone
from ticketplan.planner.policy.requests import compiler
from ticketplan.planner.policy.schedules import DAY_MINUTES, TARGETS, Calendar, names_region

_LONGEST_TARGET_YEARS = 50
_WEEK_MINUTES = 7 * DAY_MINUTES


def calendar_findings(policy: Policy) -> Iterator[Finding]:
    try:
        time_zone(policy.timezone)
    except ValueError as error:
        yield ("timezone",), str(error)
    weekly = {name: _open_each_week(calendar) for name, calendar in policy.calendars.items()}
    for name, calendar in policy.calendars.items():
        try:
            time_zone(calendar.timezone)
        except ValueError as error:
            yield ("calendars", name, "timezone"), str(error)
        if not weekly[name]:
            advice = "Give some, such as {mon-fri: 09:00-17:00}, or leave 'hours' out to be always open"
            yield ("calendars", name, "hours"), f"the calendar {quoted(name)} has no open hours. {advice}"
        for index, holiday in enumerate(calendar.holidays):
            try:
                if names_region(holiday):
                    region(holiday)
            except ValueError as error:
                yield ("calendars", name, "holidays", index), str(error)
    for index, sla in enumerate(policy.slas):
        for key in TARGETS:
            target, week = getattr(sla, key), weekly.get(sla.calendar or "")
            if target and week and target / week > 52 * _LONGEST_TARGET_YEARS:
                cause = f"{quoted(sla.calendar)} is open for {format_duration(week)} a week"
                yield ("slas", index, key), f"'{key}' would take over {_LONGEST_TARGET_YEARS} years, as {cause}"


def ambiguous_targets(policy: Policy, written: Mapping[str, Any]) -> Iterator[Finding]:
    """Of the text alone: a stored policy has `2d` for `48h` too, and keeps that meaning."""
    for index, sla in enumerate(policy.slas):
        if calendar := policy.calendars.get(sla.calendar or ""):
            for key in TARGETS:
                if getattr(sla, key) and (doubt := ambiguity(written["slas"][index][key], calendar)):
                    yield ("slas", index, key), f"'{key}': {doubt} For time on the clock, leave 'calendar' out"


def ambiguity(written: str, calendar: Calendar) -> str | None:
    """What to write instead, if the length has days or weeks and the calendar's are shorter than the clock's."""
    week = _open_each_week(calendar)
    if not week:
        return None
    day = week / sum(map(bool, calendar.shifts()))
    working = {"d": min(day, timedelta(days=1)), "w": week}
    as_stored, as_worked = parse_duration(written), total_of(written, working)
    if as_stored == as_worked:
        return None
    return (
        f"{written.strip()} is ambiguous, as the calendar's working day has {format_hours(_to_the_minute(day))}. "
        f"Write {format_hours(_to_the_minute(as_worked))} for {round(as_worked / day, 1):g} of those days, "
        f"or {format_hours(as_stored)} for {round(as_stored / day, 1):g} of them."
    )


def as_written(policy: Policy) -> dict[str, Any]:
    """The stored policy as data that can be published again, to the same hash."""
    document: dict[str, Any] = json.loads(compiler.as_written(policy).canonical())
    for sla, shown in zip(policy.slas, document.get("slas", ()), strict=True):
        if sla.calendar:
            shown.update({key: format_hours(getattr(sla, key)) for key in TARGETS if key in shown})
    return document


def _to_the_minute(length: timedelta) -> timedelta:
    return timedelta(minutes=max(1, round(length / timedelta(minutes=1))))


def _open_each_week(calendar: Calendar) -> timedelta:
    if "hours" in calendar.model_fields_set and not calendar.hours:
        return timedelta(0)
    minutes = 0  # A bit for each, so that shifts which overlap count once.
    for day, shifts in enumerate(calendar.shifts()):
        for opens, closes in shifts:
            minutes |= ((1 << closes) - (1 << opens)) << day * DAY_MINUTES
    return timedelta(minutes=(minutes % (1 << _WEEK_MINUTES) | minutes >> _WEEK_MINUTES).bit_count())
