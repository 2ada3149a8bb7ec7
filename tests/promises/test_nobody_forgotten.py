"""A ticket with an unanswered customer message is being worked, or is on some person's list."""

from datetime import timedelta

import pytest

from tests.gateway.console.visiting import Visitor, link_for
from tests.promises.shops import ASK, LARGE, dated, needs
from tests.support.shop import AGENT, APPROVED_BY_A_LEAD, SHOP, changed, created, customer, event, message, updated
from tests.support.stock import GREETED, HANDED_OFF, STILL_WAITING, WAITING_FOR_STAFF
from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.domain.errors import CheckError
from ticketplan.service.gauges import Gauges
from ticketplan.service.wakeups import WAKINGS_A_TICK, fire_due, wake_some

ANSWERS = changed('"It is on its way."', '"It is on its way.", counts_as_response: true')
NUDGES = changed(
    "goals:\n",
    "timers: {idle: {after: 1h}}\ngoals:\n  - {name: nudge, when: {idle: true}, want: {escalated: true}}\n",
    changed("  noted:", "  idle: {from: record, expr: timers.idle}\n  noted:"),
)


@pytest.fixture
def lead(bench, api):
    return Visitor(api, link_for(bench, api))


def test_a_stock_text_is_no_answer_and_a_response_is_one(bench, api, lead):
    bench.work(created("stock", "#delivery"))
    bench.publish_policy(ANSWERS)
    bench.work(created("answered", "#delivery"))

    assert (needs(bench, "stock"), needs(bench, "answered")) == (["unanswered"], [])
    assert [one["ticket"] for one in api.every(bench.key("read"), "/v1/tickets", needs_person=True)] == ["stock"]
    assert [one["ticket"] for one in bench.cli("ticket", "inbox", "--json").json] == ["stock"]
    assert "only acknowledged" in lead.open("/") and lead.listed() == ["stock"]

    lead.press("Mark as answered")
    bench.work()
    assert "Nothing needs you" in lead.open("/")


@pytest.mark.parametrize("answer", [message("T", "Here it is.", author=AGENT), updated("T", status="solved")])
def test_a_persons_answer_takes_it_off_the_list(bench, answer):
    bench.work(created("T", "#delivery"))
    bench.work(answer | {"time": None})

    assert needs(bench, "T") == []


def test_a_message_that_no_step_covers_goes_to_a_person_again_when_it_is_handed_back(bench):
    agent = bench.staff("agent", "T")
    bench.publish_policy(ANSWERS)
    bench.work(created("T", "#delivery"), created("no step", "It rains"))
    bench.work(updated("T", status="solved"))
    agent.take_over()
    bench.work(message("T", "Can I pay in shells?"))
    assert needs(bench, "T") == ["unanswered"]

    agent.hand_back()
    bench.staff("agent", "no step").hand_back()
    bench.work()
    for name in ("T", "no step"):
        assert (bench.ticket(name).standing, needs(bench, name)) == ("handed_off", ["hand_off"])
    assert bench.replies("no step") == [HANDED_OFF]


def test_a_hand_off_is_listed_although_someone_once_took_the_ticket_over(bench):
    agent = bench.staff("agent", "T")
    bench.work(created("T", "#delivery"))
    agent.take_over()
    agent.hand_back()
    bench.work(message("T", "#refund"))

    assert needs(bench, "T") == ["hand_off"]


def test_a_customer_who_writes_after_the_plan_was_cancelled_is_listed(bench):
    bench.publish_policy(ANSWERS)
    bench.work(created("T", "#delivery"))
    bench.staff("agent", "T").cancel()
    bench.work(message("T", "#delivery"))

    assert needs(bench, "T") == ["unanswered"]


