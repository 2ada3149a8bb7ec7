"""A request from its first words to its end, with the embedded model. The customers' texts are model-written."""

import pytest

from tests.engine.conversation.returns import FRIDAY, ORDERS, POLICY, THURSDAY, Shop
from tests.support.chat import Chat
from ticketplan.domain.outcomes import Outcome
from ticketplan.evaluation.scenarios.stage import Stuck

KETTLE = "I want to send the kettle back on Friday"
KETTLE_RETURN = {"order": "AB-1001", "lines": ["kettle"], "on": FRIDAY}
LARGE = "I'd like to return the jacket and the boots on Friday"


def test_a_return_is_collected_confirmed_and_made_once(chat):
    assert chat.say("I want to return something").startswith(
        "Which order is it?\n1. AB-1001, kettle, lamp, blue mug\n2."
    )
    assert chat.say("1") == "Which items would you like to send back?\n1. kettle\n2. lamp\n3. blue mug"
    assert chat.say("the kettle and the blue one") == "On which day shall we collect them?"
    assert chat.say("Friday") == f"We will collect kettle, blue mug of AB-1001 on {FRIDAY}. Shall we go ahead?"
    assert (chat.writes, chat.status, chat.ticket.standing) == ([], "pending", "waiting")

    assert chat.say("yes") == "Your return of AB-1001 is booked."
    assert chat.writes == [{"order": "AB-1001", "lines": ["kettle", "blue_mug"], "on": FRIDAY}]
    assert (chat.requests, chat.status, chat.ticket.unanswered_since) == ([("return_items", "done")], "solved", None)


@pytest.mark.parametrize(
    "turns",
    [
        [KETTLE],
        ["Ich möchte den Artikel kettle am Freitag zurückschicken"],
        ["It's about order AB-1001", "I'd like to send the kettle back, on Friday"],
        ["Where is order AB-1001?", "Then I want to send it back", "the kettle, on Friday"],
        ["I want to return something", "Friday would suit me", "The first order, just the kettle"],
    ],
)
def test_nothing_is_asked_that_was_said(chat, turns):
    replies = [chat.say(turn) for turn in turns]

    assert replies[-1] == f"We will collect kettle of AB-1001 on {FRIDAY}. Shall we go ahead?"


def test_a_requirement_is_checked_before_any_further_question(chat):
    assert chat.say("I want to send the tent back") == "We take returns for 30 days."
    assert (chat.requests, chat.handed_off) == ([("return_items", "refused")], None)


def test_no_option_is_read_or_shown_for_a_sender_who_is_not_verified(chat):
    reply = chat.say("I want to return something", author={"verified": False})

    assert reply.startswith("Please write to us from your account.") and "AB-" not in reply
    assert (chat.shop.reads, chat.requests, chat.handed_off) == (0, [("return_items", "handed_off")], "request")


@pytest.mark.parametrize("shop", [Shop([{"id": "AB-1", "lines": []}]), lambda _: Outcome.refused("no"), lambda _: {}])
def test_what_cannot_be_judged_goes_to_a_person_and_the_customer_is_told(reader, shop):
    chat = Chat(POLICY, reader, shop)

    assert "A colleague will take it from here" in chat.say("I want to return something")
    assert (chat.requests, chat.writes) == ([("return_items", "handed_off")], [])


def test_with_nothing_to_choose_from_the_request_ends_in_its_own_words(reader):
    assert Chat(POLICY, reader, Shop([])).say("I want to return something") == "We find no order under your address."


def test_a_sole_option_is_taken_unless_the_customer_named_something_else(reader):
    assert Chat(POLICY, reader, Shop(ORDERS[:1])).say("I want to return something").startswith("Which items")

    chat = Chat(POLICY, reader, Shop(ORDERS[:1]))
    assert chat.say("I want to return order AB-7777").startswith("We cannot find that one.\n\nWhich order")
    assert chat.say("yes").startswith("Which items")


def test_a_number_means_the_option_as_it_was_shown_though_the_list_has_changed(chat):
    chat.say("I want to return something")
    chat.shop.orders.insert(0, ORDERS[0] | {"id": "AB-1000"})

    assert chat.say("2", after="1d") == "Which items would you like to send back?\n1. jacket\n2. boots"


def test_an_option_that_has_gone_is_not_replaced_by_the_one_that_is_left(reader):
    chat = Chat(POLICY, reader, Shop(ORDERS[:2]))
    chat.say(KETTLE)
    del chat.shop.orders[0]

    assert chat.say("yes").endswith("must ask again.\n\nWhich order is it?\n1. AB-1002, jacket, boots")
    assert chat.writes == []


def test_of_a_list_only_what_is_ambiguous_is_asked_for(reader):
    rugs = [{"id": colour, "name": f"{colour} rug", "price": 9} for colour in ("red", "green")]
    chat = Chat(POLICY, reader, Shop([ORDERS[0] | {"lines": [*ORDERS[0]["lines"], *rugs]}]))

    assert chat.say("I want to return the kettle and the rug on Friday").endswith("?\n1. red rug\n2. green rug")
    assert chat.say("2").startswith("We will collect kettle, green rug of")


