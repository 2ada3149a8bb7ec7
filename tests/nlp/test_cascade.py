import pytest

from tests.support.fake_llm import failure
from ticketplan.domain.errors import OutageError
from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact


def fact(**texts):
    return TextFact(values=tuple(texts), examples=[Example(text=text, label=label) for label, text in texts.items()])


FACTS = {"intent": fact(refund="a refund", delivery="my parcel"), "tone": fact(kind="many thanks", rude="you idiots")}
CASCADE = {"llm_cascade": True, "embedding_model": "none", "questions": Questions(facts=FACTS)}


def test_a_text_that_the_embedded_model_is_sure_of_never_leaves(read, llm):
    extraction = read("A refund, and many thanks", **CASCADE)
    assert (extraction.model, llm.requests) == ("tfidf", [])
    assert [one.plausible for one in extraction.facts.values()] == [("refund",), ("kind",)]


def test_only_the_unsure_fact_is_asked_about_and_only_it_can_change(read, llm):
    llm.answer = lambda text: {"tone": "rude", "intent": "delivery"}
    extraction = read("refund", **CASCADE)
    assert [one.plausible for one in extraction.facts.values()] == [("refund",), ("rude",)]
    assert extraction.model == "tfidf, then fake" and "intent" not in llm.requests[0].system


@pytest.mark.parametrize("answer", ["rubbish", {"tone": "rude", "unsure": ["tone"]}])
def test_the_doubt_stands_if_the_language_model_does_no_better(read, llm, answer):
    llm.answer = lambda text: answer
    assert [len(one.plausible) for one in read("refund", **CASCADE).facts.values()] == [1, 2]


def test_an_unsure_text_waits_out_an_outage(read, llm):
    llm.answer = lambda text: failure(503)
    with pytest.raises(OutageError):
        read("refund", **CASCADE)


def test_what_the_embedded_model_cannot_learn_is_left_to_the_endpoint(read, llm):
    questions = Questions(facts={"new": TextFact(values=(1, 2))}, details={"town": TextDetail(describe="their town")})
    llm.answer = lambda text: {"new": 2, "town": "Lyon"}
    extraction = read("In Lyon", **CASCADE | {"questions": questions})
    assert (extraction.facts["new"].plausible, extraction.details) == ((2,), {"town": ("Lyon",)})
