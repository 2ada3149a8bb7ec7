"""Each manner, for requests and for a policy of plain goals. The customers' texts are model-written."""

from typing import get_args

import pytest

from tests.engine.conversation.returns import FRIDAY, POLICY, THURSDAY, Shop
from tests.support.chat import Chat
from ticketplan.domain.extraction import Clause, Utterance
from ticketplan.domain.needs import needs_of
from ticketplan.engine.conversation.stock_texts import stock_texts
from ticketplan.planner.policy.manners import StockText

KETTLE = "I want to send the kettle back on Friday"
HANDED_OFF = stock_texts()["handed_off"]["en"]

PLAIN = """
version: 1
name: plain
facts:
  acknowledged: {from: agent, reset: on_message}
  routed: {from: agent}
goals:
  - {name: route, want: {routed: true}}
  - {name: acknowledge, want: {acknowledged: true}}
actions:
  - {name: route, gives: {routed: true}, do: {update: {team: orders}}}
  - {name: acknowledge, gives: {acknowledged: true}, do: {reply: We have passed your message on.}}
"""
SOLVES = PLAIN.replace("{reply: We have passed your message on.}", "{reply: {text: It is on its way., status: solved}}")
THREE_TEXTS = """
version: 1
name: talkative
facts:
  told: {from: agent}
  named: {from: record, expr: "'name' in message.body"}
  placed: {from: record, expr: "'town' in message.body"}
goals:
  - {name: name, want: {named: true}}
  - {name: place, want: {placed: true}}
  - {name: tell, want: {told: true}}
actions:
  - {name: ask_name, gives: {named: true}, wait: {}, do: {reply: "What is your name?"}}
  - {name: ask_town, gives: {placed: true}, wait: {}, do: {reply: "Which town?"}}
  - {name: tell, gives: {told: true}, do: {reply: {text: We have your parcel., status: solved}}}
"""


def without(manner, policy=POLICY):
    return f"{policy}\nconversation: {{{manner}: false}}\n"


class Unsure:
    """A reader that cannot tell the two requests apart in the first message."""

    def __init__(self, reader):
        self.learn, self._reader = reader.learn, reader

    def read(self, *question, **keys):
        [read], [text] = self._reader.read(*question, **keys), question[2]
        clause = Clause(start=0, end=len(text), plausible=("return_items", "order_status"))
        return [read.model_copy(update={"utterance": Utterance(clauses=(clause,))}) if "About" in text else read]


def test_a_turn_gets_one_reply_with_results_first_and_one_question(reader):
    chat = Chat(THREE_TEXTS, reader)

    assert chat.say("My parcel is lost") == "We have your parcel.\n\nWhat is your name?"
    assert chat.ticket.agenda.done == ["ask_name", "ask_town", "tell"] and chat.status != "solved"


def test_a_question_that_gave_way_uses_up_no_try(reader):
    chat = Chat(
        THREE_TEXTS.replace("'name' in message.body", "'name' in message.body or 'town' in message.body"), reader
    )
    chat.say("My parcel is lost")

    assert (chat.say("My name is on the parcel"), chat.handed_off) == ("Which town?", None)


@pytest.mark.parametrize(
    ("correction", "shown"),
    [
        ("Sorry, make it Thursday", f"kettle of AB-1001 on {THURSDAY}"),
        ("Not Friday, Thursday", f"kettle of AB-1001 on {THURSDAY}"),
        ("Nein, lieber am Donnerstag", f"kettle of AB-1001 on {THURSDAY}"),
        ("No, the lamp", f"lamp of AB-1001 on {FRIDAY}"),
        ("Yes, but the lamp too", f"kettle, lamp of AB-1001 on {FRIDAY}"),
        ("Actually I meant the jacket", f"jacket of AB-1002 on {FRIDAY}"),
    ],
)
def test_a_correction_is_taken_and_shown(chat, correction, shown):
    chat.say(KETTLE)

    assert chat.say(correction) == f"We will collect {shown}. Shall we go ahead?"
    assert chat.requests == [("return_items", "open")]


def test_a_correction_drops_what_rested_on_the_old_answer(chat):
    for turn in ("I want to return something", "1", "2"):
        chat.say(turn)

    assert chat.say("Sorry, I meant order AB-1002") == "Which items would you like to send back?\n1. jacket\n2. boots"


@pytest.mark.parametrize(
    "said", ["never mind", "No, I'll keep it", "Vergessen Sie es", "Déjelo, gracias", "算了", "no"]
)
def test_a_withdrawal_stops_the_request_and_says_so(chat, said):
    chat.say(KETTLE)

    assert chat.say(said) and chat.requests == [("return_items", "withdrawn")]
    chat.say("yes")
    assert chat.writes == []


