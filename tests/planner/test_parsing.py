import json
from datetime import timedelta
from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel, ConfigDict

from tests.support.random_policies import random_policy
from tests.support.small_policies import SHOP, shop, small
from ticketplan.actions.registry import installed_kinds
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.document import read_document
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.planner.policy.schema import json_schema


class Extra(BaseModel):
    model_config = ConfigDict(extra="forbid")
    signature: str


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: str
    status: Literal["pending", "solved"] | None = None
    extras: list[Extra] | str = ""


KINDS = installed_kinds() | {"reply": Reply}


def edited(old, new):
    assert old in SHOP
    return SHOP.replace(old, new, 1)


def problems(text, **options):
    with pytest.raises(PolicyError) as raised:
        shop(text, **options)
    return str(raised.value).splitlines()


def test_the_whole_language_loads():
    policy = shop(kinds=KINDS)
    assert policy.facts["mood"].labelled() == [("Thanks a lot", "calm"), ("This is outrageous", "furious")]
    assert (policy.facts["hurry"].assumed, policy.facts["mood"].assumed) == ("low", None)
    assert (policy.facts["told"].start, policy.facts["is_owner"].start) == (False, None)
    sale = policy.action("find_sale")
    assert (sale.kind, sale.arguments["keep"], sale.fresh_for) == ("http", ["buyer"], timedelta(minutes=90))
    assert (sale.timeout, sale.retry.backoff) == (timedelta(seconds=10), timedelta(milliseconds=500))
    assert policy.action("ask_for_receipt").wait.tries == 2
    assert policy.action("pay_back").approval.expires == timedelta(days=1)
    assert policy.timers["silent"].during.status == ("pending",)
    assert policy.calendars["shop"].holidays == ("2027-04-27", "NL")
    assert (policy.slas[0].warn_at, policy.hand_off.team) == (0.75, "counter")


def test_the_canonical_form_round_trips_and_leaves_defaults_out():
    for policy in (shop(), *(Policy.model_validate(random_policy(seed, rules=2)) for seed in range(100))):
        again = Policy.from_canonical(policy.canonical())
        assert (again.canonical(), repr(again)) == (policy.canonical(), repr(policy))
    assert small("actions: [{name: a, cost: 1, timeout: 10s}]").canonical() == (
        '{"version":1,"name":"small","actions":[{"name":"a"}]}'
    )


def test_the_hash_of_a_stored_policy_never_changes():
    assert shop().hash == "fc59a18cc74ab9c65c76ea6b3cfb7a4a71b1fad0168398f5271bac8eb4ade840"


def test_a_copy_with_changes_has_its_own_hash():
    policy = shop()
    assert policy.hash != policy.model_copy(update={"name": "other"}).hash


def test_zero_and_one_are_not_false_and_true():
    policy = Policy.from_canonical(small("facts: {level: {from: agent, values: [0, 1]}}").canonical())
    level = policy.facts["level"]
    assert (repr(level.values), level.start, level.admit(True), repr(level.parse("1"))) == ("(0, 1)", None, None, "1")


def test_a_typed_value_is_read_in_any_case_or_the_nearest_is_named():
    facts = shop().facts
    assert (facts["mood"].parse("FURIOUS"), facts["told"].parse("Yes"), facts["told"].parse("no")) == (
        "furious",
        True,
        False,
    )
    with pytest.raises(ValueError, match="Did you mean 'furious'"):
        facts["mood"].parse("furios")


AS_PEOPLE_TYPE = [
    "\ufeff" + SHOP,
    SHOP.replace("\n", "\r\n"),
    "# Ours\n---\n" + SHOP + "\n\n...\n",
    edited("version: 1", 'version: "1"'),
    edited("needs: {has_receipt: false}", "needs: {has_receipt: no}"),
    edited("gives: {told: true}", "gives: {told: Yes}"),
    edited("sticky: true", "sticky: yes"),
    edited("{topic: return}", "{topic: [Return]}"),
    edited("default: other", "default: OTHER"),
    edited('repair: ["My chain keeps slipping"]', "Repair: My chain keeps slipping"),
    edited("1h30m", "90 m"),
    edited("  - name: nudge\n", "  - name: nudge\n    needs:\n    retry:\n"),
    edited(
        "{from: agent, per: receipt}\n  told: {from: agent, per: receipt}", "&a {from: agent, per: receipt}\n  told: *a"
    ),
    edited("told: {from: agent, per: receipt}", "told: {<<: {from: agent, per: other}, per: receipt}"),
]


