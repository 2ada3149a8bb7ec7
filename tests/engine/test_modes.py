from datetime import UTC, datetime, timedelta

import pytest

from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, REFUND, created, message, now, updated
from tests.support.stock import HANDED_OFF
from ticketplan.domain.errors import UsageError

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"


def written(bench):
    return bench.sql("SELECT public, body FROM messages WHERE role = 'ticketplan' ORDER BY seq")


def test_in_shadow_the_whole_plan_is_decided_and_recorded_and_nothing_is_written(bench, remote, channels):
    bench.publish_policy(APPROVED_BY_A_LEAD + "notify: [chat]")
    bench.cli("mode", "set", "Shadow", "--note", "First week")
    bench.work(created("T", f"#angry {ASK}"), created("U", "It rains"))

    ticket = bench.ticket("T")
    assert sorted(ticket.agenda.done) == sorted(["escalate", "note_why", *REFUND])
    assert (remote.posts(), written(bench), channels[1].requests, bench.count("once_keys")) == ([], [], [], 0)
    assert (ticket.fields(real=True)["priority"], ticket.approvals) == ("normal", {})
    assert "Simulated refund: this was shadow mode" in bench.cli("audit", "show", "T").stdout
    assert "Would have been handed to a person" in bench.cli("explain", "U").stdout
    bench.assert_log_is_sound()


def test_going_live_leaves_what_was_worked_in_shadow_to_people_until_the_customer_writes_again(bench, remote):
    bench.controls.set_mode("shadow")
    bench.work(created("T", ASK))
    bench.controls.set_mode("live")
    bench.work(updated("T", tags=["seen"]))
    assert (remote.posts(), bench.ticket("T").agenda.done) == ([], [])
    assert "stays with people" in bench.cli("explain", "T").stdout

    bench.work(message("T", "Any news?"))
    assert (remote.refunds, len(bench.replies("T"))) == ([ORDER], 1)
    assert "no longer counts" in bench.cli("audit", "show", "T").stdout
    bench.assert_log_is_sound()


def test_handing_back_a_ticket_that_was_worked_in_shadow_has_it_worked_for_real(bench, remote):
    bench.controls.set_mode("shadow")
    bench.work(created("T", ASK))
    bench.controls.set_mode("live")
    bench.staff("agent", "T").hand_back()
    bench.work()

    assert remote.refunds == [ORDER]


def test_shadow_mode_reaches_a_step_that_is_already_on_the_queue(bench, remote):
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: bench.ticket("T").agenda.done)
    bench.controls.set_mode("shadow")
    bench.work()

    assert (remote.posts(), written(bench)) == ([], [])


def test_no_live_step_builds_on_an_action_in_shadow(bench, remote):
    bench.cli("mode", "set", "shadow", "--action", "refund")
    bench.work(created("T", f"#angry {ASK}"))

    assert (remote.posts(), bench.replies("T")) == ([], [HANDED_OFF])
    assert {("escalate", "done"), ("refund", "shadow"), ("hand_off", "done")} <= set(bench.outcomes("T"))
    assert "refund was not run, as it is in shadow mode" in bench.cli("audit", "show", "T").stdout

    bench.cli("mode", "reset", "--action", "refund")
    bench.work(created("U", ASK))
    assert remote.refunds == [ORDER]
    bench.assert_log_is_sound()


def test_one_action_can_go_live_while_the_tenant_stays_in_shadow(bench):
    bench.controls.set_mode("shadow")
    bench.controls.set_mode("live", actions=["escalate"])
    bench.work(created("T", "#angry #delivery"))

    assert (bench.ticket("T").fields(real=True)["priority"], written(bench)) == ("urgent", [])


def test_in_draft_a_reply_becomes_a_private_note_and_the_ticket_stays_in_sight(bench, remote):
    bench.controls.set_mode("draft")
    bench.work(created("T", ASK))
    assert remote.posts() == []
    bench.staff("agent-1", "T", "agent").answer_approval(bench.approval("T"), granted=True)
    bench.work()

    assert written(bench) == [(False, f"Draft reply, not sent:\n\nWe have refunded order {ORDER}.")]
    assert (remote.refunds, bench.ticket("T").fields()["status"]) == ([ORDER], "new")
    assert "Waiting for someone to send the draft" in bench.cli("explain", "T").stdout
    assert "Left confirm_refund as a draft" in bench.cli("audit", "show", "T").stdout

    bench.work(message("T", "We have refunded it.", author=AGENT))
    assert not bench.ticket("T").has_draft


def test_a_new_helpdesk_starts_in_shadow_with_caps_on_while_other_sources_are_live(bench):
    bench.connect_helpdesk("shop")
    bench.work(*now(created("T", "#delivery"), created("other", "#delivery") | {"source": "mail"}))

    assert written(bench) == [(True, "It is on its way.")]
    assert (bench.replies("T"), bench.outcomes("T")) == ([], [("send_tracking", "simulated")])
    status = bench.cli("status").stdout
    assert "The helpdesk shop is in shadow" in status
    assert "Replies to one recipient: 10 an hour" in status


def test_no_action_goes_further_than_its_helpdesk(bench):
    bench.connect_helpdesk("shop")
    bench.controls.set_mode("live", actions=["send_tracking"])
    bench.work(*now(created("T", "#delivery")))

    assert written(bench) == []


def test_the_backlog_from_before_the_cut_over_is_not_even_read_until_its_customer_writes(bench):
    bench.connect_helpdesk("shop")
    bench.cli("mode", "set", "live", "--helpdesk", "shop")
    bench.work(created("old", "#delivery #angry"), *now(created("new", "#delivery")))
    bench.work(*now(updated("old", tags=["touched"], author=AGENT)))
    assert ({record["kind"] for record in bench.records("old")}, len(bench.replies("new"))) == ({"event"}, 1)

    bench.work(*now(message("old", "#delivery Still waiting")))
    assert len(bench.replies("old")) == 1


def test_moving_the_cut_over_back_lets_in_tickets_that_arrive_afterwards(bench):
    bench.connect_helpdesk("shop")
    bench.controls.set_mode("live", helpdesk="shop")
    [state] = bench.cli("mode", "cut-over", "shop", "2d", "--json").json
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    bench.work(created("T", "#delivery") | {"time": yesterday}, created("old", "#delivery"))

    assert (len(bench.replies("T")), bench.replies("old")) == (1, [])
    assert state["helpdesks"]["shop"]["cut_over"] < yesterday


def test_each_change_is_kept_with_who_made_it(bench):
    bench.staff("lead", "T")
    bench.cli("mode", "set", "draft", "--as", "lead", "--note", "Replies read badly")
    bench.controls.pause(["refund"])

    assert [(one["by"], one["change"], one["note"]) for one in bench.cli("mode", "history", "--json").json] == [
        ("lead", "set the tenant to draft", "Replies read badly"),
        ("test", "paused refund", None),
    ]


@pytest.mark.parametrize(
    ("how", "words"),
    [({"actions": ["refnud"]}, "Did you mean 'refund'"), ({"helpdesk": "zendesk"}, "connections file")],
)
def test_a_misspelt_name_is_refused_rather_than_leave_the_real_one_live(bench, how, words):
    with pytest.raises(UsageError, match=words):
        bench.controls.set_mode("shadow", **how)

    assert bench.count("controls") == 0
