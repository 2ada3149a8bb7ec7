"""What the manners say unasked, spelled out so that a change of wording shows in the tests."""

TURN_REPLY = "conversation.reply"
"""The built-in step that sends what a turn has gathered."""
TOLD = (TURN_REPLY, "done")

HANDED_OFF = "A colleague will take it from here, and will answer you in this conversation."
WAITING_FOR_STAFF = "A colleague has to look at this first. We will answer you here."
STILL_WAITING = "We have your message. There is no decision yet, and you will hear from us as soon as there is."
NOTED = "Thank you. We have added this to your ticket."
NOTED_AGAIN = "We have this message too. You will get your answer here."
NOTHING_NEW = "Nothing has changed since our last message."
STILL_NEEDED = "We still need your answer."
GREETED = "Hello, and thank you for writing.\n\nWhat can we do for you? You can also ask for a person."
