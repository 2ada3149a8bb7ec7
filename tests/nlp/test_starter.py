"""The shop starter, read by the embedded model and planned by the real planner."""

from collections import Counter
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import pytest

from tests.starters.playing import playbook_of, played, rows, steps
from ticketplan.domain.rulebook import Rulebook
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.details import find_mentions
from ticketplan.nlp.service import Reader, unlearnable
from ticketplan.planner.expressions.evaluator import render_tree
from ticketplan.planner.proofs.policy_check import check
from ticketplan.planner.search.decisions import decide
from ticketplan.policy_files import STARTER, load_to_run

HERE = Path(__file__).parent


# Model-written after the examples were final. Copying them into the examples would make the measure worthless.
HELD_OUT = rows(HERE / "escalation.csv")
REFUSALS = rows(HERE / "refusals.csv")
SAMPLES = rows(HERE.parents[1] / "examples" / "tickets.csv")
DECLINING = {"point_to_self_service", "decline_off_topic"}


@pytest.fixture(scope="module")
def shop():
    return Rulebook(load_to_run(None))


@pytest.fixture(scope="module")
def read(shop, tmp_path_factory):
    config = NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state"))
    assert unlearnable(config, shop.questions) == {}
    reader = Reader(config)
    reader.learn("shop", shop.questions)
    return lambda texts: reader.read("shop", shop.questions.hash, texts)


def decision_on(shop, extraction, tier):
    facts = shop.policy.starting_facts() | {"tier": tier}
    facts["has_order_id"] = len(extraction.details.get("order_id", ())) == 1
    unsure = {name: reading.plausible for name, reading in extraction.facts.items() if len(reading.plausible) > 1}
    for name, reading in extraction.facts.items():
        assumed = shop.policy.facts[name].assumed if name in unsure else None
        facts[name] = reading.value if assumed is None else assumed
    return decide(shop.planner, facts, unsure)


def is_handed_off(decision):
    return bool(decision.doubts or decision.plan.unmet)


def test_a_furious_customer_with_an_overdue_order_is_escalated_and_a_calm_one_hardly_ever(shop, read):
    extractions = read([row["text"] for row in HELD_OUT])
    for tier in shop.policy.facts["tier"].values:
        outcomes = Counter()
        for row, extraction in zip(HELD_OUT, extractions, strict=True):
            decision = decision_on(shop, extraction, tier)
            outcome = "handed off" if is_handed_off(decision) else "answered"
            outcomes[row["tone"], "escalated" if "escalate" in decision.steps else outcome] += 1
        print(tier, dict(outcomes))
        assert outcomes["furious", "escalated"] >= 39
        assert outcomes["furious", "answered"] == 0
        assert outcomes["calm", "escalated"] <= 1
        assert outcomes["calm", "answered"] >= 34


THREATS = [
    "这个订单我等了三天了，再不到货我就退货，还要投诉你们。",
    "我的包裹等了一个星期还没到，再不发货我就要退款，还要去消协投诉。",
    "都五天了还没收到货，明天再不到我就退单并且投诉。",
    "订单到现在都没送到，你们再拖我就找律师。",
    "I have waited three days for this order. If it does not arrive I will return it and file a complaint against you.",
    "Ich warte seit drei Tagen. Wenn die Bestellung nicht kommt, schicke ich sie zurück und beschwere mich über Sie.",
    "Llevo tres días esperando el pedido. Si no llega, lo devuelvo y les pongo una reclamación.",
    "J'attends cette commande depuis trois jours. Si elle n'arrive pas, je la renvoie et je porte plainte.",
]


def test_a_threat_to_complain_is_escalated_though_the_model_is_unsure_of_the_rest(read):
    playbook = playbook_of("shop")
    for text, extraction in zip(THREATS, read(THREATS), strict=True):
        assert {"escalate", "flag_complaint_risk", "apologise"} <= set(steps(played(playbook, text, extraction))), text


def test_an_order_number_does_not_outweigh_a_short_question(read):
    [extraction] = read(["Where is my order AB-222224?"])
    assert extraction.facts["intent"].plausible == ("delivery",)