@pytest.mark.parametrize("text", AS_PEOPLE_TYPE, ids=range(len(AS_PEOPLE_TYPE)))
def test_yaml_as_people_type_it_gives_the_same_policy_and_fits_the_schema(text):
    assert shop(text).hash == shop().hash
    jsonschema.validate(read_document(text, "").data, json_schema(KINDS))


def test_empty_sections_are_absent():
    assert small("facts:\ngoals:\nactions: []\nhand_off:\n") == small("")


WRONG_SHAPES = [
    ("sticky: true", "stiky: true", "unknown key 'stiky' in 'topic'. Did you mean 'sticky'?"),
    ("hand_off:", "handoff:", "Did you mean 'hand_off'?"),
    ("want: {told", "wants: {told", "Did you mean 'want'?"),
    ("told: {from: agent", "told: {from: agnt", "Did you mean 'agent'?"),
    ("version: 1", "version: 2", "'version' must be 1"),
    ("cost: 3", "cost: 0", "'cost' must be greater than 0"),
    ("cost: 3", "cost: true", "'cost' must be a number"),
    ("cost: 3", "cost: 1,5", "'cost' must be a number, such as 2 or 0.5"),
    ("fresh_for: 1h30m", "fresh_for: 90", "with its unit"),
    ("{topic: return}", "{topic: {nott: other}}", "Did you mean 'not'?"),
    ("{topic: return}", "{topic: []}", "gives no value for 'topic'"),
    ("when: {topic: return}", "when: topic == return", "must be a map of facts to values"),
    ("values: [low, high]", "values: [low, 1.5]", "entry 2 of 'values' must be a word"),
    ("{update: {team: managers}}", "{updat: {team: managers}}", "Did you mean 'update'?"),
    ("{update: {team: managers}}", "{update: {}, note: hi}", "takes one kind"),
    ("status: solved", "staus: solved", "unknown key 'staus' in 'reply'. Did you mean 'status'?"),
    ("status: solved", "status: solvd", "Did you mean 'solved'?"),
    ("status: solved", "extras: [{signatur: x}]", "Did you mean 'signature'?"),
    ("status: solved", "extras: 5", "'extras' must be a list or text"),
    ("while: {status: pending}", "while: {status: pendng}", "Did you mean 'pending'?"),
]
WRONG_MEANINGS = [
    ("{topic: return}", "{topik: return}", "unknown fact 'topik'. Did you mean 'topic'?"),
    ("{topic: return}", "{topic: retrun}", "unknown value 'retrun' for 'topic'. Did you mean 'return'?"),
    ("{overdue: true}", "{overdue: 1}", "unknown value '1' for 'overdue'"),
    ("gives: {told: true}", "gives: {mood: calm}", "only the customer's text sets it"),
    ("default: other", "default: others", "Did you mean 'other'?"),
    ("repair: [", "repiar: [", "Did you mean 'repair'?"),
    ("values: [low, high]", "values: [low, high, Low]", "lists the value 'Low' twice"),
    ("told: {from: agent, per: receipt}", "told: {from: agent, per: reciept}", "Did you mean 'receipt'?"),
    ("reset: on_message", "sticky: true", "'sticky' is for text facts"),
    ("expr: requester.club, ", "", "needs an 'expr'"),
    ("never: pay_back, when", "never: payback, when", "Did you mean 'pay_back'?"),
    ("name: phone_manager", "name: pass_up", "two actions are named 'pass_up'"),
    ("name: phone_manager", "name: hand_off", "is kept for"),
    ("calendar: shop", "calendar: shops", "Did you mean 'shop'?"),
    ("tue-sat", "tue-sab", "Did you mean 'sat'?"),
    ('"10:00-12:30"', '"10-12"', "opening hours"),
    ("2027-04-27", "2027-02-30", "must be a date"),
    ("75%", "75", "such as 80%"),
    ("fresh_for: 1h30m", "timeout: 11m", "at most 10m"),
    (r"'R\d{5}'", "'R('", "not a valid regular expression"),
    (r"{pattern: 'R\d{5}'}", "{}", "needs a 'pattern', a 'type' or a 'describe'"),
    (r"'R\d{5}'", r'"R\d{5}"', "single quotes"),
    ("requester.club", "requestor.club", "Did you mean 'requester'?"),
    ("requester.club", "facts.mood", "only templates can"),
    ("requester.club", "requester.club|lowr", "Did you mean 'lower'?"),
    ("requester.club", "'{{ requester.club }}'", "without {{ }}"),
    ("ticket.team ==", "ticket.teem ==", "Did you mean 'team'?"),
    ("ticket.team ==", "ticket.team =", "Did you mean '=='?"),
    ("ticket.team ==", "team ==", "Did you mean 'ticket.team'?"),
    ("results.find_sale", "results.find_sales", "Did you mean 'find_sale'?"),
    ("message.author.verified", "message.autor.verified", "Did you mean 'author'?"),
    ("timers.silent", "timers.silence", "Did you mean 'silent'?"),
    ("/sales/{{ details.receipt }}", "/sales/{{ details['recept'] }}", "Did you mean 'receipt'?"),
    ("back {{ details.receipt }}", "back {{ facts.mod }}", "Did you mean 'mood'?"),
    ("back {{ details.receipt }}", "back {{ details.receipt }", "this template cannot be read"),
    ("back {{ details.receipt }}", "{% include 'x' %}", "only {% if %}"),
    ('"pay back {{ details.receipt }}"', "{{ details.receipt }}", "in quotes"),
    ("    cost: 3", "    gives: {}", "the key 'gives' is already given on line"),
    ("    cost: 3", "\tcost: 3", "tab"),
    ("cost: 3", "cost: .inf", "not a usable number"),
    ("why the customer writes", "why: they write", "in quotes"),
    ("why the customer writes", "!!python/name:len x", "is not allowed"),
    ("why the customer writes", r'"a\0b"', "NUL"),
    ("why the customer writes", "a\x1bb", "U+001B"),
]


