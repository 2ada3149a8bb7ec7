from datetime import datetime

import pytest

from ticketplan.domain.calendars import WorkingTime
from ticketplan.domain.sla import Clock, sla_clocks
from ticketplan.planner.policy.schedules import Calendar, Sla

SLA = Sla(name="pro", first_response="5m", next_response="30m", resolution="2h")
ALWAYS_OPEN = WorkingTime(None)


def at(time):
    return datetime.fromisoformat(f"{time}Z" if "T" in time else f"2026-06-05T{time}Z")


def clocks(story, now, sla=SLA, time=ALWAYS_OPEN):
    """A ticket that a customer opened on a Friday at 10:00."""
    lines = [line.split() for line in f"10:00 created customer, {story}".split(",") if line.strip()]
    return sla_clocks([(at(when), kind) for when, *kinds in lines for kind in kinds], sla, time, at(now))


def states(*arguments, **more):
    return [clock.state for clock in clocks(*arguments, **more).values()]


@pytest.mark.parametrize("update", ["response pending", "pending response"])
def test_a_reply_that_also_pauses_is_met_and_nothing_breaches_while_the_customer_is_awaited(update):
    found = clocks(f"10:03 {update}", "2027-01-01T00:00")
    assert found == {"first_response": Clock("met"), "next_response": Clock("none"), "resolution": Clock("paused")}


def test_a_clock_warns_and_then_breaches_at_the_very_moments_it_announced():
    sla, due = Sla(name="a", first_response="10m", warn_at="80%"), at("10:10")
    assert [clocks("", now, sla)["first_response"] for now in ("10:07:59.999999", "10:08", "10:10")] == [
        Clock("running", due, at("10:08")),
        Clock("warning", due, due),
        Clock("breached", due, None, missed=True),
    ]


def test_a_reply_at_the_due_time_is_met_and_a_later_one_ends_the_breach_but_stays_missed():
    assert clocks("10:05 response", "11:00")["first_response"] == Clock("met")
    assert clocks("10:06 response", "11:00")["first_response"] == Clock("none", missed=True)


def test_a_reply_after_closing_is_late_for_a_target_that_was_due_at_closing():
    mornings = WorkingTime(Calendar(hours={"mon-fri": "09:00-10:05"}))
    assert clocks("12:00 response", "12:00", time=mornings)["first_response"] == Clock("none", missed=True)


def test_the_next_response_runs_from_the_oldest_unanswered_message_and_a_reply_starts_it_afresh():
    story = "10:01 customer, 10:02 response, 10:10 customer, 10:20 customer"
    assert clocks(story, "10:45")["next_response"] == Clock("breached", at("10:40"), missed=True)
    assert clocks(f"{story}, 10:50 response", "11:55")["next_response"] == Clock("none", missed=True)
    assert clocks(f"{story}, 10:50 response, 11:00 customer", "11:01")["next_response"].due == at("11:30")


@pytest.mark.parametrize("stop", ["pending", "solved"])
@pytest.mark.parametrize("resume", ["customer", "running"])
def test_a_reopened_ticket_goes_on_with_the_time_it_had_used(stop, resume):
    found = clocks(f"10:02 {stop}, 15:00 {resume}", "15:01")
    assert (found["first_response"].due, found["resolution"].due) == (at("15:03"), at("16:58"))


def test_a_breach_does_not_outlive_a_merge_a_pause_or_its_sla():
    assert states("", "13:00") == ["breached", "none", "breached"]
    assert states("12:30 solved", "13:00") == states("", "13:00", sla=None) == ["none"] * 3
    assert states("12:30 pending", "13:00") == ["paused", "none", "paused"]


def test_solving_is_no_response():
    assert states("10:01 solved", "13:00") == ["none", "none", "met"]


def test_another_sla_counts_from_the_same_beginning():
    slower = Sla(name="free", first_response="1h")
    assert clocks("", "10:30", slower)["first_response"] == Clock("running", at("11:00"), at("11:00"))


def test_a_helpdesk_whose_clock_runs_ahead_breaches_nothing_and_loses_no_reply():
    assert clocks("", "09:00")["first_response"] == Clock("running", at("10:05"), at("10:05"))
    assert states("10:04 response", "10:02") == ["met", "none", "running"]
    assert states("10:04 response, 2036-01-01T00:00 customer", "10:05") == ["met", "running", "running"]


@pytest.mark.parametrize("time", [ALWAYS_OPEN, WorkingTime(Calendar(timezone="Asia/Tokyo", holidays="JP"))])
def test_an_absurd_time_stamp_does_not_fail_the_ticket(time):
    assert states("10:04 response, 9999-12-31T23:59 customer", "10:05", time=time) == ["met", "running", "running"]


def test_a_kind_of_moment_that_is_not_known_is_refused():
    with pytest.raises(ValueError, match="'closed' is not one of"):
        clocks("10:01 closed", "10:02")
