"""How well the embedded model serves each starter. With -s, the tests print the figures in docs/starter.md.

The texts in held_out/ are model-written, and none is among the examples. Copying them into the examples would make the
measure worthless. The shop is measured in tests/nlp/test_starter.py.
"""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from tests.starters.playing import playbook_of, played, rows, steps
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader

HELD_OUT = Path(__file__).parent / "held_out"
ORDER = {"email": "customer@example.test", "status": "delivered", "total": "20.00", "currency": "EUR"}
SKILLS = ["network", "email", "apps", "general", "identity", "security", "devices"]
SETTINGS = {
    "refunds": {
        "author": {"verified": True},
        "calls": {"look_up_order": {"result": ORDER}, "refund_automatically": "done"},
    },
    "it-desk": {
        "author": {"verified": True},
        "requester": {"manager": "manager-1"},
        "users": [{"name": "technician-1", "skills": SKILLS}],
        "calls": {"send_reset_link": "done", "page_on_call": "done"},
    },
    "alerts": {"author": {"role": "system"}, "calls": {"page_on_call": "done"}},
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """Gives each held-out row with what the model read, and the stage on which that was played."""
    reader = Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))

    @cache
    def worked(starter):
        playbook, held_out = playbook_of(starter), rows(HELD_OUT / f"{starter}.csv")
        questions, texts = playbook.questions, [row["text"] for row in held_out]
        assert not {example.text for fact in questions.facts.values() for example in fact.examples} & set(texts)
        reader.learn(starter, questions)
        return [
            (row, read, played(playbook, row["text"], read, **SETTINGS[starter]))
            for row, read in zip(held_out, reader.read(starter, questions.hash, texts), strict=True)
        ]

    return worked


def tally(title, outcomes):
    counted = Counter(outcomes)
    print(title, sorted(counted.items()))
    return counted


def verdict(reading, label):
    return "unsure" if len(reading.plausible) > 1 else "right" if reading.value == label else "wrong"


def test_refunds_pays_most_plain_requests_and_nothing_else(work):
    def outcome(stage):
        known = ["refund_automatically", "announce_review", "confirm_no_refund", "tell_status"]
        return next((step for step in known if step in steps(stage)), "person")

    tally("intent", (verdict(read.facts["intent"], row["intent"]) for row, read, _ in work("refunds")))
    outcomes = tally("refunds", ((row["intent"], outcome(stage)) for row, _, stage in work("refunds")))
    assert outcomes["refund", "refund_automatically"] >= 12
    assert [asked for asked, done in outcomes if done == "refund_automatically"] == ["refund"]
    assert outcomes["order_status", "tell_status"] >= 5


def test_the_it_desk_resets_only_passwords_that_are_asked_for_and_pages_for_most_outages(work):
    def outcome(stage):
        known = ["send_reset_link", "page_on_call", "announce_approval", "ask_which_app", "acknowledge"]
        return next((step for step in known if step in steps(stage)), "person")

    tally("intent", (verdict(read.facts["intent"], row["intent"]) for row, read, _ in work("it-desk")))
    outcomes = tally("it-desk", ((row["intent"], outcome(stage)) for row, _, stage in work("it-desk")))
    assert [asked for asked, done in outcomes if done == "send_reset_link"] == ["password_reset"]
    assert outcomes["password_reset", "send_reset_link"] >= 7
    assert outcomes["outage", "page_on_call"] >= 12


def test_alerts_have_their_metric_service_and_threshold_read_and_the_critical_ones_page(work):
    def fields():
        for row, _, stage in work("alerts"):
            for name in ("metric", "service", "threshold"):
                yield name, stage.ticket.fields().get(f"fields.{name}") == (row[name] or "not given")

    right = tally("fields", fields())
    pages = tally("pages", ((row["severity"], "page_on_call" in steps(stage)) for row, _, stage in work("alerts")))
    assert (right["service", False], right["threshold", False]) == (0, 0)
    assert right["metric", False] <= 6
    assert pages["critical", False] <= 1
