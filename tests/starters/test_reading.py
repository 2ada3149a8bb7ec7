"""How well the embedded model serves each starter. With -s, the tests print the figures in docs/starter.md.

The texts in held_out/ are model-written, and none is among the examples. Copying them into the examples would make the
measure worthless. The shop is measured in tests/nlp/test_starter.py.
"""

from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from tests.starters.playing import examples_of, playbook_of, played, rows, steps
from tests.support.chat import Chat

HELD_OUT = Path(__file__).parent / "held_out"
ORDER = {"email": "customer@example.test", "status": "delivered", "total": "20.00", "currency": "EUR"}
SKILLS = ["network", "email", "apps", "general", "identity", "security", "devices"]
SETTINGS = {
    "it-desk": {
        "author": {"verified": True},
        "requester": {"manager": "manager-1"},
        "users": [{"name": "technician-1", "skills": SKILLS}],
        "calls": {"send_reset_link": "done", "page_on_call": "done"},
    },
    "alerts": {"author": {"role": "system"}, "calls": {"page_on_call": "done"}},
}


@pytest.fixture(scope="module")
def work(reader):
    """Gives each held-out row with what the model read, and the stage on which that was played."""

    @cache
    def worked(starter):
        playbook, held_out = playbook_of(starter), rows(HELD_OUT / f"{starter}.csv")
        questions, texts = playbook.questions, [row["text"] for row in held_out]
        assert not examples_of(starter) & set(texts)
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


def after_one_message(starter, reader, **setting):
    """Gives each held-out row with the chat in which its text was said."""
    held_out = rows(HELD_OUT / f"{starter}.csv")
    assert not examples_of(starter) & {row["text"] for row in held_out}
    for row in held_out:
        chat = Chat(playbook_of(starter), reader, lambda _: ORDER, **setting)
        chat.say(row["text"])
        yield row, chat


def asked(chat):
    """The request that the customer is asked about."""
    return chat.question and (chat.question.request or "which")


def test_refunds_offers_most_refunds_that_are_asked_for_and_pays_none_unasked(reader):
    def outcome(chat):
        assert chat.writes == []
        return asked(chat) or ("told" if "tell_status" in steps(chat) else "person" if chat.handed_off else "other")

    outcomes = tally("refunds", ((row["intent"], outcome(chat)) for row, chat in after_one_message("refunds", reader)))
    assert outcomes["refund", "refund"] >= 17
    assert sum(count for (label, done), count in outcomes.items() if done == "refund" != label) <= 6
    assert outcomes["order_status", "told"] + outcomes["order_status", "order_status"] >= 7


def test_the_it_desk_offers_the_resets_that_are_asked_for_and_pages_for_most_outages(reader):
    def outcome(chat):
        return asked(chat) or next((one for one in ("page_on_call", "acknowledge") if one in steps(chat)), "person")

    chats = after_one_message("it-desk", reader, **SETTINGS["it-desk"])
    outcomes = tally("it-desk", ((row["intent"], outcome(chat)) for row, chat in chats))
    assert outcomes["password_reset", "password_reset"] >= 8
    assert outcomes["security", "password_reset"] == 0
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
