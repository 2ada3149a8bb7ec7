"""The starters in conversation, with the embedded model."""

import pytest

from tests.starters.expectations import End, order, wordings
from tests.starters.playing import playbook_of
from tests.support.chat import Chat

WORDINGS = wordings("wordings.yaml")
HELD_OUT = wordings("held_out/wordings.yaml", len(WORDINGS))


def shop(call):
    return order(call["path"], "customer@example.test") if call["method"].upper() == "GET" else {"id": "R-1"}


def chat_with(starter, reader, *messages, **setting):
    chat = Chat(playbook_of(starter), reader, shop, **setting)
    for message in messages:
        chat.say(message)
    return chat


def end_of(wording, reader):
    chat = chat_with(wording.starter, reader, staffed=wording.kind == "only_a_photo")
    for message in wording.messages:
        chat.say(message["body"], data=message)
    ticket = chat.ticket
    return End(
        replies=chat.replies,
        actions=ticket.agenda.done,
        requests=chat.requests,
        asks=chat.question and chat.question.name,
        status=chat.status,
        team=ticket.fields().get("team"),
        outcome=ticket.standing,
        paid=[write["order"] for write in chat.writes],
        staff_questions=list(ticket.questions),
    )


@pytest.mark.parametrize("wording", WORDINGS, ids=lambda one: one.name)
def test_a_conversation_that_once_went_wrong_ends_rightly(wording, reader):
    wording.check(end_of(wording, reader))


def test_so_do_nearly_all_of_the_further_wordings(reader):
    missed = []
    for wording in HELD_OUT:
        try:
            wording.check(end_of(wording, reader))
        except AssertionError:
            missed.append(wording.name)
    assert len(missed) <= 2, missed


def test_a_no_that_asks_for_less_ends_the_whole_refund(reader):
    chat = chat_with("refunds", reader, "Please refund order AB-100001.", "No, only the shipping")
    if chat.question:
        chat.say("Yes")
    assert (chat.requests, chat.writes) == ([("refund", "withdrawn"), ("part_refund", "handed_off")], [])


def test_a_refund_that_is_taken_back_on_a_new_ticket_reaches_a_person(reader):
    chat = chat_with("refunds", reader, "Don't refund order AB-100001, I'll keep it")
    assert (chat.requests, chat.handed_off) == ([], "no_step")


def test_the_refund_is_taken_up_again_once_the_other_parcel_is_found(reader):
    said = ["Please refund order AB-100001. Also, where is my other parcel?", "And the other parcel?", "AB-100003"]
    chat = chat_with("refunds", reader, *said)
    assert "AB-100003 is on its way" in chat.replies[-1] and "refund order AB-100001" in chat.replies[-1]
    chat.say("Yes")
    assert ([write["order"] for write in chat.writes], chat.status) == (["AB-100001"], "solved")


def test_a_yes_to_a_conditional_wish_pays_nothing_for_an_order_in_transit(reader):
    chat = chat_with("refunds", reader, "If order AB-100003 has not arrived by Friday, I want a refund.", "Yes")
    assert (chat.writes, list(chat.ticket.approvals)) == ([], ["refund_with_approval"])


def test_staff_are_told_of_a_card_number_and_no_text_repeats_it(reader):
    chat = chat_with("shop", reader, "4111 1111 1111 2345")
    posted = [entry.posted for entry in chat.entries if entry.kind == "action" and entry.posted]
    assert any("payment card" in one.body and not one.public for one in posted)
    assert not any("4111" in one.body for one in posted)


@pytest.mark.parametrize(
    "text", ["DE89 3704 0044 0532 0130 00", "9400 1000 0000 0000 0000 00", "00340434161094042557", "+49 170 5550 1990"]
)
def test_a_bank_account_a_tracking_number_and_a_phone_are_no_card(reader, text):
    assert "report_card_number" not in chat_with("shop", reader, f"The number is {text}.").ticket.agenda.done
