import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketplan.planner.expressions.changes import next_change
from ticketplan.planner.expressions.evaluator import MISSING, TemplateError, evaluate, for_keys, render, render_tree


def eur(value):
    return {"value": value, "currency": "EUR"}


SCOPE = {
    "now": "2026-03-31T22:30:00.000000Z",
    "message": {"time": "2026-03-31T10:00:00.000000Z"},
    "requester": {"delivered_at": "2026-03-01T09:00:00+01:00", "delivered_on": "2026-03-01", "note": "soon"},
    "asked": eur("20.00"),
    "dollars": {"value": "20.00", "currency": "USD"},
    "bare": {"value": "5"},
    "lines": [
        {"id": 1, "name": "Kettle", "price": 19.99, "paid": eur("19.99"), "tags": ["red"]},
        {"id": 2, "name": "Lamp", "price": 0.1, "paid": eur("0.10"), "tags": ["red", "small"]},
        {"id": 3, "name": "Cup", "price": 0.2, "paid": eur("100.20"), "tags": []},
    ],
    "variants": {"b": {"colour": "blue", "available": True}, "a": {"colour": "red", "available": False}},
}


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("(message.time - requester.delivered_at).days <= 30", True),
        ("(message.time - requester.delivered_at).days", 30),
        ("(message.time - requester.delivered_at).hours", 30 * 24 + 2),
        ("(message.time - requester.delivered_on).days", 30),
        ("(requester.delivered_on - message.time).days", -30),
        ("('2026-03-01' - '2026-02-01').days", 28),
        ("(message.time - '2026-03-31 09:58:30').minutes", 1),
        ("message.time - requester.delivered_on > message.time - '2026-03-02'", True),
        ("message.time == '2026-03-31T12:00+02:00'", True),
        ("message.time < '2026-03-31T09:00:00-05:00'", True),
        ("message.time <= '2026-03-31'", True),
        ("message.time > '2026-03-31'", False),
        ("'2026-03-01' < message.time < '2026-04-01'", True),
        ("'2027-01-01' < message.time < absent", False),
        ("message.time in ['2026-03-30', '2026-03-31']", True),
        ("['2026-03-01T23:00-05:00', '2026-03-02T01:00Z'] | max", "2026-03-01T23:00-05:00"),
        ("requester.delivered_on | days_ago <= 30", True),
        ("[requester.delivered_at, '2026-04-02'] | map('days_ago') | list", [30, -2]),
        ("requester.delivered_at | add_days(31)", "2026-04-01"),
        ("message.time[:10] + '!'", "2026-03-31!"),
    ],
)
def test_times_compare_and_subtract(expr, expected):
    assert repr(evaluate(expr, SCOPE)) == repr(expected)


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("asked <= 20 and asked == 20 and 19.99 < asked and asked != '20.01' and asked > bare", True),
        ("asked == {'value': '20.0', 'currency': 'eur'}", True),
        ("asked == 'all of it'", False),
        ("asked in [10, 20]", True),
        ("asked + bare", eur("25.00")),
        ("asked - 19.99", eur("0.01")),
        ("asked - 20", eur("0.00")),
        ("50 - asked", eur("30.00")),
        ("bare * 3", {"value": "15"}),
        ("0.19 * asked", eur("3.80")),
        ("asked + 19.99 * 3", eur("79.97")),
        ("(asked / 3) | round(2)", eur("6.67")),
        ("(asked / 3) | round(2, 'floor')", eur("6.66")),
        ("asked / bare == 4", True),
        ("-asked", eur("-20.00")),
        ("(bare - asked) | abs", eur("15.00")),
        ("(lines[0].paid * 100) | int", 1999),
        ("lines | sum(attribute='paid')", eur("120.29")),
        ("lines[1:] | sum(attribute='price') == 0.3", True),
        ("lines | sum(attribute='price', start=asked)", eur("40.29")),
        ("lines | sum(attribute='id')", 6),
        ("[] | sum(attribute='paid') < asked", True),
        ("lines[0].price * 3 == 59.97 and 100.1 - 100 >= 0.1 and (100 - 100.1) | abs == 0.1", True),
        ("(lines | max(attribute='paid')).name", "Cup"),
        ("[asked, 7] | min", 7),
        ("lines | sort(attribute='paid') | map(attribute='id') | list", [2, 1, 3]),
        ("lines | selectattr('paid', 'lt', asked) | length", 2),
    ],
)
def test_money_is_exact(expr, expected):
    assert repr(evaluate(expr, SCOPE)) == repr(expected)