def test_an_ambiguous_date_is_asked_for_with_its_meanings(chat):
    chat.say("I want to send the kettle back")

    assert chat.say("03/04").startswith("That could mean April 3, 2026 or March 4, 2026.")
    assert "2026-03-04" in chat.say("the second")


def test_the_same_request_for_two_things_has_its_own_answers_and_one_yes_covers_both(chat):
    first = chat.say("I want to return the kettle from AB-1001 and the jacket from AB-1002. Friday suits me.")
    assert first.count("?") == 1 and "kettle of AB-1001" in first and "jacket of AB-1002" in first

    assert chat.say("yes") == "Your return of AB-1001 is booked.\n\nYour return of AB-1002 is booked."
    assert chat.writes == [KETTLE_RETURN, {"order": "AB-1002", "lines": ["jacket"], "on": FRIDAY}]


def test_each_of_two_things_gets_the_value_that_was_said_with_it(chat):
    chat.say("I want to return the kettle from AB-1001 on Thursday and the jacket from AB-1002 on Friday")
    chat.say("yes")

    assert chat.writes == [KETTLE_RETURN | {"on": THURSDAY}, {"order": "AB-1002", "lines": ["jacket"], "on": FRIDAY}]


def test_each_of_two_requests_has_its_own_end_and_a_question_says_which_it_is_about(chat):
    reply = chat.say("I want to return orders AB-1003 and AB-1001")

    assert reply.startswith("About AB-1003:\nWe take returns for 30 days.\n\nAbout AB-1001:\nWhich items")
    assert (chat.requests, chat.status) == ([("return_items", "refused"), ("return_items", "open")], "pending")


def test_a_write_has_the_next_request_judged_on_fresh_data(reader):
    cancel = """
  cancel:
    describe: cancel an order
    examples: [Please cancel my order]
    collect: {order: {choose: results.orders, label: "{{ option.id }}", ask: "Which?"}}
    require: [{that: "answers.order.status == 'delivered'", else: It cannot be cancelled.}]
    confirm: "We will cancel {{ answers.order.id }}. Shall we go ahead?"
    do: {http: {connection: shop, post: /cancel, json: {order: "{{ answers.order.id }}"}}}
"""
    chat = Chat(POLICY + cancel, reader, Shop())
    chat.say("Please cancel order AB-1001. I also want to send the kettle back on Friday.")
    assert len(chat.question.bindings) == 2

    assert chat.say("yes").endswith("That order cannot be sent back.")
    assert chat.writes == [{"order": "AB-1001"}]


@pytest.mark.parametrize(
    "said",
    [
        {"message": "Yes, but on Monday"},
        {"message": "yes, if it is free"},
        {"message": "Yes? Is that the earliest?"},
        {"message": "> yes"},
        {"message": "No! Do not."},
        {"message": "not sure"},
        {"message": "yes", "automatic": True},
        {"message": "yes", "author": {"verified": False}},
        {"message": "yes", "author": {"email": "other@example.test", "id": "other"}, "ticket": {"cc": ["other"]}},
    ],
)
def test_only_the_requesters_plain_yes_counts(chat, said):
    chat.say(KETTLE)
    chat.say(**said)

    assert chat.writes == []


def test_a_yes_from_before_the_question_is_none(chat):
    chat.say("I want to send the kettle back")
    chat.say("Friday. Yes, go ahead.")

    assert (chat.question.kind, chat.writes) == ("confirm", [])


def test_a_yes_is_void_if_the_call_would_now_be_another(chat):
    chat.say(KETTLE)
    chat.shop.orders[0]["lines"][0]["name"] = "steel kettle"

    assert "steel kettle" in chat.say("yes") and chat.writes == []
    chat.say("yes")
    assert chat.writes == [KETTLE_RETURN]


def test_a_yes_is_void_if_the_request_is_redefined_and_stands_if_another_is(reader):
    for old, new, writes in (("post: /returns", "post: /other", []), ("About which", "Of which", [KETTLE_RETURN])):
        chat = Chat(POLICY, reader, Shop())
        chat.say(KETTLE)
        chat.publish(POLICY.replace(old, new))
        chat.say("yes")

        assert chat.writes == writes


def test_the_requirements_are_checked_again_just_before_the_write(chat):
    chat.say(KETTLE)
    chat.shop.orders[0]["status"] = "being returned"

    assert (chat.say("yes"), chat.writes) == ("That order cannot be sent back.", [])


def test_staff_cannot_say_yes_for_the_customer(chat):
    chat.say(KETTLE)

    with pytest.raises(Stuck, match="nobody can correct it"):
        chat.say(correct={"return_items.confirmed": True})


def test_an_approval_is_asked_for_after_the_yes_and_a_nudge_voids_neither(chat):
    chat.say(LARGE)
    assert not chat.ticket.approvals
    assert chat.say("yes") == "A colleague has to look at this first. We will answer you here."
    [approval] = chat.ticket.approvals.values()

    assert "no decision yet" in chat.say("Any news?", after="1d")
    assert [one.id for one in chat.ticket.approvals.values()] == [approval.id] and chat.writes == []
    assert chat.say(approve="return_items.approved") == "Your return of AB-1002 is booked."


