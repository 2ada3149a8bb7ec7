import json
from datetime import date

import psycopg
import pytest

from tests.gateway.console.visiting import place_of
from tests.support.remote import DROP
from tests.support.shop import APPROVED_BY_A_LEAD, changed, created, message, now
from tests.support.waiting import wait_until
from ticketplan.actions.registry import installed_kinds
from ticketplan.gateway.console import charts, renderer, tickets
from ticketplan.gateway.console.graph import graph_of
from ticketplan.gateway.console.policy_text import kept_examples, text_of
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.policy_files import STARTERS, load_policy


def test_the_inbox_puts_the_urgent_first_and_each_item_leaves_once_it_is_settled(bench, lead):
    bench.controls.set_mode("draft")
    bench.work(created("lost", "It rains"), created("draft", "#delivery", priority="urgent"), b"broken")
    lead.open("/")
    assert lead.listed() == ["draft", "lost"]

    assert "on its way" in lead.press("Send", text="It comes tomorrow.")
    bench.work()
    lead.open("/")
    lead.press("Take over")
    assert "still broken" in lead.press("Try again")
    assert "Nothing needs you here" in lead.press("Drop it")
    assert (bench.replies("draft"), bool(bench.ticket("lost").taken_over)) == (["It comes tomorrow."], True)
    bench.assert_log_is_sound()


def test_the_inbox_says_when_the_agent_is_held_back(bench, lead):
    def stops():
        lead.open("/")
        return " ".join(lead.page.xpath("//*[@id='stops']/p//text()"))

    assert stops() == ""
    bench.controls.pause(["refund"])
    assert "Paused on the overview: refund." in stops()
    bench.controls.pause([])
    bench.controls.set_mode("shadow")
    assert "The agent is paused" in stops() and "shadow mode" in stops()


def test_the_inbox_says_that_a_service_is_away_but_not_which(bench, lead, remote):
    bench.connect(shop={"kind": "http", "url": remote.url, "tenants": ["another"]})
    bench.ingest(created("T", "#refund AB-123456"))
    bench.run_until(lambda: bench.sql("SELECT 1 FROM work WHERE delay_reason IS NOT NULL"))

    assert "a service is away" in lead.open("/") and "connection named" not in lead.text


def test_a_fact_whose_look_up_has_expired_says_what_it_was(bench, lead):
    def origin():
        lead.open(place_of("T"))
        return lead.page.xpath("normalize-space(//*[@data-fact='order_is_theirs']/*[@class='origin'])")

    bench.publish_policy(changed("fresh_for: 10m", "fresh_for: 3s", APPROVED_BY_A_LEAD))
    bench.work(created("T", "#refund AB-123456"))
    wait_until(lambda: origin() == "was true; look_up_order has expired")

    bench.cli("audit", "erase", "T", "--reason", "asked")
    assert origin() == "was true at the last plan"


def test_the_graph_joins_a_fact_to_the_goal_that_it_activates():
    graph = graph_of(parse_policy(APPROVED_BY_A_LEAD, "shop", kinds=installed_kinds()))

    names = {node.id: node.name for node in graph["nodes"]}
    activated = {(names[edge.one], names[edge.other]) for edge in graph["edges"] if edge.kind == "activates"}
    assert activated == {("angry", "escalate"), ("intent", "settle_refund"), ("intent", "track")}


def test_a_chart_of_scores_names_the_newest_of_each():
    days = [date(2026, 3, day) for day in (1, 2, 3)]

    assert charts.lines(days, {"a": [0.5, 0.75, None], "b": [None] * 3})["latest"] == {"a": "75%"}


def test_a_calls_data_is_shown_whole_and_on_few_lines():
    reading = {f"fact {number}": {"value": "größer", "plausible": ["größer", None]} for number in range(10)}

    shown = renderer._as_data({"facts": reading, "none": {}, "long": ["x" * 100]})
    assert json.loads(shown) == {"facts": reading, "none": {}, "long": ["x" * 100]} and shown.count("\n") < 20


def test_a_write_in_doubt_shows_its_call_and_goes_on_once_a_person_has_looked(bench, lead, remote):
    bench.publish_policy(changed(", idempotent: true", ""))
    remote.fault = lambda request: DROP if request.method == "POST" else None
    bench.work(created("T", "#refund AB-123456"))

    assert "POST /refunds" in lead.open("/", need="parked")
    lead.press("It took effect")
    bench.work()
    assert (len(remote.posts()), bench.replies("T")) == (1, ["We have refunded order AB-123456."])


def test_a_question_is_answered_with_one_press(bench, lead):
    examples = "examples: {refund: [Money back, Refund me], delivery: [My parcel, It is late], other: [Hello, Thanks]}"
    text = changed("sticky: true}", f"sticky: true, {examples}}}")
    bench.publish_policy(changed("angry: {from: text, default: false}", "angry: {from: record, expr: 'false'}", text))
    bench.read_with_the_embedded_model()
    bench.work(created("T", "Photosynthesis in deep-sea algae"), timeout=120)

    assert "The plan depends on intent" in lead.open("/", need="question")
    lead.press("delivery")
    bench.work()
    assert bench.replies("T")[1:] == ["It is on its way."]


