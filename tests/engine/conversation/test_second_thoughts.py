"""Customers who change their minds, add a wish or go on after the end. The texts are model-written."""

import pytest

from tests.support.chat import Chat

GYM = """
version: 1
name: gym
actions:
  - {name: bookings, do: {http: {connection: gym, get: /bookings}}}
requests:
  top_up:
    describe: top up a phone
    examples: [Please top up my phone with 20 dollars, I want to add credit to a number]
    collect:
      number: {type: phone, ask: "Which number?"}
      amount: {type: money, ask: "How much?"}
    require: [{that: answers.amount <= 100, else: The limit is 100.}]
    confirm: "Top up {{ answers.number }} with {{ answers.amount | money }}?"
    do: {http: {connection: gym, post: /top-ups, json: {to: "{{ answers.number }}", n: "{{ answers.amount.value }}"}}}
    reply: It is topped up.
  freeze:
    describe: pause your membership
    examples: [I want to freeze my membership for a while]
    collect:
      start: {type: date, prefer: future, ask: "From which day?"}
      end: {type: date, prefer: future, ask: "Until which day?"}
    confirm: "Pause from {{ answers.start }} to {{ answers.end }}?"
    do: {http: {connection: gym, post: /pauses, json: "{{ answers }}"}}
  move:
    describe: change your address
    examples: [I am moving house]
    collect: {address: {type: text, ask: "What is the address?"}}
    confirm: "Write to {{ answers.address }} from now on?"
    do: {http: {connection: gym, post: /address, json: "{{ answers }}"}}
  reschedule:
    describe: move a booking to another day
    examples: [I need to reschedule my session]
    collect:
      booking: {choose: results.bookings, label: "{{ option.coach }}, {{ option.day }}", ask: "Which booking?"}
      day: {type: date, prefer: future, ask: "To which day?"}
    confirm: "Move {{ labels.booking }} to {{ answers.day }}?"
    do: {http: {connection: gym, post: /moves, json: {day: "{{ answers.day }}"}}}
  quit:
    describe: cancel your membership
    examples: [I want to cancel my membership]
    confirm: End your membership?
    approval: {role: lead}
    do: {http: {connection: gym, post: /quit, json: {quit: true}}}
"""
BOOKINGS = [{"id": "b1", "coach": "Rowing", "day": "January 14"}, {"id": "b2", "coach": "Boxing", "day": "February 3"}]
ONE, TWO = "+12025550101", "+12025550102"
TOP_UP = f"Please top up {ONE} with $20"


@pytest.fixture
def gym(reader):
    return Chat(GYM, reader, lambda _: BOOKINGS)


def after(chat, *turns):
    return [chat.say(turn) for turn in turns][-1]


@pytest.mark.parametrize(
    "doubt", ["Can you wait until I have talked to my family?", "Can I stay after all?", "Hold on", "Hmm, not sure now"]
)
def test_words_that_may_take_a_yes_back_have_it_asked_for_again_at_once(gym, doubt):
    assert after(gym, "I want to cancel my membership", "yes", doubt).endswith(("membership?", "carried it out."))
    if gym.ticket.approvals:
        gym.say(approve="quit")

    assert gym.writes == []


def test_a_yes_that_is_given_again_meets_the_approval_that_stood(gym):
    after(gym, "I want to cancel my membership", "yes")
    [approval] = gym.ticket.approvals.values()
    after(gym, "Can you wait until I have talked to my family?", "yes")

    assert [one.id for one in gym.ticket.approvals.values()] == [approval.id]
    gym.say(approve="quit")
    assert gym.writes == [{"quit": True}]


@pytest.mark.parametrize("nudge", ["Any news?", "Is there any update on this?", "What happens next?", "Hello?"])
def test_a_nudge_leaves_the_yes_standing(gym, nudge):
    after(gym, "I want to cancel my membership", "yes", nudge)
    gym.say(approve="quit")

    assert gym.writes == [{"quit": True}]