def test_a_withdrawal_takes_back_a_waiting_approval(chat):
    for turn in ("I'd like to return the jacket and the boots on Friday", "yes", "Never mind, I'll keep them"):
        chat.say(turn)

    assert (chat.requests, chat.ticket.approvals) == ([("return_items", "withdrawn")], {})


def test_a_withdrawal_that_comes_too_late_hears_that_it_was_done(chat):
    chat.say(KETTLE)
    chat.say("yes")

    assert "has already been carried out" in chat.say("Never mind, I'll keep it")


def test_a_question_in_between_is_answered_and_the_open_one_asked_again(chat):
    question = chat.say(KETTLE)

    assert chat.say("Where is order AB-1002?") == f"Order AB-1002 is delivered.\n\n{question}"
    assert chat.status == "pending"
    chat.say("yes")
    assert chat.writes == [{"order": "AB-1001", "lines": ["kettle"], "on": FRIDAY}]


def test_a_customer_who_is_unclear_between_two_requests_is_asked_which(reader):
    chat = Chat(POLICY, Unsure(reader), Shop(), staffed=True)

    assert chat.say("About the jacket").endswith("\n1. send back items of an order\n2. know where an order is")
    assert (chat.question.kind, chat.ticket.questions) == ("clarify", {})
    assert chat.say("2") == "Order AB-1002 is delivered."


@pytest.mark.parametrize("policy", [POLICY, PLAIN])
@pytest.mark.parametrize(
    "said",
    ["I want to speak to a human, not a bot. Where is my parcel?", "Can I talk to a real person?", "Agent please"],
)
def test_asking_for_a_person_hands_off_at_once_and_the_customer_is_told_once(reader, policy, said):
    chat = Chat(policy, reader, Shop())

    assert (chat.say(said), chat.handed_off) == (HANDED_OFF, "asked_for_a_person")
    assert (chat.say("Any news?"), needs_of(chat.ticket)) == (None, ["hand_off"])


@pytest.mark.parametrize("said", ["Thanks!", "Vielen Dank!", "谢谢", "It just arrived, all fine now. Thank you!"])
def test_thanks_sets_nothing_off_and_reopens_nothing(reader, said):
    chat = Chat(SOLVES, reader)
    chat.say("Where is my parcel?")

    assert (chat.say(said), chat.status, chat.ticket.standing, needs_of(chat.ticket)) == (None, "solved", "done", [])


def test_a_ticket_that_the_helpdesk_reopens_for_thanks_is_solved_again(reader):
    chat = Chat(SOLVES, reader)
    chat.say("Where is my parcel?")
    chat.say("Thank you!", ticket={"status": "open"})

    assert (chat.status, chat.replies) == ("solved", ["It is on its way."])


def test_thanks_with_a_complaint_is_a_message_like_any_other(reader):
    chat = Chat(PLAIN, reader)
    chat.say("Where is my parcel?")

    assert chat.say("Thanks. The lamp is broken.") and chat.ticket.heard == 2


def test_a_customer_who_is_not_understood_twice_is_handed_off(chat):
    question = chat.say("I want to return something")

    assert chat.say("purple monkey") == f"Sorry, we did not understand that.\n\n{question}"
    assert (chat.say("dishwasher"), chat.handed_off) == (HANDED_OFF, "not_understood")


def test_an_acknowledgement_is_never_sent_twice_and_the_step_still_counts(reader):
    chat = Chat(PLAIN, reader)
    replies = [chat.say(f"One more thing about my parcel, number {number}") for number in range(5)]

    assert replies.count("We have passed your message on.") == 1 and all(map(str.__ne__, replies, replies[1:]))
    assert chat.ticket.agenda.done.count("acknowledge") == 5


def test_a_reply_is_sent_again_only_if_the_customer_asks_for_that(chat):
    answer = chat.say("Where is order AB-1002?")

    assert chat.say("Could you repeat that?") == answer
    assert chat.say("Where is order AB-1002?") == stock_texts()["nothing_new"]["en"]


@pytest.mark.parametrize("said", ["Hi", "Hello, can you help me?", ""])
def test_a_greeting_hears_what_the_agent_can_do(chat, said):
    reply = chat.say(said)

    assert "- send back items of an order\n- know where an order is" in reply and "ask for a person" in reply
    assert (chat.handed_off, chat.requests) == (None, [])


def test_a_second_greeting_is_not_greeted_again(chat):
    chat.say("Hi")

    assert chat.say("Hi").startswith("Here is what we can help you do:")


