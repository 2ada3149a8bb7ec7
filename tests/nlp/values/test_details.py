"""Typed and denied details, from the reader to a ticket's expressions. The texts are model-written."""

import itertools
import json

import pytest

from tests.support.shop import EMAIL, REFUND, created, message, policy, write_events
from tests.support.tenant import ticketplan
from ticketplan.domain.extraction import Questions, TextDetail
from ticketplan.domain.readings import current_details
from ticketplan.planner.errors import PolicyError

ORDERS = Questions(details={"order": TextDetail(pattern=r"AB-\d")})
TYPED = r"""
version: 1
name: typed
timezone: Asia/Tokyo
facts:
  is_large: {from: record, expr: details.amount > 100, default: false}
  told: {from: agent}
details:
  amount: {type: money}
  day: {type: date, prefer: future}
  orders: {pattern: 'AB-\d', many: true}
goals:
  - {name: tell, when: {is_large: true}, want: {told: true}}
actions:
  - name: tell
    gives: {told: true}
    do: {reply: {text: "{{ details.amount.value }} {{ details.amount.currency }} on {{ details.day }}."}}
"""
DENIALS = """
    I can't find the number. It is not AB-1, it's the other one. | it isnt order AB-1 | Not #AB-1 | I didn't mean AB-1
    Please don't refund AB-1 | I do not want a refund for AB-1 | I don't think it's AB-1 | Sorry, AB-1 was wrong.
    AB-1 is not the one I want to return | AB-1 was a typo | the other one instead of AB-1 | Refund AB-1. No, not AB-1.
    Es ist nicht die Bestellung AB-1 | AB-1 ist es nicht | Bitte AB-1 nicht erstatten | No es el pedido AB-1
    Ce n’est pas la commande AB-1 | Ne remboursez pas AB-1 | 不是AB-1 | AB-1不对 | 别退AB-1
"""
COMPLAINTS = """
    order AB-1 has not arrived | I did not get AB-1 | I did not order AB-1 | No, AB-1 | order no AB-1 | Why not AB-1?
    I don't want AB-1 any more | Why did you not refund AB-1? | Why isn't order AB-1 here? | My order AB-1 is wrong.
    AB-1 doesn't work | I can't return AB-1 online | Don't forget AB-1 | Leider kam AB-1 nicht.
    Ich habe AB-1 nicht erhalten | El pedido AB-1 no ha llegado | No quiero el pedido AB-1 | Je n'ai pas reçu AB-1
    Je ne trouve pas la commande AB-1 | 我没收到AB-1 | 是不是AB-1 | 我不要AB-1了
"""


def texts(table):
    return pytest.mark.parametrize("text", [one.strip() for one in table.strip().replace("\n", "|").split("|")])


@texts(DENIALS)
def test_a_denied_order_is_marked_and_is_not_the_detail(read, text):
    extraction = read(text, ORDERS)
    assert extraction.details == {} and extraction.found["order"][-1].denied


@texts(COMPLAINTS)
def test_a_complaint_about_an_order_does_not_deny_it(read, text):
    assert read(text, ORDERS).details == {"order": ("AB-1",)}


def test_an_order_that_the_customer_denies_is_not_refunded(bench, remote):
    remote.owners["AB-201100"] = remote.owners["AB-201101"] = EMAIL
    bench.work(created("T", "#refund"), message("T", "It is not AB-201100, it's the other one."))
    assert bench.ticket("T").agenda.done == []

    bench.work(created("U", "#refund"), message("U", "It is not AB-201100 but AB-201101."))
    assert bench.ticket("U").agenda.done == REFUND and bench.replies("U")[-1].endswith("order AB-201101.")


@pytest.mark.parametrize(
    ("said", "left"),
    [
        (["20 EUR", "not 20 euros"], {}),
        (["20 EUR", "not 20"], {}),
        (["20 EUR", "not 20 dollars"], {"amount": {"value": "20.00", "currency": "EUR"}}),
        (["20 EUR or 30 EUR", "not 20 EUR"], {}),
        (["not 20 EUR", "It was €20 after all, 20 euros"], {"amount": {"value": "20.00", "currency": "EUR"}}),
        (["AB-1, AB-2 and AB-3", "not AB-2"], {"orders": ["AB-1", "AB-3"]}),
        (["tomorrow", "03/04"], {}),
        (["hello", "20"], {"amount": {"value": "20.00"}}),
    ],
)
def test_a_later_message_withdraws_or_replaces_a_value_in_either_order_of_arrival(bench, said, left):
    bench.publish_policy(TYPED)
    for name, order in zip("TU", itertools.permutations(range(2)), strict=True):
        bench.work(created(name, "Hello"))
        # A second apart, which is too little for the late one to be taken for the newer.
        messages = [message(name, text) for text in said]
        for index in order:
            bench.work(messages[index])
        assert current_details(bench.ticket(name)) == left


