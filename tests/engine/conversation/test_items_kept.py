"""A customer who keeps some of the items that they were about to return. The texts are model-written."""

import pytest


@pytest.mark.parametrize(
    "text",
    ["Actually I will keep the lamp", "I'm keeping the lamp", "Sorry, without the lamp", "Ich behalte die Lampe"],
)
def test_keeping_one_of_two_items_leaves_the_request_for_the_other(chat, text):
    assert "kettle, lamp" in chat.say("I want to send the kettle and the lamp back on Friday")
    assert "collect kettle of AB-1001" in chat.say(text)


@pytest.mark.parametrize("text", ["Actually I will keep them", "Never mind, I will keep the kettle and the lamp"])
def test_keeping_all_of_them_withdraws_it(chat, text):
    chat.say("I want to send the kettle and the lamp back on Friday")
    chat.say(text)
    assert chat.requests == [("return_items", "withdrawn")]
