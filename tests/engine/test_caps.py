from datetime import timedelta

import pytest

from tests.support.shop import SHOP, created, customer, message
from tests.support.stock import TOLD


def answered(bench, names):
    return [name for name in names if bench.replies(name)]


def test_past_its_cap_an_action_waits_and_the_urgent_go_first_in_the_next_hour(bench, channels):
    bench.publish_policy(SHOP + "notify: [chat]")
    bench.cli("caps", "set", "--action", "send_tracking=2")
    for name in "ABCD":
        bench.work(created(name, "#delivery"))
    bench.work(created("E", "#delivery", priority="urgent"))
    assert answered(bench, "ABCDE") == ["A", "B"]
    [alert] = channels[1].requests
    assert "send_tracking has reached its cap of 2 an hour" in alert.body["text"]

    bench.uow_factory.ahead = timedelta(minutes=61)
    bench.work()
    assert answered(bench, "ABCDE") == ["A", "B", "C", "E"]
    bench.assert_log_is_sound()


def test_a_cap_holds_for_tickets_that_are_worked_in_one_batch_and_lifting_it_frees_them(bench):
    names = [f"T{number}" for number in range(20)]
    bench.controls.set_caps({"each_action": 5}, {})
    bench.work(*(created(name, "#delivery") for name in names))
    assert len(answered(bench, names)) == 5

    bench.controls.set_caps({}, {"send_tracking": "off"})
    bench.work()
    assert answered(bench, names) == names


def test_past_the_cap_on_one_recipient_a_person_gets_the_ticket_and_others_are_still_answered(bench):
    bench.controls.set_caps({"recipient": 2}, {})
    bench.work(created("T", "#delivery"))
    for _ in range(3):
        bench.work(message("T", "#delivery again"))
    bench.work(created("U", "#delivery", author=customer("other@example.test")))

    assert (len(bench.replies("T")), bench.ticket("T").standing, len(bench.replies("U"))) == (2, "handed_off", 1)
    assert "the cap on replies is reached" in bench.cli("audit", "show", "T").stdout


def test_the_cap_on_steps_ends_a_turn_with_a_hand_off(bench, remote):
    bench.controls.set_caps({"steps": 1}, {})
    bench.work(created("T", "#refund AB-123456"))

    assert (remote.posts(), bench.outcomes("T")) == ([], [("look_up_order", "done"), TOLD, ("hand_off", "done")])


def test_what_is_only_simulated_uses_up_no_cap(bench):
    bench.controls.set_caps({"each_action": 1, "recipient": 1}, {})
    bench.controls.set_mode("shadow")
    bench.work(created("A", "#delivery"), created("B", "#delivery"))
    bench.controls.set_mode("live")
    bench.work(created("C", "#delivery"))

    assert answered(bench, "ABC") == ["C"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--recipient", "0"], "pause it"), (["--domain", "ten"], "whole number"), (["--action", "refund"], "NAME=N")],
)
def test_a_cap_that_makes_no_sense_is_refused(bench, arguments, words):
    assert words in bench.cli("caps", "set", *arguments, status=2).stderr