@pytest.mark.parametrize(
    "turns", [[TOP_UP, f"Please also top up {TWO} with $30", "yes"], [f"{TOP_UP} and {TWO} with $30"]]
)
def test_a_request_of_typed_values_can_be_made_for_two_things(gym, turns):
    after(gym, *turns, "yes")

    assert sorted(gym.writes, key=str) == [{"to": ONE, "n": "20.00"}, {"to": TWO, "n": "30.00"}]


def test_two_dates_are_taken_in_their_order_and_each_can_be_corrected(gym):
    assert gym.say("Please freeze my membership from 1 February to 15 March") == "Pause from 2026-02-01 to 2026-03-15?"
    assert gym.say("Sorry, start on 10 February instead") == "Pause from 2026-02-10 to 2026-03-15?"
    assert gym.say("No, make it 20 March") == "From which day?"


def test_a_correction_is_of_the_date_that_was_given_and_not_of_the_one_asked_for(gym):
    after(gym, "I want to freeze my membership", "1 March", "Sorry, I meant 1 February")

    assert gym.say("1 April") == "Pause from 2026-02-01 to 2026-04-01?"


def test_free_text_is_without_salutation_and_signature_and_can_be_corrected(gym):
    assert after(gym, "I am moving house", "Why do you need that?").endswith("What is the address?")
    assert gym.say("Hi,\n\n5 Elm Road, Salem\n\nKind regards,\nJo") == "Write to 5 Elm Road, Salem from now on?"
    assert gym.say("Sorry, that is the wrong number") == "What is the address?"


def test_a_date_that_picks_an_option_answers_no_other_question(gym):
    assert after(gym, "I need to reschedule my session", "3 February") == "To which day?"


@pytest.mark.parametrize("turns", [[f"Please top up {ONE} with $500", "ok then $30"], [TOP_UP, "No", "I meant $30"]])
def test_a_correction_takes_up_a_request_that_was_just_refused_or_turned_down(gym, turns):
    assert after(gym, *turns) == f"Top up {ONE} with $30.00?"


def test_a_yes_that_comes_after_the_request_has_lapsed_gets_the_question_again(gym):
    question = gym.say(TOP_UP)
    gym.say(after="5d")

    assert (gym.say("yes"), gym.writes) == (question, [])


@pytest.mark.parametrize("said", ["ok", "yes", "oui"])
def test_a_bare_ok_after_the_end_reopens_nothing(gym, said):
    assert (after(gym, TOP_UP, "yes", said), gym.status, len(gym.writes)) == (None, "solved", 1)


def test_a_correction_that_comes_too_late_hears_so_and_can_have_a_person(gym):
    assert "already been carried out" in after(gym, TOP_UP, "yes", "Sorry, I meant $30")

    gym.say("yes please")
    assert (gym.handed_off, len(gym.writes)) == ("asked_for_a_person", 1)


def test_words_that_dispute_the_end_go_to_a_person(gym):
    after(gym, TOP_UP, "yes", "But it has not arrived")

    assert (gym.handed_off, gym.status) == ("no_step", "open")


def test_another_subject_alone_asks_for_the_same_again(gym):
    assert after(gym, TOP_UP, "yes", f"And {TWO}?") == "How much?"


def test_saying_again_what_is_shown_is_no_yes_and_no_misunderstanding(gym):
    after(gym, TOP_UP, "Yes, $20", f"Yes, {ONE} with $20", "Yes, $20")

    assert (gym.handed_off, gym.writes, gym.question.kind) == (None, [], "confirm")


def test_asking_for_another_request_instead_ends_the_one_that_was_shown(gym):
    after(gym, "I want to cancel my membership", "Actually can I just freeze it instead?")

    assert gym.requests == [("quit", "withdrawn"), ("freeze", "open")]


@pytest.mark.parametrize(
    "turns",
    [
        [f"{TOP_UP} today. Please have my locker repaired."],
        [TOP_UP, "I was overcharged last time, by the way."],
        ["I need to reschedule my session", "1. Could you send me last month's invoice?", "Friday"],
    ],
)
def test_a_matter_that_no_request_covers_is_not_lost(gym, turns):
    after(gym, *turns, "yes")

    assert (len(gym.writes), gym.handed_off, gym.status) == (1, "not_covered", "open")