def test_a_value_counts_from_the_messages_time_in_the_policys_zone_and_is_erased_with_the_text(bench):
    bench.publish_policy(TYPED)
    # It is already the 28th in Tokyo.
    bench.work(created("T", "Bitte morgen 1.234,50 € überweisen, nicht AB-7") | {"time": "2026-03-27T16:00:00Z"})
    assert bench.replies("T") == ["1234.50 EUR on 2026-03-29."]
    story = bench.cli("audit", "show", "T").stdout
    assert "amount: 1234.50 EUR" in story and "not AB-7" in story
    bench.assert_log_is_sound()

    bench.cli("audit", "erase", "T")
    left = json.dumps([bench.records("T"), bench.ticket("T").model_dump()], default=str)
    assert [secret for secret in ("1234.50", "2026-03-29", "AB-7") if secret in left] == []


@pytest.mark.parametrize(
    ("pointed", "kept"),
    [("5 EUR", ["5.00"]), ("shipping of 5", ["5.00"]), ("25 EUR", ["20.00", "5.00"]), (None, ["20.00", "5.00"])],
)
def test_a_language_model_chooses_among_the_amounts_and_cannot_make_one(read, llm, pointed, kept):
    llm.answer = lambda text: {"shipping": pointed}
    questions = Questions(details={"shipping": TextDetail(type="money", describe="the cost of shipping")})
    found = read("I paid 20 EUR and shipping of 5 EUR", questions).found["shipping"]
    assert [one.values[0]["value"] for one in found] == kept


def test_a_language_model_is_not_asked_about_a_sole_amount(read, llm):
    questions = Questions(details={"shipping": TextDetail(type="money", describe="the cost of shipping")})
    assert read("It was 5 EUR", questions).details == {"shipping": ("5 EUR",)}
    assert llm.requests == []


def test_questions_with_no_typed_detail_are_stored_as_the_first_release_stored_them():
    assert ORDERS.model_dump() == {"facts": {}, "details": {"order": {"pattern": r"AB-\d", "describe": ""}}}


def test_extract_gives_the_sure_values_as_of_the_stated_time(tmp_path):
    (tmp_path / "policy.yaml").write_text(TYPED)
    undated = created("T", "AB-1 and AB-2, twenty euros, on Friday") | {"time": None}
    dated = created("U", "tomorrow, 5 or 6 EUR") | {"time": "2024-02-28T01:00:00Z"}
    write_events(tmp_path / "t.jsonl", undated, dated, created("V", "3", title=None))
    env = {"TICKETPLAN_EMBEDDING_MODEL": "none", "TICKETPLAN_CACHE_DIR": tmp_path, "TICKETPLAN_HOME": tmp_path / "home"}

    def extract(*flags, **how):
        return ticketplan("nlp", "extract", "t.jsonl", "--policy", "policy.yaml", *flags, env=env, cwd=tmp_path, **how)

    first, second, third = extract("--at", "2022-03-15T09:00", "--json").json
    assert first["values"] == {"amount": {"value": "20.00", "currency": "EUR"}, "day": "2022-03-18"}
    assert first["details"] == {"amount": "twenty euros", "day": "Friday", "orders": ["AB-1", "AB-2"]}
    assert (second["values"], second["unsure_details"]) == ({"day": "2024-02-29"}, {"amount": ["5", "6 EUR"]})
    assert third["values"] == {}
    assert "20.00 EUR" in extract().stdout
    assert "--at takes a time" in extract("--at", "Friday", status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("{type: money}", "{type: money, pattern: x}", "not both"),
        ("{type: money}", "{type: money, prefer: past}", "only with 'type: date'"),
        ("{type: money}", "{describe: the sum, many: true}", "'many' needs"),
        ("{from: agent}", "{from: agent, per: orders}", "must name one thing"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(old, new, complaint):
    with pytest.raises(PolicyError, match=complaint):
        policy(TYPED.replace(old, new))
