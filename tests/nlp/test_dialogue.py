"""Requests are read on the real multilingual model. The texts are model-written."""

import json

import pytest

from tests.nlp.shop_requests import MESSAGES, REQUESTS, SHOP
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import (
    NOTHING,
    OTHER,
    PERSON,
    WITHDRAW,
    Dialogue,
    Example,
    Extraction,
    Meaning,
    Questions,
    TextFact,
)
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.dialogue.background import background
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.local.encoder import Encoder
from ticketplan.nlp.service import Reader
from ticketplan.nlp.trained_models import forget

TONE = TextFact(
    values=("kind", "rude"),
    examples=(Example(text="many thanks", label="kind"), Example(text="you idiots", label="rude")),
)


def reading(folder, **settings):
    reader = Reader(NlpConfig(**{"cache_dir": default_cache_dir(), "state_dir": folder} | settings))

    def hear(text, dialogue=SHOP, **questions):
        questions = Questions(dialogue=dialogue, **questions)
        reader.learn("shop", questions)
        return reader.read("shop", questions.hash, [text])[0].utterance

    return hear


@pytest.fixture(scope="module")
def hear(tmp_path_factory):
    return reading(tmp_path_factory.mktemp("state"))


def wishes(utterance):
    return [", ".join(clause.plausible) for clause in utterance.clauses if clause.plausible != (NOTHING,)]


def only(*names):
    return Dialogue(requests={name: REQUESTS[name] for name in names})


def test_questions_with_no_dialogue_keep_their_hash_and_their_answers_their_keys():
    assert json.loads(Questions().model_dump_json()) == {"facts": {}, "details": {}}
    assert "utterance" not in Extraction(facts={}, model="m").model_dump()


def test_one_english_example_a_request_tells_near_neighbours_apart_in_five_languages(hear):
    read = [(text, label, wishes(hear(text)) or [NOTHING]) for text, label in MESSAGES]
    assert sum(found == [label] for _, label, found in read) >= 0.9 * len(read)
    assert [text for text, label, found in read if set(found) & REQUESTS.keys() - {label}] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please refund order AB-201700. Also, where is my other parcel?", ["refund", "order_status"]),
        ("Cancel the lamp order and send me the invoice for March", ["cancel_order", OTHER]),
        ("I can't sign in to my account. Please cancel my order.", [OTHER, "cancel_order"]),
        ("I don't need to change my password, just the invoice", [OTHER]),
        ("I don't want a refund, I want to exchange it", ["exchange_items"]),
        ("The lamp is broken. I want to return it. Can you do that?", ["return_items"]),
        ("I want to return it. What do I need to do? Can you help? Please advise.", ["return_items"]),
        ("Ich möchte stornieren, wie geht es weiter? Was muss ich tun?", ["cancel_order"]),
        ("My parcel has not arrived. I want a refund.", ["refund"]),
        ("I'd like to return the tent and get my money back", ["return_items"]),
        ("Can I return my e-reader? Refund to my gift card.", ["return_items"]),
        ("Where is my order? I want my money back.", ["order_status", "refund"]),
        ("Cancel AB-1 and refund AB-2", ["cancel_order", "refund"]),
        ("Please cancel AB-201100. And AB-201101 too.", ["cancel_order", "cancel_order"]),
        ("Where is AB-201100? And the other parcel?", ["order_status", "order_status"]),
        ("Cancel my order. Also, my name is Pat.", ["cancel_order"]),
        ("I changed my mind. Cancel the order.", ["cancel_order"]),
        ("Never mind, where is my parcel?", [WITHDRAW, "order_status"]),
        ("How do I return this? Get me a human.", ["return_items", PERSON]),
        ("请取消订单，另外我想改默认地址", ["cancel_order", "change_default_address"]),
        ("Hi Pat,\n> I want a refund\n15 EUR\nRegards,\nKim", []),
    ],
)
def test_each_wish_of_a_message_is_read_once(hear, text, expected):
    assert wishes(hear(text)) == expected


def test_a_neighbour_that_the_policy_lacks_is_not_taken_for_its_only_request(hear):
    texts = ["I'd like to call off my order", "Please end my subscription", "Ich möchte die Jacke umtauschen"]
    assert [wishes(hear(text, only("cancel_order"))) for text in texts] == [["cancel_order"], [OTHER], [OTHER]]