@pytest.mark.parametrize("how", ["reply", "take over"])
def test_staff_are_told_of_an_approval_that_their_stepping_in_withdraws(bench, channels, how):
    bench.publish_policy(APPROVED_BY_A_LEAD + "notify: [chat]\n")
    bench.work(created("T", ASK))
    if how == "reply":
        bench.ingest(message("T", "We are looking into it.", author=AGENT))
    else:
        bench.staff("agent", "T").take_over()
    bench.work()

    assert (bench.ticket("T").agenda.handed_off, needs(bench, "T")) == ("approval_withdrawn", ["hand_off"])
    assert "waited for approval is theirs" in channels[1].posts()[-1].body["text"]


def test_erasing_someone_in_cc_leaves_the_requester_on_a_list(bench):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK, cc=["zoe@example.test"]))
    bench.work(message("T", "I agree.", author=customer("zoe@example.test")))
    bench.cli("audit", "erase", "--customer", "zoe@example.test")
    bench.work()

    assert (bench.ticket("T").standing, needs(bench, "T")) == ("handed_off", ["hand_off"])


def test_whoever_waited_on_a_merged_ticket_waits_on_its_target(bench):
    bench.publish_policy(ANSWERS)
    bench.work(created("A", "It rains"), created("B", "#delivery"))
    bench.work(event("merged", "A", {"into": "B"}))

    assert (needs(bench, "A"), needs(bench, "B")) == ([], ["unanswered"])


def test_a_draft_that_a_refund_has_outdated_is_not_sent(starter, api, lead):
    starter.controls.set_mode("draft")
    starter.work(created("T", f"#refund {LARGE}"))
    assert "is checking" in lead.open("/")
    [old] = lead.page.xpath("//textarea/text()")
    starter.staff("boss", "T", "lead").answer_approval(starter.approval("T"), granted=True)
    starter.work()

    assert "has changed since you read it" in lead.press("Send")
    api.post(starter.key("work", user="lead"), "/v1/tickets/T/send-draft", {"text": old}, status=409)
    lead.open("/")
    lead.press("Send")
    starter.work()
    [reply] = starter.replies("T")
    assert reply.startswith("We have refunded") and "checking" not in reply


def test_of_two_answers_to_a_question_the_first_counts(bench, tag_reader, monkeypatch):
    monkeypatch.setattr(tag_reader, "answer", lambda _: {"intent": "other", "angry": False, "unsure": ["intent"]})
    first, second = bench.staff("first", "T"), bench.staff("second", "T")
    bench.work(created("T", "About AB-123456"))
    first.correct({"intent": "delivery"})
    with pytest.raises(CheckError, match="first has already answered that intent is delivery"):
        second.correct({"intent": "refund"})
    bench.work()
    assert bench.replies("T") == [WAITING_FOR_STAFF, "It is on its way."]

    bench.cli("ticket", "correct", "T", "intent=other", "--as", "second", "--overrule")
    assert bench.ticket("T").corrections["intent"].by == "second"


def test_of_two_who_take_over_the_first_has_the_ticket(bench, api):
    bench.work(created("T", "Hello"))
    bench.staff("first", "T", "agent").take_over()
    bench.staff("second", "T", "agent")
    key = bench.key("work", user="second")

    assert "first has already" in api.post(key, "/v1/tickets/T/take-over", status=409)["detail"]
    assert api.post(key, "/v1/tickets/T/take-over", {"overrule": True})["fields"]["assignee"] == "second"


def test_a_new_timer_wakes_the_open_tickets_a_few_at_a_time_and_the_diff_says_so(bench, tmp_path):
    names = [f"T{number}" for number in range(WAKINGS_A_TICK + 2)]
    bench.work(*(created(name, "#delivery") for name in names), created("solved", "#delivery", status="solved"))
    bench.work(dated(created("fresh", "#delivery")))
    (tmp_path / "new.yaml").write_text(NUDGES)
    foreseen = [
        row["ticket"] for row in bench.cli("policy", "diff", tmp_path / "new.yaml", "--json").json if "wakes" in row
    ]
    assert sorted(foreseen) == [*names, "fresh"]
    assert "would wake 8 tickets" in bench.cli("policy", "diff", tmp_path / "new.yaml").stdout

    bench.publish_policy(NUDGES)
    escalated = []
    for _ in range(3):
        wake_some(bench.uow_factory, bench.name)
        bench.work()
        escalated.append(sum(bench.ticket(name).facts["escalated"] for name in (*names, "solved", "fresh")))
    assert escalated == [WAKINGS_A_TICK, len(names), len(names)]

    bench.uow_factory.ahead = timedelta(hours=2)
    bench.sql("UPDATE wakeups SET due_at = due_at - interval '2 hours'")
    wake_some(bench.uow_factory, bench.name)
    bench.work()
    assert bench.ticket("fresh").facts["escalated"]