def test_a_correction_made_before_the_customers_newest_message_was_seen_is_refused(bench, lead):
    bench.work(created("T", "It rains"))
    lead.open(place_of("T"))
    bench.work(message("T", "One more thing"))
    assert "has written on T meanwhile" in lead.press("Set angry", value="true")
    assert bench.records("T", "correction") == []


def test_tickets_are_found_by_words_and_filters_page_by_page_until_they_are_erased(bench, lead, monkeypatch):
    monkeypatch.setattr(tickets, "PER_PAGE", 2)
    bench.work(
        *(created(f"T{n}", f"#delivery of the Ärmchair {n}") for n in range(3)), created("C", "我的包裹在哪里 100%")
    )

    lead.open("/tickets", q="ärmch")
    first = lead.listed()
    lead.open("/tickets?" + lead.page.xpath("//a[contains(@href, 'cursor=')]/@href")[0].partition("?")[2])
    assert sorted(first + lead.listed()) == ["T0", "T1", "T2"]
    for query in ({"q": "包裹"}, {"standing": "handed_off"}, {"team": "support"}):
        lead.open("/tickets", **query)
        assert lead.listed() == ["C"]

    bench.cli("audit", "erase", "C", "--reason", "asked")
    lead.open("/tickets", q="包裹")
    assert lead.listed() == [] and "包裹" not in lead.open(place_of("C")) + lead.open("/")


def test_a_ticket_says_why_and_why_not_and_that_its_log_was_tampered_with(bench, lead, database_url):
    bench.work(created("T", "#delivery"))
    shown = lead.open(place_of("T"), why_not="refund")
    assert all(words in shown for words in ("Verified just now", "1 of 1 done", "settle_refund", "Version"))

    with psycopg.connect(database_url, options="-c session_replication_role=replica") as admin:
        change = (
            "UPDATE ticketplan.audit_records SET body = replace(body, 'send_tracking', 'refund') WHERE tenant_id = %s"
        )
        admin.execute(change, [bench.name])
    assert "This log does not verify" in lead.open(place_of("T"))


def test_cancel_take_over_and_hand_back_are_recorded_in_the_users_name(bench, lead):
    bench.work(created("T", "#refund AB-123456"))
    lead.open(place_of("T"))
    for label in ("Cancel the plan", "Take over", "Hand back"):
        lead.press(label)
    assert len([one for one in bench.records("T") if one["data"].get("by") == "lead"]) >= 3
    assert not (bench.ticket("T").cancelled or bench.ticket("T").taken_over)


def test_a_draft_shows_what_it_would_have_changed_and_is_published_and_rolled_back(bench, lead):
    bench.work(created("T", "#delivery"), created("U", "#angry"))
    lead.open("/policy/draft")
    assert "Line 2" in lead.press("Check it against past tickets", 422, text="version: 1\nnme: x")
    unsafe = changed("needs: {order_is_theirs: true, ", "needs: {", APPROVED_BY_A_LEAD)
    assert "cannot be published" in lead.press("Check it against past tickets", text=unsafe, act="publish")

    new = changed("want: {escalated: true, noted: true}", "want: {escalated: true}", APPROVED_BY_A_LEAD)
    assert "1 ticket of the newest 2" in lead.press("Check it against past tickets", text=new)
    assert "Published" not in lead.press("Publish", text=new.replace("urgent", "high"))
    assert "Published as version 3" in lead.press("Publish", note="Fewer notes")
    assert "Version 2 is in force again, as version 4" in lead.press("Roll back to version 2")


def test_a_draft_is_not_published_over_a_version_that_came_meanwhile(bench, lead):
    lead.open("/policy/draft")
    lead.press("Check it against past tickets", text=changed("name: refunds", "name: mine"))
    bench.publish_policy(changed("name: refunds", "name: theirs"))
    assert "Version 3 was published while you were editing" in lead.press("Publish")
    assert bench.count("publications") == 3


@pytest.mark.parametrize("path", sorted(STARTERS.glob("*/policy.yaml")), ids=lambda path: path.parent.name)
def test_the_text_of_a_published_policy_reads_back_as_the_same_policy(path):
    policy = load_policy(path)
    again = parse_policy(
        text_of(policy), "draft", kinds=installed_kinds(), read_examples=lambda *named: kept_examples(policy, *named)
    )
    assert again.hash == policy.hash


def test_the_overview_counts_and_sets_the_mode_and_the_pause(bench, lead):
    bench.work(*now(*(created(f"T{number}", "#delivery") for number in range(3)), created("H", "It rains")))
    assert "75%" in lead.open("/overview")
    assert "is paused" in lead.press("Pause", action="refund")
    lead.open("/overview")
    lead.press("Shadow")
    [state] = bench.cli("status", "--json").json
    assert state["mode"] == "shadow" and "refund" in str(state["paused_actions"])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nowhere", 404),
        ("/tickets/x", 404),
        ("/tickets?cursor=x", 422),
        ("/overview?days=1", 422),
        ("/policy?version=9", 404),
    ],
)
def test_a_wrong_address_gets_a_page_with_the_way_back(lead, path, status):
    assert "Inbox" in lead.open(path, status)
