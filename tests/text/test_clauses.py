"""The texts are model-written."""

import time
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketplan.text.clauses import clauses
from ticketplan.text.languages import plain_language


def cut(text):
    return [text[start:end] for start, end in clauses(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "Please refund order AB-201700. |Also, where is my other parcel?",
        "refund AB-1 |and also tell me where my other parcel is",
        "Cancel the lamp order |and change my address",
        "I want to return the kettle, |and I'd like to exchange the lamp",
        "I'd like to return the kettle |and exchange the lamp for a blue one",
        "I don't need to change my password, |just the invoice",
        "I don't want a refund |but an exchange",
        "Never mind, |cancel the order",
        "I want a human, |where is my order?",
        "Please do this:\n|- cancel AB-1\n|- refund AB-2",
        "Bitte stornieren Sie AB-1, |und außerdem möchte ich meine Adresse ändern",
        "Ich möchte die Lampe zurückgeben |und meine Adresse ändern",
        "Quiero devolver la lámpara |y también cambiar mi dirección",
        "Je veux annuler ma commande |et changer mon adresse",
        "请取消订单，|另外我想改地址",
        "台灯坏了。|我要退货",
        "Cancel my appointment with Dr Patel |and renew my prescription",
        "Ich möchte meinen Termin absagen |und mein Rezept verlängern",
        "Quiero cancelar mi cita |y renovar mi receta",
        "Je veux annuler mon rendez-vous |et renouveler mon ordonnance",
        "请取消我的预约|并续开处方",
        "Please top up +12025550101 with $20. |Please have my locker repaired.",
        "1. |Could you send me the invoice?",
        "Ich komme am 24. |Bitte schicken Sie die Rechnung",
    ],
)
def test_a_second_wish_begins_a_clause(marked):
    assert cut(marked.replace("|", "")) == [part.strip(" ,，\n") for part in marked.split("|")]


@pytest.mark.parametrize(
    "text",
    [
        "Please refund orders AB-1 and AB-2",
        "I want to return the kettle and the lamp, and also the chair",
        "Ship it to 12 St. Mary Rd., Apt. 4, Leeds",
        "My address is:\nHauptstr. 5\n10115 Berlin",
        "If order AB-202002 has not arrived by Friday, I want a refund.",
        "Also, I would like a refund",
        "Bitte am 24. März in den 2. Stock liefern",
        "Ich möchte vom 3. bis 5. April pausieren",
        "Ich möchte die Lampen und den Tisch zurückgeben",
        "Refund 1,299.50 EUR for order no. 5",
        "I would like to return the kettle that I ordered from you last\nweek for my mother",
        "Ich möchte die Lampe und den Tisch zurückgeben",
        "Quiero devolver la lámpara y la mesa",
        "我要退水壶和台灯",
        "请把另外一个订单取消",
        "What is your refund and return policy?",
    ],
)
def test_a_list_an_address_and_a_condition_stay_whole(text):
    assert cut(text) == [text]


def test_salutation_quotes_and_signature_are_in_no_clause():
    text = "Dear Ms Lee,\r\n\r\n> Cancel it?\r\nRefund it.\r\n\r\nKind regards,\r\nPat Smith\r\nHead of Sales\r\n"
    assert cut(text) == ["Refund it."]


def test_a_history_with_no_marks_is_in_no_clause():
    history = "-----Original Message-----\r\nFrom: Clinic\r\nSent: Monday\r\nSubject: x\r\n\r\nCancel Dr Patel?"
    assert cut(f"\r\nNo.\r\nMove it.\r\n\r\n{history}") == ["No.", "Move it."]


@pytest.mark.parametrize("line", ["PS: cancel the other one too", "AB-201100", "Ref #4711"])
def test_a_postscript_or_a_reference_under_the_name_is_kept(line):
    assert line in cut(f"Refund it.\nThanks,\nPat\n{line}")


@given(st.lists(st.sampled_from(["Hi", "and", "I want", "never mind", "\r\n", "另外", "Pat", *",.\n> ß"])))
def test_spans_are_in_order_and_inside_the_text(pieces):
    text = " ".join(pieces)
    spans = clauses(text)
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


@pytest.mark.parametrize("piece", ["and ", ", ", "a", " ", "\n", "a, I want ", "另外", "also, ", "no, no. ", "1"])
def test_the_longest_text_takes_little_time(piece):
    started = time.process_time()
    clauses(piece * (100_000 // len(piece)) + "x")
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("where is my parcel", "en"),
        ("Wo ist mein Paket?", "de"),
        ("No hablo inglés", "es"),
        ("Quiero reservar spinning", "es"),
        ("Möchte Spinning buchen", "de"),
        ("Où est ma commande ?", "fr"),
        ("我的订单AB-201100到哪了", "zh"),
        ("ok", None),
        ("AB-201100", None),
        ("Rue de la Paix 5", None),
        ("注文した商品がまだ届いていません", None),
        ("Waar blijft mijn pakket? Het is al een week te laat", None),
    ],
)
def test_a_plain_language_is_told(text, language):
    assert plain_language(text) == language
