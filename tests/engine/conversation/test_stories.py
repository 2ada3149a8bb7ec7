"""Seeded stories of customers, a wrong reader, a changing shop and staff. `stories/oracle.py` has the promises."""

from collections import Counter

import pytest

from tests.engine.conversation.stories.oracle import Broken
from tests.engine.conversation.stories.story import CALM, Story
from ticketplan.domain import facts, request_facts
from ticketplan.engine import approvals, intake
from ticketplan.engine.conversation import replies, requests

STORIES = 60


def test_no_story_breaks_a_promise():
    seen = Counter()
    for seed in range(STORIES):
        try:
            seen += Story(seed).play()
        except Exception as error:
            error.add_note(f"The seed is {seed}.")
            raise
    assert min(seen[what] for what in ("return", "cancel", "credit", "approved writes", "solved")) >= 3, seen


def unbind(patch):
    confirmation = request_facts.RequestView.confirmation
    patch.setattr(request_facts.RequestView, "confirmation", lambda *given: (confirmation(*given)[0], "anything"))


def skip_the_second_read(patch):
    patch.setattr(requests, "read_again", lambda *_: None)


def trust_everybody(patch):
    receipt_of, trusted = intake.receipt_of, {"by_requester": True, "verified": True}
    patch.setattr(intake, "receipt_of", lambda *given: receipt_of(*given).model_copy(update=trusted))
    patch.setattr(facts, "vouched_author", lambda ticket: ticket.message.author | {"verified": True})


def skip_approvals(patch):
    patch.setattr(approvals, "check", lambda _: None)


def always_solve(patch):
    patch.setattr(replies, "_status", lambda *_, **__: "solved")


@pytest.mark.parametrize(
    ("sabotage", "mix", "promise"),
    [
        (unbind, {"troubles": ["publish", "drift"]}, "a write that the customer did not confirm"),
        (skip_the_second_read, {}, "a write on data from before the yes"),
        (trust_everybody, {"forgery": 0.5}, "a write that the customer did not confirm"),
        (skip_approvals, {}, "a write without its approval"),
        (always_solve, {}, "solved with a request open"),
    ],
)
def test_the_stories_find_a_safeguard_that_is_taken_out(monkeypatch, sabotage, mix, promise):
    sabotage(monkeypatch)
    with pytest.raises(Broken) as broken:
        for seed in range(500):
            Story(seed, **CALM | {"troubles": ["drift"]} | mix).play()
    assert broken.value.promise == promise
