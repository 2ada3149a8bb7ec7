"""Faults that the seeded stories found, each at its shortest. The stories' oracle watches these too."""

from datetime import timedelta

import pytest

from tests.engine.conversation.stories.shop import Edition
from tests.engine.conversation.stories.story import CALM, FIRST, SECOND, Story
from ticketplan.domain.extraction import NOTHING, PERSON

CANCEL = "Please cancel AB-1003 as it is late.", "cancel_order"
CREDIT = "I want a credit of 15 EUR for AB-1001.", "credit"


class Calm(Story):
    def __init__(self, **mix):
        super().__init__(0, **CALM | mix)

    def turn(self, sentence, subject=FIRST, act="words"):
        self.say(sentence, subject=subject, act=act)
        self.system.settle()
        return self.oracle.threads[subject].last_reply

    def yes(self, subject=FIRST):
        return self.turn(("Yes.", NOTHING), subject, "yes")

    def staff(self, deed):
        deed(FIRST)
        self.system.settle()
        return self.oracle.threads[FIRST].last_reply

    def statuses(self, subject=FIRST):
        return [one.status for one in self.system.tickets[subject].agenda.conversation.requests]


def test_a_question_that_is_asked_after_a_hand_back_is_given_up_in_time():
    story = Calm()
    story.turn(CANCEL)
    story.staff(story.take_over)
    assert "Shall we go ahead?" in story.staff(story.attend)
    story.system.wait(timedelta(days=30))
    assert story.statuses() == ["withdrawn"]


def test_a_hand_off_that_the_helpdesk_takes_at_the_second_try_is_told_once():
    story = Calm(helpdesk=True)
    story.turn(CANCEL)
    story.system.next_fault["hand_off"] = "retry"
    assert "A colleague will take it" in story.turn(("I want to talk to a human.", PERSON))
    assert (story.oracle.seen["replies"], story.statuses()) == (2, ["handed_off"])


def test_a_yes_on_a_merged_ticket_does_not_answer_the_question_of_its_target():
    story = Calm()
    story.turn(CREDIT)
    story.turn(CANCEL, SECOND)
    story.staff(story.merge)
    story.yes(FIRST)
    assert story.statuses(SECOND) == ["open"]
    assert "Done: cancel AB-1003" in story.yes(SECOND)


def test_a_yes_to_a_request_that_the_policy_has_lost_goes_to_a_person():
    story = Calm()
    story.turn(CANCEL)
    story.system.publish(Edition(cancels=False))
    assert "A colleague will take it" in story.yes()
    assert story.statuses() == ["handed_off"]


def test_a_hand_back_does_not_revive_a_request_that_the_conversation_has_left_behind():
    story = Calm()
    story.turn(CANCEL)
    story.staff(story.solve)
    story.turn(CREDIT)
    story.staff(story.take_over)
    story.staff(story.attend)
    assert story.statuses() == ["handed_off", "open"]


def test_what_an_unsent_draft_told_of_a_write_is_in_the_next_draft():
    story = Calm()
    story.switch_to("draft")
    story.turn(CREDIT)
    story.staff(story.attend)
    story.yes()
    story.staff(story.attend)
    story.turn(CANCEL)
    reply = story.staff(story.attend)
    assert "Done: credit AB-1001" in reply
    assert "[cancel" in reply
    story.turn(("Any news?", NOTHING))
    assert "Done" not in story.staff(story.attend)


@pytest.mark.parametrize("words", ["Hold on.", "Wait!", "Not 15 EUR."])
def test_words_that_follow_a_yes_before_the_write_have_it_asked_again(words):
    story = Calm()
    story.turn(CREDIT)
    story.say(("Yes.", NOTHING), act="yes")
    assert "?" in story.turn((words, NOTHING), act="corrects")
    assert story.statuses() == ["open"]


def test_an_approval_stands_while_the_yes_is_asked_for_again():
    story = Calm()
    story.turn(("I want a credit of 250 EUR for AB-1001.", "credit"))
    story.yes()
    story.turn(("Hold on.", NOTHING), act="corrects")
    assert "Shall we go ahead?" in story.staff(story.attend)
    assert "Done: credit AB-1001" in story.yes()


def test_a_yes_that_came_in_shadow_is_not_acted_on_after_going_live():
    story = Calm()
    story.turn(CANCEL)
    story.switch_to("shadow")
    story.yes()
    story.switch_to("live")
    story.staff(story.cancel)
    assert "Shall we go ahead?" in story.staff(story.attend)
    assert story.statuses() == ["open"]


def test_after_going_live_the_new_request_is_heard_and_not_the_one_from_shadow():
    story = Calm()
    story.switch_to("shadow")
    story.turn(CANCEL)
    story.switch_to("live")
    assert story.turn(CREDIT) == "We will [credit order=AB-1001 amount=15.00]. Shall we go ahead?"
    assert story.statuses() == ["open"]


def test_that_all_is_well_calls_off_a_write_that_waits_to_be_tried_again():
    story = Calm()
    story.turn(CANCEL)
    story.system.next_fault["cancel_order"] = "retry"
    story.say(("Yes.", NOTHING), act="yes")
    while story.system.next_fault or story.system.out:
        story.system.step()
    story.turn(("It has arrived, all is well.", NOTHING), act="all_well")
    assert story.statuses() == ["withdrawn"]


def test_a_goal_that_an_earlier_step_makes_due_speaks_in_the_same_reply():
    story = Calm()
    story.turn(CREDIT)
    story.yes()
    assert story.turn(("This is an outrage.", NOTHING)) == "We are sorry for the trouble.\n\nAre you content now?"
