"""Small policies on the real multilingual model."""

import pytest

from ticketplan.domain.extraction import Example, Questions, TextFact
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader

EXAMPLES = {
    "refund": ["I want my money back", "Please refund my order", "Can I get a refund?"],
    "delivery": ["Where is my parcel?", "When will my order arrive?", "My package has not been delivered"],
    "other": ["Do you have a shop in Lyon?", "What are your opening hours?", "Are you hiring?"],
}


@pytest.fixture(scope="module")
def intent_of(tmp_path_factory):
    reader = Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))

    def intent_of(text, examples_a_value=3):
        examples = [Example(text=one, label=label) for label in EXAMPLES for one in EXAMPLES[label][:examples_a_value]]
        questions = Questions(facts={"intent": TextFact(values=tuple(EXAMPLES), default="other", examples=examples)})
        reader.learn("shop", questions)
        return reader.read("shop", questions.hash, [text])[0].facts["intent"]

    return intent_of


@pytest.mark.parametrize("examples_a_value", [1, 3])
@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Refund\n\nPlease give me my money back for AB-123456.", "refund"),
        ("I would like a refund", "refund"),
        ("我要退款", "refund"),
        ("Wo ist mein Paket?", "delivery"),
        ("Help\n\nWhere is my package?", "delivery"),
        ("¿Tienen una tienda en Madrid?", "other"),
    ],
)
def test_a_few_english_examples_make_clear_cases_sure_in_any_language(intent_of, text, intent, examples_a_value):
    assert intent_of(text, examples_a_value).plausible == (intent,)


@pytest.mark.parametrize("text", ["", "qwrt zxcv", "Photosynthesis turns light into sugar.", "明天的足球比赛谁会赢"])
def test_a_text_unlike_every_example_is_unsure(intent_of, text):
    assert len(intent_of(text).plausible) > 1


def test_what_follows_the_models_window_is_read(intent_of):
    opening = "Haben Sie ein Geschäft in Bremen, und wann ist es geöffnet? " * 10
    assert intent_of(opening).value == "other"
    assert intent_of(opening + "Ich möchte mein Geld zurück. " * 80).value == "refund"


STORY = (
    "I hope that you are all keeping well in this cold weather. We moved house in the autumn and are still unpacking. "
    "My sister recommended your shop to me years ago. The garden has taken most of our time since then. "
)


@pytest.mark.parametrize("place", [0, 4, 8])
def test_one_sentence_counts_wherever_it_stands_in_a_long_text(intent_of, place):
    text = STORY * place + "Please give me my money back for this order. " + STORY * (8 - place)
    assert intent_of(text).plausible == ("refund",)


def test_a_long_text_that_asks_for_two_things_is_unsure_between_them(intent_of):
    text = f"Please give me my money back for this order. {STORY * 3} And where is the parcel with my package now?"
    assert {"refund", "delivery"} <= set(intent_of(text).plausible)
