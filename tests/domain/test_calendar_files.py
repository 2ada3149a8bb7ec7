from datetime import date

import pytest

from ticketplan.domain.calendars import WorkingTime
from ticketplan.importers.holiday_files import MAX_BYTES, read_holidays
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.policy_files import load_policy

EVE = "SUMMARY:Christmas Eve|DTSTART;VALUE=DATE:20261224"
POLICY = "version: 1\nname: x\ncalendars:\n  office:\n    holidays:\n      - days.ics\n      - DE\n"


def ics(*events):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", *(f"BEGIN:VEVENT|{event}|END:VEVENT" for event in events)]
    return "|".join([*lines, "END:VCALENDAR", ""]).replace("|", "\r\n")


@pytest.fixture
def read(tmp_path):
    def days(*events, change=str):
        (tmp_path / "days.ics").write_bytes(change(ics(*events)).encode())
        return {day.isoformat(): name for day, name in read_holidays(tmp_path / "days.ics")}

    return days


@pytest.mark.parametrize(
    ("dates", "last"),
    [
        ("DTSTART;VALUE=DATE:20261224", 24),
        ("DTSTART:20261224|DTEND:20261224", 24),
        ("DTSTART;VALUE=DATE:20261224|DTEND;VALUE=DATE:20261227", 26),
        ("DTSTART;VALUE=DATE:20261224|DURATION:P2D", 25),
        ("DTSTART;TZID=Europe/Berlin:20261224T000000|DTEND;TZID=Europe/Berlin:20261226T000000", 25),
        ("DTSTART:20261224T000000|DTEND:20261225T235959", 25),
        ("DTSTART;VALUE=DATE:20261224|RDATE;VALUE=DATE:20261225,20261226", 26),
        ("DTSTART;VALUE=DATE:20261224|RRULE:FREQ=DAILY;UNTIL=20261226T230000Z", 26),
    ],
)
def test_an_event_takes_each_of_its_days(read, dates, last):
    assert read(f"SUMMARY:Closed|{dates}") == {f"2026-12-{day}": "Closed" for day in range(24, last + 1)}


def test_a_repeating_event_is_written_out_with_its_exceptions(read):
    days = read(
        "UID:1|SUMMARY:Thanksgiving|DTSTART:19701126|RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH|EXDATE:20271125",
        "UID:1|RECURRENCE-ID:20281123|SUMMARY:Moved|DTSTART:20281124",
        "UID:1|RECURRENCE-ID:20291122|DTSTART:20291122|STATUS:CANCELLED",
    )
    assert [day for day in days if "2026" < day < "2031"] == ["2026-11-26", "2028-11-24", "2030-11-28"]
    assert [day[:4] for day in [*list(days)[:2], max(days)]] == ["1970", "2000", "2060"]


@pytest.mark.parametrize(
    "mark",
    [
        "STATUS:CANCELLED",
        "DESCRIPTION:Observance\\nTo hide observances\\, go to the settings",
        "DESCRIPTION:Gedenktag",
        "CATEGORIES:Germany,Observances",
        "SUMMARY:St Martin (Not a Public Holiday)",
    ],
)
def test_cancelled_events_and_observances_are_no_days_off(read, mark):
    assert read(EVE, f"DTSTART;VALUE=DATE:20261111|{mark}") == {"2026-12-24": "Christmas Eve"}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\r\n", "\n"),
        lambda text: text.replace("\r\n", "\r\n\r\n"),
        lambda text: text.replace("Christ", "Chr\r\n ist"),
        lambda text: text.replace("SUMMARY", "summary;LANGUAGE=en"),
        lambda text: text + text,
        lambda text: text.replace("\r\n", "  \r"),
        lambda text: text.replace(" Eve", " \r\n Eve"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, change):
    assert read(EVE, change=change) == {"2026-12-24": "Christmas Eve"}


@pytest.mark.parametrize(
    ("dates", "words"),
    [
        ("DTSTART:20261224T120000|DTEND:20261224T130000", "on 2026-12-24 covers part of a day"),
        ("DTSTART:20261224T000000|DTEND:20261224T130000", "covers part of a day"),
        ("UID:1", "has no DTSTART"),
        ("DTSTART:24.12.2026", "has a DTSTART that cannot be read"),
        ("DTSTART:20261224|DTSTART:20261225", "given twice"),
        ("DTSTART:20261224|DTEND:20261220", "ends before it starts"),
        ("DTSTART:20261224|DTEND:90001220", "past 10,000 days off"),
        ("DTSTART:99991230|DURATION:P9D", "runs past the year 9999"),
        ("DTSTART:20261224|RRULE:FREQ=SECONDLY", "more than once a day"),
        ("DTSTART:20261224|RRULE:FREQ=DAILY;INTERVAL=0", "more than once a day"),
        ("DTSTART:20261224|RRULE:FREQ=YEARLY;RSCALE=CHINESE", "cannot be followed"),
    ],
)
def test_an_event_that_is_no_whole_day_is_refused_by_name(read, dates, words):
    with pytest.raises(ValueError, match=f"days.ics: the event 'Lunch' .*{words}"):
        read(f"SUMMARY:Lunch|{dates}")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<html>Sign in</html>", "not a whole iCalendar file"),
        (ics(EVE)[:-20], "not a whole iCalendar file"),
        (ics(), "has no days off"),
        (" " * (MAX_BYTES + 1), "is over"),
        (None, "Did you mean 'day.ics'"),
    ],
    ids=["a page", "cut short", "no events", "too large", "misspelt"],
)
def test_an_unusable_file_is_refused_on_the_line_that_names_it(tmp_path, content, words):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / ("days.ics" if content else "day.ics")).write_text(content or "")
    with pytest.raises(PolicyError, match=f"policy.yaml:6: .*days.ics.*{words}"):
        load_policy(tmp_path)


@pytest.mark.parametrize(
    "mark",
    [
        "SUMMARY:Epiphany (regional holiday)",
        "SUMMARY:Epiphany (Regional Holiday)",
        "SUMMARY:Epiphany|CATEGORIES:Germany,Regional Holidays",
    ],
)
def test_a_holiday_of_some_regions_is_refused_since_the_team_may_work_then(read, mark):
    with pytest.raises(ValueError, match=r"days\.ics: the event 'Epiphany.* only in some regions.*DE-BY"):
        read(EVE, f"DTSTART;VALUE=DATE:20260106|{mark}")
    assert read(EVE, f"DTSTART;VALUE=DATE:20260106|{mark}|STATUS:CANCELLED") == {"2026-12-24": "Christmas Eve"}


def test_a_loaded_policy_holds_the_dates_and_names_no_file(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "days.ics").write_text(ics(EVE, "SUMMARY:From\\n\x1b team.ics|DTSTART:20261231"))
    policy = load_policy(tmp_path)
    (tmp_path / "days.ics").write_text(ics(EVE))

    assert policy.calendars["office"].holidays == ("2026-12-24 Christmas Eve", "DE", "2026-12-31 From teamics")
    assert parse_policy(policy.canonical(), "stored") == policy != load_policy(tmp_path)
    stored = Policy.from_canonical(policy.canonical()).calendars["office"]
    assert WorkingTime(stored).holiday(date(2026, 12, 24)) == "Christmas Eve"


def test_the_entries_after_a_file_keep_their_lines(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY.replace("DE", "XQ"))
    (tmp_path / "days.ics").write_text(ics(f"{EVE}|DURATION:P9D"))
    with pytest.raises(PolicyError, match=r"policy\.yaml:7: unknown country 'XQ'"):
        load_policy(tmp_path)
