import json

import pytest
from typer.testing import CliRunner

from tests.support.servers import free_ports
from tests.support.tenant import ticketplan
from ticketplan.cli import sla
from ticketplan.domain.errors import UsageError

POLICY = """
version: 1
name: desk
calendars:
  office:
    timezone: Europe/Berlin
    hours: {mon-fri: 09:00-17:00}
    holidays: [DE, "2026-11-11 [red]St Martin"]
"""


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return str(tmp_path / "policy.yaml")


@pytest.fixture
def due(policy):
    def run(start, after, *more, calendar="office"):
        arguments = ["--policy", policy, "--calendar", calendar, "--from", start, "--after", after, *more]
        return CliRunner().invoke(sla.app, arguments, catch_exceptions=False).stdout

    return run


def test_the_due_time_is_given_in_utc_without_a_server(policy, tmp_path):
    [port] = free_ports(1)
    env = {"TICKETPLAN_HOME": tmp_path / "home", "TICKETPLAN_DATABASE_URL": f"postgresql://u@127.0.0.1:{port}/x"}
    arguments = ["--policy", policy, "--calendar", "office", "--from", "2026-03-27T16:00", "--after", "2h", "--json"]
    [answer] = ticketplan("sla", "due", *arguments, env=env).json

    assert (answer["due"], answer["due_local"]) == ("2026-03-30T08:00:00Z", "2026-03-30T10:00:00+02:00")
    assert answer["counted"][0] == {"from": "2026-03-27T15:00:00Z", "to": "2026-03-27T16:00:00Z"}
    assert answer["skipped"] == [{"date": f"2026-03-{day}", "reason": "closed", "name": None} for day in (28, 29)]


@pytest.mark.parametrize(
    "start", ["2026-03-27 16:00", "2026-03-27T15:00Z", "2026-03-27T10:00-05:00", "27.03.2026 16:00"]
)
def test_a_start_is_in_the_calendars_zone_unless_it_names_one(due, start):
    assert json.loads(due(start, "90m", "--json"))["due"] == "2026-03-30T07:30:00Z"


def test_the_explanation_names_each_skipped_day(due):
    lines = [" ".join(line.split()) for line in (due("2026-11-10 16:00", "4h") + due("2026-04-03", "1h")).splitlines()]

    assert lines[0] == "Due Thu 2026-11-12 12:00 CET (2026-11-12T11:00:00Z)"
    assert "Wed 2026-11-11 skipped: [red]St Martin (holiday)" in lines
    assert "Thu 2026-11-12 09:00 CET Thu 2026-11-12 12:00 CET 3h" in lines
    assert {"Fri 2026-04-03 skipped: Good Friday (holiday)", "Sat 2026-04-04 skipped: closed"} <= set(lines)


def test_a_long_explanation_is_shortened_and_says_so(due):
    text = due("now", "2400h")
    assert len(text.splitlines()) < 60
    assert "more rows; --json has them all" in text


@pytest.mark.parametrize(
    ("start", "after", "words"),
    [
        ("2026-10-25 02:30", "1h", "happens twice in Europe/Berlin.*02:30:00.02:00 or .*02:30:00.01:00"),
        ("2026-03-29 02:30", "1h", "does not exist in Europe/Berlin"),
        ("01/02/2026 10:00", "1h", "the day or the month first; write it like"),
        ("16:00", "1h", "not a whole date"),
        ("9999-12-30 10:00", "1h", "within the years"),
        ("2026-03-27 16:00", "90", "--after 90: it must be a length of time with its unit"),
        ("2026-03-27 16:00", "2d", "2d is ambiguous.*Write 16h for 2 of those days, or 48h for 6"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(due, start, after, words):
    with pytest.raises(UsageError, match=words):
        due(start, after)


def test_a_misspelt_calendar_gets_the_nearest_name(due):
    with pytest.raises(UsageError, match="Did you mean 'office'"):
        due("now", "1h", calendar="ofice")