def test_a_request_wins_over_a_background_example_of_the_same_meaning(hear):
    dialogue = Dialogue(
        requests={
            "r1": Meaning(describe="get an invoice", examples=("Please send me the invoice",)),
            "r2": Meaning(describe="hear the weather forecast", examples=("Will it rain tomorrow?",)),
        }
    )
    texts = ["Ich hätte gern eine Rechnung", "What's the weather like today?"]
    assert [wishes(hear(text, dialogue)) for text in texts] == [["r1"], ["r2"]]


def test_two_requests_that_fit_alike_are_both_plausible(hear):
    dialogue = Dialogue(
        requests={
            "close_savings": Meaning(examples=("Close my savings account",)),
            "close_current": Meaning(examples=("Close my current account",)),
        }
    )
    assert set(hear("Please close one of my accounts", dialogue).clauses[0].plausible) >= set(dialogue.requests)
    assert wishes(hear("I want to close the savings account", dialogue)) == ["close_savings"]


STORY = (
    "We moved in spring and the street was dug up. My sister had ordered a lamp and returned it. "
    "The courier left the parcel at the wrong address. A refund was mentioned on the phone. Nobody came. "
)


def test_a_long_complaint_opens_only_what_it_asks_for_at_a_bounded_cost(hear, monkeypatch):
    hear("")
    batches, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: batches.append(texts) or embed(self, texts))
    assert wishes(hear(STORY * 25 + "Please cancel order AB-201100. " + STORY * 25)) == ["cancel_order"]
    assert len(batches) == 1 and len(batches[0]) <= 20


def test_a_long_complaint_with_no_plain_wish_is_not_passed_over(hear):
    [wish] = wishes(hear(STORY * 10))
    assert OTHER in wish


def test_facts_and_clauses_are_embedded_in_one_batch(hear, monkeypatch):
    hear("", facts={"tone": TONE})
    batches, embed = [], Encoder.embed
    monkeypatch.setattr(Encoder, "embed", lambda self, texts: batches.append(texts) or embed(self, texts))
    assert wishes(hear("Cancel my order", facts={"tone": TONE})) == ["cancel_order"]
    assert batches == [["Cancel my order"]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Cancel the order with the Smart Watch because I bought it by accident", "ordered by mistake"),
        ("Brauche ich nicht mehr", "no longer needed"),
        ("不需要了", "no longer needed"),
        ("not needed anymore", "no longer needed"),
        ("lo compré por error", "ordered by mistake"),
        ("Please cancel my order", None),
        ("I found it cheaper in town", None),
        ("not by mistake", None),
        ("Sorry, my mistake, I meant the kettle", None),
        ("One was a mistake, and I don't need the other any more", None),
    ],
)
def test_a_value_of_a_list_is_given_only_where_it_is_stated(hear, text, reason):
    assert hear(text).values.get("cancel_order.reason") == reason


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["Where is my parcel?", "refund please", "I want to return the Wasserkocher", "CANCEL MY ORDER"]),
        ("de", ["Wo ist mein Paket?", "Vielen Dank!", "Bestellung AB-201100 stornieren", "Die Lampe ist kaputt"]),
        ("es", ["No hablo inglés", "donde esta mi pedido", "Quiero un reembolso", "La lámpara llegó rota"]),
        ("fr", ["Où est mon colis ?", "Je veux annuler", "la lampe est cassée", "Bonjour"]),
        ("zh", ["我要退货", "订单AB-201100到哪了", "我想退Smart Watch"]),
        ("it", ["Dov'è il mio pacco? Non è ancora arrivato"]),
        ("pt", ["Onde está o meu pedido? Ainda não chegou"]),
        ("nl", ["Waar blijft mijn pakket?"]),
        ("ja", ["注文をキャンセルしたいです"]),
        ("ru", ["Где мой заказ?"]),
        (None, ["ok", "yes", "Yes please", "no", "2", "AB-201100", "15 EUR", "👍", "", "pat@example.com", "好的"]),
        (None, ["12 Mill Lane, Leeds", "An der Alster 5, 20099 Hamburg", "9 rue de la Paix, 75002 Paris"]),
        (None, ["Calle de los Olivos 3, Madrid", "Smart Watch", "wireless noise cancelling headphones", "台灯"]),
        (None, ["espresso machine, 9 bar, manual", "Eau de Parfum", "blue cotton polo", "Pat Smith", "see ya"]),
    ],
)
def test_the_language_is_told_with_no_model_where_the_text_shows_it(tmp_path, language, texts):
    hear = reading(tmp_path)
    assert {text: hear(text, Dialogue(languages=("en",))).language for text in texts} == dict.fromkeys(texts, language)


