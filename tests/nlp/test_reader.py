"""The reader's caches, limits and patterns, on TF-IDF alone."""

import subprocess
import sys

import pytest

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact
from ticketplan.nlp import details, trained_models
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import MAX_TEXT_CHARACTERS, NotLearned, Reader, unlearnable
from ticketplan.nlp.startup import prepare


def fact(**texts):
    examples = [Example(text=text, label=label) for label in texts for text in texts[label]]
    return TextFact(values=tuple(texts), examples=examples)


INTENT = fact(refund=["I want a refund", "我要退款"], delivery=["Where is my parcel?", "快递到哪了"], other=[])
QUESTIONS = Questions(facts={"intent": INTENT}, details={"order_id": TextDetail(pattern=r"([A-Z]{2})-\d{6}")})


@pytest.fixture
def config(tmp_path):
    return NlpConfig(embedding_model="None", cache_dir=tmp_path / "cache", state_dir=tmp_path / "state")


def read(config, text, questions=QUESTIONS):
    reader = Reader(config)
    reader.learn("shop", questions)
    # Without the time that it took, which differs from one reading to the next.
    return reader.read("shop", questions.hash, [text])[0].model_copy(update={"usage": None})


def test_tfidf_alone_reads_with_no_model(config):
    prepare(config, pytest.fail)
    assert read(config, "Refund, please").facts["intent"].plausible == ("refund",)
    assert read(config, "请给我退款").facts["intent"].plausible == ("refund",)
    assert read(config, "The parcels, where are they?").facts["intent"].plausible == ("delivery",)
    assert not config.cache_dir.exists()


@pytest.mark.parametrize("text", ["", " \n", "Καλημέρα", "😀"])
def test_a_text_with_nothing_familiar_is_unsure(config, text):
    assert {"refund", "delivery"} <= set(read(config, text).facts["intent"].plausible)


def test_an_example_gets_its_label_even_against_its_neighbours(config):
    questions = Questions(facts={"intent": fact(a=[f"stop it {n}" for n in range(9)], b=["stop it 10", "stop it 1"])})
    assert read(config, " STOP  it 2", questions).facts["intent"].plausible == ("a",)
    assert read(config, "stop it 10", questions).facts["intent"].plausible == ("b",)
    assert read(config, "stop it 1", questions).facts["intent"].plausible == ("a", "b")


def test_examples_without_any_word_still_teach_their_own_label(config):
    questions = Questions(facts={"mood": fact(good=[":)"], bad=[":("])})
    assert read(config, ":(", questions).facts["mood"].plausible == ("bad",)
    assert set(read(config, "hm", questions).facts["mood"].plausible) == {"good", "bad"}


@pytest.mark.parametrize("others", [{}, {"intent": INTENT}])
def test_a_fact_without_examples_for_two_values_is_reported_and_stays_unsure(config, others):
    lacking = {"none": TextFact(values=("a", "b"), default="b"), "one": fact(a=["text"], b=[])}
    questions = Questions(facts=lacking | others)
    reasons = unlearnable(config, questions)
    assert list(reasons) == ["none", "one"]
    assert "no examples" in reasons["none"] and "only one value" in reasons["one"]
    facts = read(config, "text", questions).facts
    assert (facts["none"].value, facts["none"].plausible, facts["one"].plausible) == ("b", ("a", "b"), ("a", "b"))


def test_details_are_the_distinct_whole_matches_in_order(config):
    assert read(config, "订单CD-222222和AB-111111, CD-222222").details == {"order_id": ("CD-222222", "AB-111111")}
    questions = Questions(details={"digits": TextDetail(pattern=r"\d*"), "town": TextDetail()})
    assert read(config, "Lyon", questions).details == {}


def test_a_pattern_that_runs_away_makes_the_text_unreadable(config, monkeypatch):
    monkeypatch.setattr(details, "PATTERN_SECONDS", 0.05)
    with pytest.raises(UnreadableError, match="pattern of the detail code"):
        read(config, "a" * 60, Questions(details={"code": TextDetail(pattern="(a+)+b")}))


def test_a_text_is_read_up_to_the_limit_and_refused_past_it(config):
    text = "AB-123456".rjust(MAX_TEXT_CHARACTERS)
    assert read(config, text).details == {"order_id": ("AB-123456",)}
    with pytest.raises(UnreadableError, match="limit is 100,000"):
        read(config, text + ".")


def test_one_tenant_does_not_know_what_another_taught(config):
    reader = Reader(config)
    reader.learn("../shop", QUESTIONS)
    assert reader.knows("../shop", QUESTIONS.hash) and not reader.knows("shop", QUESTIONS.hash)
    with pytest.raises(NotLearned):
        reader.read("shop", QUESTIONS.hash, ["text"])
    assert len(list((config.state_dir / "lessons").glob("*/*"))) == 1


def test_a_new_process_reads_from_disk_without_the_training_libraries(config):
    expected = read(config, "Refund, please")
    script = f"""
import sys
from ticketplan.nlp.service import NlpConfig, Reader
assert "numpy" not in sys.modules
reader = Reader(NlpConfig.model_validate_json({config.model_dump_json()!r}))
print(reader.read("shop", {QUESTIONS.hash!r}, ["Refund, please"])[0].model_dump_json(exclude={{"usage"}}))
assert not {{"sklearn", "scipy", "openai", "onnxruntime"}} & set(sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == expected.model_dump_json(
        exclude={"usage"}
    )


def test_a_damaged_file_is_learned_again(config):
    expected = read(config, "Refund, please")
    (path,) = config.state_dir.rglob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-20])
    assert not Reader(config).knows("shop", QUESTIONS.hash)
    assert read(config, "Refund, please") == expected


def test_the_caches_are_bounded(config, monkeypatch):
    monkeypatch.setattr(trained_models, "IN_MEMORY", 2)
    monkeypatch.setattr(trained_models, "ON_DISK_A_TENANT", 3)
    reader = Reader(config)
    versions = [Questions(details={"code": TextDetail(pattern=str(number))}) for number in range(5)]
    for questions in versions:
        reader.learn("shop", questions)
    files = list(config.state_dir.rglob("*.safetensors"))
    assert len(files) == 3
    for file in files:
        file.unlink()
    assert [reader.knows("shop", questions.hash) for questions in versions] == [False, False, False, True, True]