@pytest.mark.parametrize(
    "expr",
    [
        *("asked < dollars", "asked == dollars", "asked != dollars", "asked + dollars", "[asked, dollars] | sum"),
        *("[asked, dollars] | max", "asked * asked", "1 / asked", "asked / 0", "asked < 'much'", "asked < true"),
        *("requester.note | days_ago", "'20260301' | days_ago", "'2026-02-30' | days_ago", "requester.note | money"),
        *("message.time - requester.note", "message.time - requester.delivered_on <= 30", "[1] | zip([1, 2])"),
    ],
)
def test_what_does_not_compare_is_missing(expr):
    assert evaluate(expr, SCOPE) is MISSING


@given(st.lists(st.integers(0, 10**9), min_size=1, max_size=20))
def test_any_prices_in_json_sum_to_the_cent(cents):
    def price(one):
        return json.loads(f"{one // 100}.{one % 100:02}")

    assert render_tree("{{ prices | sum }}", {"prices": list(map(price, cents))}) == price(sum(cents))


def test_a_body_stays_plain_json_and_renders_as_it_did():
    body = ["{{ asked }}", "{{ asked * 2 }}", "{{ 0.1 + 0.2 }}", "{{ 7 / 2 }} {{ -1.5 }}", "{{ message.time }}"]
    rendered = render_tree(body, SCOPE)
    assert rendered == [eur("20.00"), eur("40.00"), 0.1 + 0.2, "3.5 -1.5", SCOPE["message"]["time"]]
    assert type(rendered[2]) is float
    with pytest.raises(TemplateError, match="JSON cannot hold"):
        render_tree("{{ message.time - message.time }}", SCOPE)


def test_a_stored_key_keeps_the_sum_that_it_was_made_with():
    assert render("{{ [0.1, 0.2] | sum }}", SCOPE) == "0.3"
    assert render("{{ [0.1, 0.2] | sum }}", for_keys(SCOPE)) == "0.30000000000000004"


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (None, "March 1, 2026: €1,220.00, 5.00, $0.30"),
        ("de", "1. März 2026: 1.220,00 €, 5,00, 0,30 $"),
        ("es", "1 de marzo de 2026: 1.220,00 €, 5,00, 0,30 US$"),
        ("fr", "1 mars 2026: 1 220,00 €, 5,00, 0,30 $US"),
        ("zh-CN", "2026年3月1日: €1,220.00, 5.00, US$0.30"),
        ("no such", "March 1, 2026: €1,220.00, 5.00, $0.30"),
    ],
)
def test_dates_and_money_are_spelt_in_the_replys_language(language, expected):
    text = "{{ requester.delivered_at | date }}: {{ (asked + 1200) | money('USD') }}, {{ bare | money }}, "
    text += "{{ (0.1 + 0.2) | money('USD') }}"
    assert " ".join(render(text, SCOPE | ({"language": language} if language else {})).split()) == expected


