"""The console under a policy with requests."""

import pytest

from tests.gateway.console.visiting import Visitor, link_for, place_of
from tests.support.agent_clients import Mcp, meanwhile
from tests.support.returns_desk import BOOTS, KETTLE, open_desk
from tests.support.shop import created, message, now


@pytest.fixture
def lead(bench, api, remote):
    open_desk(bench, remote)
    return Visitor(api, link_for(bench, api))


def text_of(lead, path):
    return " ".join(lead.page.xpath(path)[0].text_content().split())


def test_a_ticket_shows_its_requests_their_answers_the_question_and_what_a_yes_was_for(bench, lead, remote):
    for event in now(created("T", KETTLE), *(message("T", one) for one in ("tomorrow", "Yes", BOOTS))):
        bench.work(event)

    lead.open(place_of("T"))
    first = text_of(lead, "//*[@data-request-card='return_items']")
    assert "done" in first and "AB-1001" in first and "said yes to We will collect kettle of AB-1001" in first
    assert "yes" not in text_of(lead, "//*[@data-request-card='return_items#2']")
    assert "The open questionOn which day" in text_of(lead, "//*[@id='requests']")
    assert lead.page.xpath("//*[@id='facts']//select") == []

    for event in now(message("T", "tomorrow"), message("T", "Yes")):
        bench.work(event)
    assert "return_items.approved#2" in lead.open("/")
    assert "Approved" in lead.press("Approve")
    bench.work()
    assert len(remote.posts()) == 2

    bench.cli("audit", "erase", "T", "--reason", "asked")
    assert "AB-100" not in lead.open(place_of("T"))


def test_the_playground_opens_the_request_that_is_read_and_any_other_by_hand(bench, lead, api):
    def plan():
        return text_of(lead, "//*[@id='plan']/ol")

    lead.open("/try")
    meanwhile(bench, lambda: lead.press("Read and plan", text=KETTLE))
    assert "the confirmation of return_items" in plan() and "order_status" not in plan()

    lead.press("Plan again", **{"fact.order_status.open": "true", "fact.return_items.open": "false"})
    assert "the result of order_status" in plan() and "return_items" not in plan()
    assert "return_items.confirm" in Mcp(api, bench.key("read"))("try_plan", facts={"return_items.open": True})["plan"]


def test_the_graph_and_the_editor_have_the_requests_as_they_were_written(lead):
    assert "2 requests, 0 facts, 1 action" in lead.open("/policy")
    actions = [node.findtext("text") for node in lead.page.xpath("//*[@class='graph']/*[@class='action']")]
    assert sorted(actions) == ["order_status", "orders", "return_items"]

    lead.open("/policy/draft")
    [text] = lead.page.xpath("//textarea/text()")
    assert "published/return_items/examples" in text and "return_items.open" not in text
    assert "this is the policy in force" in lead.press("Check it against past tickets")