def test_a_new_policy_replaces_the_approvals_that_it_voids_and_wakes_nothing_else(bench):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK), created("other", "#delivery"))
    void, records = bench.approval("T"), bench.records("other")
    bench.publish_policy(APPROVED_BY_A_LEAD.replace("role: lead", "role: manager"))
    fire_due(bench.uow_factory, bench.name)
    wake_some(bench.uow_factory, bench.name)
    bench.work()

    [listed] = bench.cli("approval", "list", "--json").json
    assert (listed["role"], listed["id"] != void, bench.records("other")) == ("manager", True, records)


def test_the_metric_counts_a_customer_who_is_neither_worked_for_nor_listed(bench):
    def gauges():
        collected = Gauges(bench.database, open_broker(bench.broker.config), []).collect()
        return {one.name: one.samples[0].value for one in collected if one.samples}

    bench.publish_policy(SHOP)
    bench.work(created("listed", "Hello"))
    bench.ingest(created("lost", "#delivery"))
    before = gauges()
    bench.sql("DELETE FROM work")

    assert gauges()["ticketplan_forgotten"] == before["ticketplan_forgotten"] + 1
    assert before["ticketplan_unanswered"] >= 1 and before["ticketplan_unanswered_age_seconds"] > 0


def test_staff_are_told_of_a_granted_approval_that_their_reply_leaves_unused(bench, shop):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    bench.work(created("T", ASK))
    bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.work(message("T", "Your money is on its way.", author=AGENT))

    assert (shop.posts(), bench.ticket("T").approvals, needs(bench, "T")) == ([], {}, ["hand_off"])


def test_our_own_stock_text_is_no_persons_answer_when_it_comes_back_without_its_key(bench):
    bench.work(created("T", "#delivery"))
    bench.work(message("T", "It is on its way.", author=AGENT))

    assert (bench.ticket("T").taken_over, needs(bench, "T")) == (False, ["unanswered"])


def test_an_approval_that_a_merge_withdraws_is_not_buried_when_the_target_is_solved(starter):
    starter.work(created("A", f"#refund {LARGE}"), created("B", "#refund"))
    starter.work(event("merged", "A", {"into": "B"}))

    assert (starter.ticket("B").agenda.handed_off, needs(starter, "B")) == ("approval_withdrawn", ["hand_off"])


def test_a_greeting_takes_no_customer_who_waits_off_the_lists(bench):
    bench.publish_policy(
        changed("tracked: {from: agent, reset: on_message}", "tracked: {from: agent}", APPROVED_BY_A_LEAD)
    )
    bench.work(created("acknowledged", "#delivery"), created("approval", ASK))
    bench.work(message("acknowledged", "Hello"), message("approval", "Hello"))

    assert (bench.replies("acknowledged")[1:], needs(bench, "acknowledged")) == ([HANDED_OFF], ["hand_off"])
    assert (bench.replies("approval"), needs(bench, "approval")) == ([WAITING_FOR_STAFF, STILL_WAITING], ["approval"])
    for ticket in map(bench.ticket, ("acknowledged", "approval")):
        assert (ticket.fields()["status"], ticket.unanswered_since) == ("new", ticket.created[0])


def test_greetings_alone_are_answered_and_need_nobody(bench):
    bench.work(created("T", "Hello"), message("T", "Hi"))

    assert (bench.replies("T"), needs(bench, "T"), bench.ticket("T").fields()["status"]) == ([GREETED], [], "pending")