def test_the_sample_tickets_get_varied_plans_and_few_go_to_a_person(shop, read):
    extractions = read([f"{row['title']}\n\n{row['body']}" for row in SAMPLES])
    decisions = [decision_on(shop, one, row["tier"]) for one, row in zip(extractions, SAMPLES, strict=True)]
    assert decisions[0].steps == ("escalate", "brief_escalations", "apologise")
    assert len({decision.steps for decision in decisions}) >= 10
    assert 2 <= sum(map(is_handed_off, decisions)) <= 6
    taken = {row["id"]: decision.steps for row, decision in zip(SAMPLES, decisions, strict=True)}
    assert {"raise_priority", "escalate"} & set(taken["T-1028"]), "a power bank that gets hot"
    assert not any(DECLINING.intersection(plan) for plan in taken.values())


def test_the_starters_own_sample_tickets_show_both_refusals(shop, read):
    samples = rows(STARTER.with_name("tickets.csv"))
    extractions = read([f"{row['title']}\n\n{row['body']}" for row in samples])
    taken = {
        row["id"]: decision_on(shop, one, row["tier"]).steps for one, row in zip(extractions, samples, strict=True)
    }
    declined = {name: plan for name, plan in taken.items() if DECLINING.intersection(plan)}
    assert declined == {"S-5": ("point_to_self_service",), "S-6": ("decline_off_topic",)}


def test_what_is_off_limits_is_declined_and_shop_business_is_not(shop, read):
    outcomes = Counter()
    for row, extraction in zip(REFUSALS, read([row["text"] for row in REFUSALS]), strict=True):
        taken = set(decision_on(shop, extraction, "standard").steps)
        otherwise = "raised" if taken & {"raise_priority", "escalate"} else "not declined"
        outcomes[row["kind"], min(taken & DECLINING, default=otherwise)] += 1
    print(sorted(outcomes.items()))
    assert outcomes["credentials", "point_to_self_service"] >= 15
    assert outcomes["off_topic", "decline_off_topic"] >= 13
    assert sum(outcomes[kind, step] for kind in ("account", "unclear", "danger") for step in DECLINING) <= 2
    assert outcomes["danger", "raised"] >= 8


def test_no_measured_text_is_among_the_examples(shop):
    examples = {example.text for fact in shop.questions.facts.values() for example in fact.examples}
    assert not examples & {*(row["text"] for row in HELD_OUT + REFUSALS), *(row["body"] for row in SAMPLES)}


def test_the_rules_are_proved_and_every_action_is_used(shop):
    report = check(shop.policy)
    assert report.proved and report.complete and report.unused_actions == ()


def test_a_message_gets_one_reply_unless_no_team_takes_it(shop):
    names = ["intent", "sentiment", "has_order_id", "order_id_requested", "escalated", "tired_of_waiting"]
    names += ["off_limits", "declined"]
    for values in product(*(shop.policy.facts[name].values for name in names)):
        facts = shop.policy.starting_facts() | dict(zip(names, values, strict=True))
        plan = shop.planner.plan(facts)
        replies = [step for step in plan.steps if shop.policy.action(step).kind == "reply"]
        assert len(replies) == (0 if plan.unmet else 1), facts
        assert not plan.unmet or facts["intent"] == "other", facts
        assert not DECLINING.intersection(plan.steps) or "escalate" not in plan.steps, facts
        assert facts["sentiment"] != "calm" or "escalate" not in plan.steps, facts
        assert facts["sentiment"] != "angry" or facts["escalated"] or plan.steps[0] == "escalate", facts


@pytest.mark.parametrize("details", [{}, {"order_id": "AB-123456"}])
def test_every_template_renders_with_and_without_an_order_id(shop, details):
    scope = {
        "ticket": {},
        "details": details,
        "answers": {"order_id": "AB-123456"},
        "facts": shop.policy.starting_facts(),
    }
    rendered = {action.name: str(render_tree(action.do, scope)) for action in shop.policy.actions}
    assert ("message about order AB-123456 to the team" in rendered["acknowledge"]) == bool(details)
    assert ("send us the order number" in rendered["apologise"]) != bool(details)
    # A customer who quotes our question must not seem to give an order id.
    assert find_mentions(shop.questions, rendered["ask_for_order_id"], datetime.now(UTC)) == {}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("订单AB-123456还没到", ("AB-123456",)),
        ("ORD-20451, #778812 and order 5512345.", ("ORD-20451", "778812", "5512345")),
        ("My WH-1000XM5 from ticket T-1001, serial XYZAB-123456", None),
    ],
)
def test_order_ids_are_found_in_any_script_and_lookalikes_are_not(shop, text, found):
    mentions = find_mentions(shop.questions, text, datetime.now(UTC)).get("order_id")
    assert (mentions and tuple(one.values[0] for one in mentions)) == found