@pytest.mark.parametrize(("old", "new", "expected"), WRONG_SHAPES + WRONG_MEANINGS)
def test_a_mistake_is_reported_once_with_its_line(old, new, expected):
    line = SHOP[: SHOP.index(old)].count("\n") + 1
    [problem] = problems(edited(old, new), kinds=KINDS)
    assert problem.startswith(f"shop.yaml:{line}: ")
    assert expected in problem


def test_the_schema_refuses_wrong_shapes():
    schema = json.loads(json.dumps(json_schema(KINDS)))
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    assert [new for old, new, _ in WRONG_SHAPES if validator.is_valid(read_document(edited(old, new), "").data)] == []


def test_an_approval_left_empty_is_not_silently_dropped():
    assert "has an empty 'approval'" in problems(edited("{role: manager, expires: 1d}", ""))[0]
    assert shop(edited("{role: manager, expires: 1d}", "{}")).action("pay_back").approval is not None


def test_all_mistakes_are_listed_in_the_order_of_the_file():
    lines = problems(
        edited("calendar: shop", "calendar: x").replace("{club: gold}", "{club: x}").replace("ticket.team", "x")
    )
    assert [line.split(":")[1] for line in lines] == ["20", "84", "84"]


def test_without_a_reader_a_policy_may_name_no_file():
    lines = problems(edited("NL]", "days.ics]"), read_examples=None)
    assert [line.split(": ", 1)[0] for line in lines if "may not name a file" in line] == [
        "shop.yaml:15",
        "shop.yaml:81",
    ]


def test_problems_in_an_examples_file_are_reported_where_it_is_named():
    def unreadable(path):
        raise ValueError(f"{path} has no column 'label'")

    assert problems(SHOP, read_examples=unreadable) == ["shop.yaml:15: mood.csv has no column 'label'."]
    assert problems(SHOP, read_examples=lambda path: [("x", "clam")]) == [
        "shop.yaml:15: unknown label 'clam' in mood.csv. Did you mean 'calm'?"
    ]


def test_the_caller_can_refuse_parts_of_a_policy():
    assert problems(SHOP, refuse=lambda policy: [(("actions", 0, "wait"), "not yet")]) == ["shop.yaml:39: not yet."]


def test_control_characters_in_a_name_do_not_reach_the_terminal():
    assert "\x1b" not in problems(edited("sticky: true", r'"\e[2J": true'))[0]


MANY_VALUES = f"version: 1\nname: x\nfacts:\n  f: &f {{from: text, values: {list(range(1000))}}}\n" + "".join(
    f"  f{n}: *f\n" for n in range(10)
)
DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 30))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "a policy is a YAML map"),
        ("- a list", "a policy is a YAML map"),
        ("name: x", "needs the key 'version'"),
        ("version: 1\nname:", "the policy needs the key 'name'"),
        ("version:\xa01\nname: x", "no-break space"),
        ("a: 1\n---\nb: 2", "single document"),
        ("#" * 1_000_001, "longer than"),
        ("a: " + "[" * 5000, "nested more than"),
        ("a: &a [*a]", "nested more than"),
        ("a: &a {<<: *a}", "nested more than"),
        (DOUBLING, "aliases written out"),
        (MANY_VALUES, "10,000 values in all"),
    ],
    ids=range(12),
)
def test_what_is_no_policy_or_past_the_limits_is_refused(text, expected):
    with pytest.raises(PolicyError, match=expected):
        parse_policy(text, "p.yaml")