def test_a_remembered_value_is_never_given_for_another_day_zone_or_language():
    def values(expr, *changes):
        return [evaluate(expr, SCOPE | change) for change in ({}, *changes, {})]

    berlin = {"timezone": "Europe/Berlin"}
    assert values("requester.delivered_on | days_ago", berlin, {"now": "2026-04-02T00:00:00Z"}) == [30, 31, 32, 30]
    assert values("['2026-03-01'] | map('days_ago') | first", {"now": "2026-04-02T00:00:00Z"}) == [30, 32, 30]
    assert values("'2026-03-31T23:00Z' == '2026-03-31'", berlin) == [True, False, True]
    assert values("'2026-03-01' | date('MMMM')", {"language": "de"}) == ["March", "März", "March"]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ lines | rejectattr('id', 'in', [1]) | map(attribute='name') | join(', ') }}", "Lamp, Cup"),
        ("{{ (lines | selectattr('tags', 'contains', 'small') | first).name }}", "Lamp"),
        ("{{ lines | map(attribute='tags') | flatten | unique | join('/') }}", "red/small"),
        ("{{ (lines + lines) | unique | length }} {{ ['a', 'A', 'b'] | unique | join }}", "3 ab"),
        ("{{ variants | values | selectattr('available') | map(attribute='colour') | list }}", "['blue']"),
        ("{% for id, one in variants | dictsort %}{{ id }}={{ one.colour }} {% endfor %}", "a=red b=blue "),
        ("{{ variants | items | map('first') | select('ne', 'a') | join }}", "b"),
        (
            "{% for old, new in lines[:2] | zip(variants | values) %}{{ old.id }}{{ new.colour }}{% endfor %}",
            "1blue2red",
        ),
        ("{{ lines[0] in lines }} {{ 'a' in variants }} {{ 4 not in lines | map(attribute='id') }}", "True True True"),
    ],
)
def test_lists_of_records_can_be_filtered_paired_and_told(template, expected):
    assert render(template, SCOPE) == expected


def test_a_fact_changes_at_midnight_in_the_policys_time_zone():
    scope = SCOPE | {"now": "2026-03-10T12:00:00Z", "timezone": "Europe/Berlin"}
    assert next_change("requester.delivered_on | days_ago <= 30", scope) == datetime(2026, 3, 31, 22, tzinfo=UTC)
    assert next_change("requester.delivered_on | days_ago <= 3", scope) is None
    assert next_change("absent | days_ago <= 30", scope) is None
    assert next_change("(message.time - requester.delivered_on).days <= 30", scope) is None


@given(
    st.sampled_from(
        [
            *("D <= N", "D == N", "N <= D < N + 2", "D in [N, 50]", "D % 7 == 3", "D | abs < 2", "not D", "D is even"),
            *("D", "D - N", "'new' if D < N else 'old'", "D > N or D < 0", "D / 7 >= N / 9", "D is gt(N)"),
        ]
    ),
    st.integers(-20, 40),
    st.integers(0, 40),
)
def test_the_next_change_is_the_first_day_on_which_the_fact_differs(shape, age, limit):
    start, values = datetime(2026, 1, 1, tzinfo=UTC), (False, True, 9, "new", "old")
    expr = shape.replace("D", "(day | days_ago)").replace("N", str(limit))
    scopes = [
        {"day": (start - timedelta(days=age)).date().isoformat(), "now": (start + timedelta(days=days)).isoformat()}
        for days in range(80)
    ]
    facts = [value if repr(value := evaluate(expr, scope)) in map(repr, values) else None for scope in scopes]
    expected = next((start + timedelta(days=days) for days, fact in enumerate(facts) if fact != facts[0]), None)

    assert next_change(expr, scopes[0], values) == expected


def test_the_manuals_examples_give_what_it_says():
    page = (Path(__file__).parents[2] / "docs" / "expressions.md").read_text()
    scope = json.loads(re.search(r"```json(.*?)```", page, re.DOTALL)[1]) | {"now": "2026-03-31T12:00:00Z"}
    rows = re.findall(r"^\| `(.+)` \| `([^`]+)` \|$", page, re.MULTILINE)
    given = [render_tree("{{ " + expr.replace("\\|", "|") + " }}", scope) for expr, _ in rows]
    assert given == [json.loads(value) for _, value in rows] and len(rows) >= 20
