"""What counts as the answer to a confirmation. The texts are model-written."""

import pytest


@pytest.fixture
def asked(chat):
    assert "Shall we go ahead?" in chat.say("I want to send the kettle back on Friday")
    return chat


@pytest.mark.parametrize("answer", ["Yes, return it", "yes please send it back", "Ja, bitte zurückschicken"])
def test_a_yes_that_only_says_the_wish_again_confirms_it(asked, answer):
    asked.say(answer)
    assert (asked.requests, len(asked.writes)) == ([("return_items", "done")], 1)


@pytest.mark.parametrize(
    "answer", ["Yes, cancel it", "Yes, return the lamp", "Yes, return it on Monday", "Yes, return it if it is free"]
)
def test_a_yes_with_another_wish_a_value_or_a_condition_writes_nothing(asked, answer):
    asked.say(answer)
    assert asked.writes == []


def test_all_good_is_neither_a_yes_nor_a_withdrawal(asked):
    asked.say("All good, thanks")
    assert (asked.requests, asked.writes) == ([("return_items", "open")], [])
    asked.say("Yes, all good")
    assert len(asked.writes) == 1


def test_a_trouble_that_is_over_still_withdraws(asked):
    asked.say("It works now, thanks")
    assert (asked.requests, asked.writes) == ([("return_items", "withdrawn")], [])
