"""An SLA in days, on a calendar whose days are shorter than the clock's."""

import json
from datetime import timedelta

import pytest

from ticketplan.domain.keys import digest
from ticketplan.gateway.console.policy_text import text_of
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.store import policies

OFFICE = "{hours: {mon-fri: 09:00-17:00}}"
STORED = (
    '{"version":1,"name":"desk","calendars":{"c":{"hours":{"mon-fri":["09:00-17:00"]}}},'
    '"slas":[{"name":"all","calendar":"c","resolution":"2d"}]}'
)


def written(target, calendar=OFFICE):
    sla = f"{{name: all, calendar: c, resolution: {target}}}"
    return f"version: 1\nname: desk\ncalendars: {{c: {calendar}}}\nslas: [{sla}]"


@pytest.mark.parametrize(
    ("target", "calendar", "advice"),
    [
        ("2d", OFFICE, "Write 16h for 2 of those days, or 48h for 6 of them"),
        ("1D 4h", OFFICE, "Write 12h for 1.5 of those days, or 28h for 3.5 of them"),
        ("1w", OFFICE, "Write 40h for 5 of those days, or 168h for 21 of them"),
        ("1w", "{hours: {mon-fri: 00:00-24:00}}", "Write 120h for 5 of those days, or 168h for 7 of them"),
    ],
)
def test_it_is_refused_with_a_way_to_write_each_meaning(target, calendar, advice):
    with pytest.raises(PolicyError, match=f"desk.yaml:4: 'resolution': {target} is ambiguous.*{advice}"):
        parse_policy(written(target, calendar), "desk.yaml")


@pytest.mark.parametrize("calendar", ["{holidays: [DE]}", "{hours: {mon-fri: 00:00-24:00}}"])
def test_days_stand_where_a_working_day_has_24_hours(calendar):
    assert parse_policy(written("2d", calendar), "desk.yaml").slas[0].resolution == timedelta(hours=48)


def test_a_stored_one_keeps_its_hash_and_meaning_and_is_shown_so_that_it_can_be_published_again(bench, api):
    stored, key = Policy.from_canonical(STORED), bench.key("policies")
    assert (stored.hash, stored.slas[0].resolution) == (digest(STORED), timedelta(hours=48))
    with bench.transaction() as transaction:
        policies.publish(transaction, stored, note="", by="test")

    assert "2d is ambiguous" in api.post(key, "/v1/policies", written("2d"), status=422)["detail"]
    shown = json.dumps(api.get(key, "/v1/policies/current")["policy"])
    for text in (written("48h"), shown, text_of(stored), bench.cli("policy", "show").stdout):
        assert api.post(key, "/v1/policies", text)["changed"] is False