def test_a_customer_who_cannot_answer_is_offered_a_person_and_can_take_the_offer(chat):
    chat.say("I want to return something")

    assert "ask for a person" in chat.say("I don't know")
    assert (chat.say("yes please"), chat.handed_off) == (HANDED_OFF, "asked_for_a_person")


def test_a_silent_customer_is_reminded_once_and_then_the_request_ends(chat):
    question = chat.say(KETTLE)

    assert chat.say(after="47h") is None
    assert chat.say(after="1h") == f"We have not heard back from you yet.\n\n{question}"
    assert "closed what was still open" in chat.say(after="2d")
    assert (chat.say(after="30d"), chat.requests, chat.writes) == (None, [("return_items", "withdrawn")], [])


def test_the_reply_follows_the_customers_language_and_stays_in_it_over_a_bare_answer(chat):
    assert chat.say("Ich möchte etwas zurückschicken").startswith("Um welche Bestellung")
    assert chat.say("AB-1002").startswith("Welche Artikel")
    assert chat.say("ok").startswith(stock_texts()["not_understood"]["de"])


def test_a_stated_language_outranks_detection_and_an_unlisted_one_gets_the_fallback(reader):
    assert Chat(POLICY, reader, Shop()).say("I want to return something", data={"language": "de-AT"}).startswith("Um ")
    assert Chat(POLICY, reader, Shop()).say("Quiero devolver un artículo").startswith("Which order")


def test_a_policy_that_lists_no_language_has_stock_texts_in_that_of_its_replies(reader):
    german = PLAIN.replace("We have passed your message on.", "Wir haben Ihre Nachricht an das Team weitergegeben.")

    assert Chat(german, reader).say("Ich möchte mit einem Menschen sprechen") == stock_texts()["handed_off"]["de"]


def test_what_no_request_covers_is_handed_off_once_the_rest_is_settled(chat):
    assert "needs a colleague" in chat.say(f"{KETTLE}. And can you change my password?")
    assert (chat.handed_off, needs_of(chat.ticket)) == (None, ["unanswered"])

    assert chat.say("yes") == f"Your return of AB-1001 is booked.\n\n{HANDED_OFF}"
    assert (chat.requests, chat.handed_off, chat.status) == ([("return_items", "done")], "not_covered", "open")


def test_a_policy_that_only_routes_stays_silent(reader):
    routes = PLAIN.replace("{reply: We have passed your message on.}", "{note: Seen.}")
    chat = Chat(routes, reader)

    assert (chat.say("I want to speak to a human"), chat.handed_off, chat.ticket.fields()["team"]) == (
        None,
        None,
        "orders",
    )


def test_a_stock_text_can_be_replaced(reader):
    chat = Chat(POLICY + "conversation: {texts: {handed_off: {en: One moment., de: Einen Moment.}}}", reader, Shop())

    assert chat.say("Ich möchte bitte mit einem Menschen sprechen") == "Einen Moment."


@pytest.mark.parametrize(
    ("manner", "policy", "turns"),
    [
        ("one_reply", THREE_TEXTS, [{"message": "My parcel is lost", "after": "1s"}]),
        ("corrections", POLICY, [KETTLE, "Sorry, make it Thursday"]),
        ("withdrawals", POLICY, [KETTLE, "never mind"]),
        ("digressions", POLICY, [KETTLE, "Where is my parcel?"]),
        ("clarification", POLICY, ["About the jacket"]),
        ("person", PLAIN, ["I want to speak to a human"]),
        ("thanks", PLAIN, ["Where is my parcel?", "Thanks!"]),
        ("misunderstandings", POLICY, [KETTLE, "purple monkey", "dishwasher"]),
        ("repeats", PLAIN, ["Where is my parcel?", "It is late"]),
        ("greeting", POLICY, ["Hi"]),
        ("reminders", POLICY, [KETTLE, {"after": "3d"}]),
        ("notices", POLICY, ["I want to speak to a human"]),
        ("language", POLICY, ["Ich möchte etwas zurückschicken"]),
        ("leftovers", POLICY, [f"{KETTLE}. And can you change my password?"]),
    ],
)
def test_each_manner_can_be_turned_off(reader, manner, policy, turns):
    on, off = (Chat(text, Unsure(reader), Shop()) for text in (policy, without(manner, policy)))
    for chat in (on, off):
        for turn in turns:
            chat.say(**turn) if isinstance(turn, dict) else chat.say(turn)

    assert on.replies != off.replies


def test_every_stock_text_ships_in_the_five_languages():
    assert {name: list(text) for name, text in stock_texts().items()} == {
        name: ["en", "de", "es", "fr", "zh"] for name in get_args(StockText)
    }