def test_with_no_requests_nothing_is_embedded(tmp_path, monkeypatch):
    monkeypatch.setattr(Encoder, "embed", None)
    assert reading(tmp_path)("Cancel my order", Dialogue()).clauses == ()


def test_wording_alone_reads_plain_requests_in_the_background_s_languages(tmp_path):
    hear = reading(tmp_path, embedding_model="none")
    texts = ["Could you cancel this order?", "Bestellung bitte stornieren", "请取消订单", "the green one"]
    assert [wishes(hear(text)) for text in texts] == [["cancel_order"]] * 3 + [[]]


def test_another_process_reads_with_what_was_stored_until_an_example_is_erased(tmp_path):
    config = NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path, embedding_model="none")
    questions = Questions(facts={"tone": TONE}, dialogue=SHOP)
    Reader(config).learn("shop", questions)
    [read] = Reader(config).read("shop", questions.hash, ["Cancel my order, you idiots"])
    assert (read.facts["tone"].value, wishes(read.utterance)) == ("rude", ["cancel_order"])
    forget(tmp_path / "lessons", lambda text: text == "Where is my parcel?")
    assert not Reader(config).knows("shop", questions.hash)


def test_policies_with_other_requests_do_not_clear_each_other_s_lessons(tmp_path):
    config = NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path, embedding_model="none")
    first, second = Questions(dialogue=only("refund")), Questions(dialogue=only("order_status"))
    Reader(config).learn("shop", first)
    Reader(config).learn("shop", second)
    assert Reader(config).knows("shop", first.hash)


def test_no_background_example_stands_twice():
    texts = [plain(text) for examples in background().examples.values() for text in examples]
    assert sorted({text for text in texts if texts.count(text) > 1}) == []


def wish(words, request, or_perhaps=None):
    return {"words": words, "request": request, "or_perhaps": or_perhaps}


def test_an_endpoint_s_wishes_are_laid_on_the_clauses(read, llm):
    text = "It was a present. Cancel the lamp, I don't need it. Can I have a blue chair?"
    listed = [wish("have a blue chair", "exchange_items", "change_items"), wish("Cancel the lamp", "cancel_order")]
    llm.answer = lambda text: {"wishes": listed, "cancel_order.reason": "no longer needed"}
    utterance = read(text, Questions(dialogue=SHOP)).utterance
    assert [(text[one.start : one.end], one.plausible) for one in utterance.clauses] == [
        ("It was a present.", (NOTHING,)),
        ("Cancel the lamp, I don't need it.", ("cancel_order",)),
        ("Can I have a blue chair?", ("exchange_items", "change_items")),
    ]
    assert (utterance.language, utterance.values) == ("en", {"cancel_order.reason": "no longer needed"})
    assert "send back items of an order" in llm.requests[0].system


def test_an_endpoint_cannot_make_up_a_request_or_a_value(read, llm):
    llm.answer = lambda text: {"wishes": [], "cancel_order.reason": "bored"}
    assert read("I am bored", Questions(dialogue=SHOP)).utterance.values == {}
    llm.answer = lambda text: {"wishes": [wish("Pay me", "pay_out")]}
    with pytest.raises(UnreadableError):
        read("Pay me", Questions(dialogue=SHOP))


def test_an_endpoint_is_not_asked_for_the_language_alone(read, llm):
    assert read("Wo ist mein Paket?", Questions(dialogue=Dialogue())).utterance.language == "de"
    assert llm.requests == []


def test_the_cascade_asks_only_about_a_message_that_is_unclear(read, llm):
    cascade = {"questions": Questions(dialogue=SHOP), "llm_cascade": True, "embedding_model": "none"}
    llm.answer = lambda text: {"wishes": [wish("Can you scrap", "cancel_order")]}
    assert (wishes(read("Where is my parcel?", **cascade).utterance), llm.requests) == (["order_status"], [])
    assert wishes(read("Can you scrap that garden hose?", **cascade).utterance) == ["cancel_order"]
    assert len(llm.requests) == 1


def test_a_phone_number_does_not_drown_a_wish(hear):
    top_up = Meaning(describe="top up a phone", examples=("I want to top up my phone", "add credit to my number"))
    dialogue = Dialogue(requests={"top_up": top_up})
    assert "top_up" in hear("Quiero recargar 20 euros al +34 612 345 678", dialogue).clauses[0].plausible