def test_a_correction_voids_the_yes_and_the_approval(chat):
    chat.say(LARGE)
    chat.say("yes")

    assert THURSDAY in chat.say("Sorry, make it Thursday")
    assert (chat.ticket.approvals, chat.question.kind, chat.writes) == ({}, "confirm", [])


def test_the_requirements_are_checked_again_after_a_slow_approval(chat):
    chat.say(LARGE)
    chat.say("yes")
    chat.shop.orders[1]["status"] = "being returned"

    assert (chat.say(approve="return_items.approved"), chat.writes) == ("That order cannot be sent back.", [])


def test_a_denied_request_goes_to_a_person_with_its_answers(chat):
    chat.say(LARGE)
    chat.say("yes")
    chat.say(deny="return_items.approved")

    [note] = [entry.posted.body for entry in chat.happened.entries if entry.posted]
    assert f"Request return_items: confirmed, lines=jacket; boots, order=AB-1002, pick_up={FRIDAY}." in note
    assert (chat.requests, chat.writes) == ([("return_items", "handed_off")], [])


def test_a_key_that_another_ticket_has_taken_stops_the_request_before_the_customer_confirms(reader):
    chat = Chat(POLICY, reader, Shop(), taken=["return AB-1001"])

    assert "A colleague" in chat.say(KETTLE) and chat.question is None


def test_a_request_goes_on_after_a_hand_back_and_is_confirmed_anew(chat):
    chat.say(KETTLE)
    chat.say(staff={"reply": "One moment, please."})
    assert chat.requests == [("return_items", "handed_off")]

    assert chat.say(hand_back=True).endswith("Shall we go ahead?")
    chat.say("yes")
    assert chat.writes == [KETTLE_RETURN]


TYPED = """
version: 1
name: bank
requests:
  transfer:
    describe: transfer money
    examples: [I want to send money to someone, please make a transfer]
    collect:
      amount: {type: money, ask: "How much?"}
      to: {type: email, ask: "To which address?"}
    require: [{that: "answers.amount <= 500", else: The limit is 500.}]
    confirm: "Send {{ answers.amount | money }} to {{ answers.to }}?"
    do: {http: {connection: bank, post: /transfers, json: "{{ answers }}"}}
  claim:
    describe: report damage
    examples: [my parcel arrived damaged]
    collect:
      order: {pattern: '[A-Z]{2}-[0-9]{4}', ask: "Which order?"}
      what: {type: text, ask: "What is wrong?"}
      cause: {values: [dropped, wet, other], ask: "What happened to it?"}
      photo: {type: attachment, ask: Please send a photo.}
      pieces: {type: number, ask: "How many pieces?"}
      call_back: {type: yes_no, ask: "Shall we call you?"}
      phone: {type: phone, ask: "What is your number?"}
    do: {http: {connection: bank, post: /claims, json: "{{ answers }}"}}
"""
PHOTO = {"name": "glass.jpg", "type": "image/jpeg", "size": 5}


def test_each_type_of_answer_is_collected(reader):
    chat = Chat(TYPED, reader, lambda _: {})
    chat.say("My parcel arrived damaged")
    assert "ask for a person" in chat.say("I can't find the number. It is not AB-1001, it's the other one.")
    for turn in ("AB-1002", "The glass is cracked in 3 places.\nI want my money back", "It got wet"):
        chat.say(turn)
    chat.say("", data={"attachments": [PHOTO]})
    for turn in ("two", "no", "+49 30 1234567"):
        chat.say(turn)

    what = "The glass is cracked in 3 places.\nI want my money back"
    answers = {"order": "AB-1002", "what": what, "cause": "wet", "photo": PHOTO, "pieces": 2, "call_back": False}
    assert chat.writes == [answers | {"phone": "+49301234567"}]
    assert chat.replies[-1] == "Your request (report damage) has been carried out."


def test_an_amount_answers_the_open_question_and_keeps_its_currency_through_a_correction(reader):
    chat = Chat(TYPED, reader, lambda _: {})
    assert chat.say("I want to make a transfer") == "How much?"
    assert chat.say("15 EUR") == "To which address?"
    assert chat.say("payee@example.test") == "Send €15.00 to payee@example.test?"
    assert chat.say("Sorry, make it 30") == "Send €30.00 to payee@example.test?"
    chat.say("yes")

    assert chat.writes == [{"amount": {"value": "30.00", "currency": "EUR"}, "to": "payee@example.test"}]
    assert chat.requests == [("transfer", "done")]


def test_a_list_of_numbers_is_not_numbered(reader):
    chat = Chat(TYPED.replace("{type: money,", "{values: [2, 4, 6],").replace(" | money", ""), reader)

    assert chat.say("I want to make a transfer") == "How much?\n- 2\n- 4\n- 6"
    chat.say("2")
    assert chat.say("payee@example.test") == "Send 2 to payee@example.test?"


def test_two_amounts_are_unsure(reader):
    reply = Chat(TYPED, reader).say("Please transfer 20 euros or 30 euros")

    assert reply == "That could mean €20.00 or €30.00.\nHow much?"
