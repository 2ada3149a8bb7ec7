"""Who checks a draft's claims: the real fact-check model, a judge, or both."""

import itertools

import pytest

from tests.knowledge.helping import Scripted
from tests.support.fake_llm import failure
from ticketplan.domain.drafts import Brief, Spoken
from ticketplan.domain.errors import OutageError
from ticketplan.domain.knowledge import Hit
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader
from ticketplan.nlp.shared_state import SharedState

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
TEXT = "Returns are free. The warranty does not cover accidental damage. Call us on 020 7946 0000."
BRIEF = Brief(
    conversation=[Spoken(role="customer", text="The warranty covers accidental damage. I am at me@example.test")],
    articles=[Hit(source="s", article="a", version="1", title="Returns", passage=TEXT, text=TEXT, score=1)],
)


@pytest.fixture
def models():
    with Scripted() as writer, Scripted() as judge:
        yield writer, judge


@pytest.fixture
def reader(models, tmp_path):
    def reader(reply, *, judged=False, shared_state=None, **settings):
        writer, judge = models
        writer.reply = reply
        settings |= {"judge_base_url": judge.url, "judge_model": "judge"} if judged else {}
        given = {"llm_base_url": writer.url, "llm_model": "writer", "cache_dir": default_cache_dir()}
        return Reader(NlpConfig(**given, **settings, state_dir=tmp_path), shared_state)

    return reader


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("Hello, and thank you for your message! You can return it for free. Best regards", "supported"),
        ("Sorry about this. Accidental damage is not covered by the warranty.", "supported"),
        ("The warranty covers accidental damage.", "unsupported"),
        ("You have to pay for returns.", "unsupported"),
        ("Thank you, we have refunded you.", "unsupported"),
        ("Hello refund approved", "unsupported"),
        ("Die Garantie deckt alle Schäden.", "unsupported"),
    ],
)
def test_the_fact_check_model_passes_what_follows_from_the_article_and_courtesies(reader, models, reply, verdict):
    draft = reader(reply, fact_check_model=MODEL).draft(BRIEF)
    assert (draft.verdict, draft.checked_by, len(models[0].requests)) == (
        verdict,
        ["exact", "nli-deberta-v3-xsmall"],
        1,
    )


def test_the_judge_is_asked_only_about_what_the_model_did_not_find_supported(reader, models):
    draft = reader("Returns are free. Rücksendungen sind kostenlos.", judged=True, fact_check_model=MODEL).draft(BRIEF)
    [request] = models[1].requests
    assert (draft.verdict, draft.checked_by[-1], request.body["temperature"]) == ("supported", "judge", 0)
    assert '{"sentence_1": "Rücksendungen sind kostenlos."}' in request.text


def test_no_draft_is_paid_for_again_while_the_judge_is_away(reader, models):
    writer, judge = models
    judge.doubts = failure(402)
    now = itertools.count(step=100)
    drafting = reader("Returns are free.", judged=True, shared_state=SharedState(lambda: next(now)))
    for _ in range(2):
        with pytest.raises(OutageError, match="no credit"):
            drafting.draft(BRIEF)
    judge.doubts = "nothing"
    assert (drafting.draft(BRIEF).verdict, len(writer.requests), len(judge.requests)) == ("supported", 1, 3)


def test_neither_the_writer_nor_the_judge_sees_what_is_masked_and_the_reply_has_it_back(reader, models):
    draft = reader("Call us on [PHONE_1].", judged=True, llm_mask=True).draft(BRIEF)
    assert (draft.verdict, draft.text) == ("supported", "Call us on 020 7946 0000.\n\n[1] Returns")
    sent = str([request.body for model in models for request in model.requests])
    assert "7946" not in sent and "me@example" not in sent
