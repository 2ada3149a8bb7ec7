from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.small_policies import small
from ticketplan.domain.calendars import OutOfReach, WorkingTime
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.schedules import Calendar

at = datetime.fromisoformat
HOUR = timedelta(hours=1)
OFFICE = {"mon-fri": "09:00-17:00"}


def working(zone="UTC", **more):
    return WorkingTime(Calendar(timezone=zone, **more))


def test_a_deadline_over_the_weekend_on_which_the_clocks_go_forward():
    berlin = working("Europe/Berlin", hours=OFFICE)
    assert berlin.add(at("2026-03-27T16:00+01:00"), 2 * HOUR) == at("2026-03-30T08:00Z")


@pytest.mark.parametrize("holidays", [[], ["2015-12-25"]])
def test_a_day_on_which_the_clocks_go_back_at_midnight_has_25_hours(holidays):
    zone = ZoneInfo("America/Sao_Paulo")
    start, end = datetime(2015, 2, 21, tzinfo=zone), datetime(2015, 2, 22, tzinfo=zone)
    assert working(zone.key, holidays=holidays).between(start, end) == 25 * HOUR


def test_24_hours_are_elapsed_hours_even_from_a_time_in_the_zone():
    due = working("Europe/Berlin").add(datetime(2026, 3, 28, 12, tzinfo=ZoneInfo("Europe/Berlin")), 24 * HOUR)
    assert (due, due.tzinfo) == (at("2026-03-29T11:00Z"), UTC)


def test_a_calendar_with_one_day_a_week_does_not_make_a_ticket_overdue_at_once():
    assert working(hours={"tue": "08:00-17:00"}).add(at("2026-06-03T10:00Z"), 10 * HOUR) == at("2026-06-16T09:00Z")


def test_a_lunch_break_is_not_counted():
    split = working(hours={"mon-fri": ["09:00-13:00", "14:00-18:00"]})
    assert split.add(at("2026-06-01T12:30Z"), 2 * HOUR) == at("2026-06-01T15:30Z")


def test_an_observance_moves_no_deadline_and_a_listed_holiday_is_named():
    opened = at("2026-11-10T16:00+01:00")
    assert working("Europe/Berlin", hours=OFFICE, holidays="DE").add(opened, 4 * HOUR) == at("2026-11-11T12:00+01:00")

    answer = working("Europe/Berlin", hours=OFFICE, holidays="2026-11-11 St Martin").explain(opened, 4 * HOUR)
    assert (answer.due, answer.skipped) == (at("2026-11-12T12:00+01:00"), ((date(2026, 11, 11), "St Martin"),))


def test_time_that_runs_out_at_closing_is_due_at_closing():
    office, friday = working(hours=OFFICE), at("2026-06-05T16:00Z")
    assert office.add(friday, HOUR) == at("2026-06-05T17:00Z")
    assert office.add(friday, HOUR + timedelta(microseconds=1)) == at("2026-06-08T09:00:00.000001Z")


def test_a_subdivision_has_its_own_holidays_whatever_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    epiphany = date(2031, 1, 6)
    assert (working(holidays="DE").holiday(epiphany), working(holidays="de-by").holiday(epiphany)) == (None, "Epiphany")


def test_a_holiday_takes_the_whole_night_shift_that_begins_on_it():
    nights = working(hours={"mon-fri": "22:00-06:00"}, holidays="2026-06-02")
    answer = nights.explain(at("2026-06-01T12:00Z"), 9 * HOUR)

    assert answer.stretches == (
        (at("2026-06-01T22:00Z"), at("2026-06-02T06:00Z")),
        (at("2026-06-03T22:00Z"), at("2026-06-03T23:00Z")),
    )
    assert answer.skipped == ((date(2026, 6, 2), ""),)


@pytest.mark.parametrize(
    ("day", "span", "minutes"),
    [
        ("2026-03-29", "02:30-04:00", 60),
        ("2026-03-29", "01:00-02:30", 60),
        ("2026-03-29", "02:10-02:50", 0),
        ("2026-10-25", "02:30-04:00", 120),
        ("2026-10-25", "01:00-02:30", 120),
    ],
)
def test_a_shift_that_meets_a_clock_change_is_open_while_the_wall_clock_is_inside_it(day, span, minutes):
    midnight = at(f"{day}T00:00Z")
    counted = working("Europe/Berlin", hours={"sun": span}).between(midnight - 6 * HOUR, midnight + 6 * HOUR)
    assert counted == timedelta(minutes=minutes)


def test_no_time_lies_between_a_moment_and_an_earlier_one():
    for time in (working(hours=OFFICE), WorkingTime(None)):
        assert time.between(at("2026-06-02T12:00Z"), at("2026-06-01T12:00Z")) == timedelta(0)


def test_an_always_open_calendar_looks_at_no_day(monkeypatch):
    monkeypatch.delattr(WorkingTime, "_days")
    start, decade = at("2026-01-01T00:00Z"), timedelta(days=3650)
    for time in (WorkingTime(None), working("Europe/Berlin", hours={"mon-sun": ["06:00-18:00", "18:00-06:00"]})):
        assert (time.add(start, decade), time.between(start, start + decade)) == (start + decade, decade)


@pytest.mark.parametrize("start", ["2026-01-01T00:00Z", "9998-12-01T00:00Z", "9999-12-31T23:00Z", "0001-01-01T00:00Z"])
def test_a_deadline_that_cannot_be_reached_is_an_error_and_not_a_hang(start):
    with pytest.raises(OutOfReach):
        working("America/New_York", hours={"mon": "09:00-09:01"}).add(at(start), timedelta(days=3650))


def test_a_time_without_a_zone_is_refused():
    with pytest.raises(ValueError, match="zone"):
        WorkingTime(None).add(at("2026-01-01T00:00"), HOUR)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hours: {}", "has no open hours"),
        ("hours: {mon-fri: [], sat: []}", "has no open hours"),
        ("timezone: Europe/Berln", "Did you mean 'Europe/Berlin'?"),
        ("timezone: Berlin", "Did you mean 'Europe/Berlin'?"),
        ("timezone: localtime", "unknown time zone"),
        ("timezone: Europe", "unknown time zone"),
        ("holidays: [GER]", "unknown country 'GER'"),
        ("holidays: DE-BAY", "Did you mean 'DE-BY'?"),
        ("holidays: [SE-AB]", "Write SE."),
        ("holidays: [24.12.2026]", "must be a date such as 2026-12-24"),
    ],
)
def test_a_calendar_that_cannot_be_counted_in_is_refused_on_load(line, words):
    with pytest.raises(PolicyError) as refusal:
        small(f"calendars:\n  office:\n    {line}\n")
    [problem] = refusal.value.problems
    assert (problem.file, problem.line) == ("small.yaml", 5)
    assert words in problem.message


def test_a_target_that_would_never_fall_due_is_refused_on_load():
    with pytest.raises(PolicyError, match=r"small\.yaml:4: 'resolution' would take over 50 years.* 2m a week"):
        small(
            "calendars: {c: {hours: {sun: 23:59-00:01, mon: 00:00-00:01}}}\n"
            "slas: [{name: a, calendar: c, resolution: 216h}]"
        )


def test_a_zone_may_be_in_any_letter_case_and_absent_hours_are_always_open():
    time = WorkingTime(small("calendars: {c: {timezone: europe/berlin}}").calendars["c"])
    assert (str(time.zone), time.add(at("2026-06-06T03:00Z"), HOUR)) == ("Europe/Berlin", at("2026-06-06T04:00Z"))
