import json

import pytest

from tests.actions.specialists.scripts import (
    FINISH,
    LOOK_UP,
    ORDER,
    PARTIAL,
    PLANNED,
    TOKENS_A_TURN,
    call,
    changed,
    complaint,
    delegate,
    endings,
    events,
    results,
    script,
    situations,
)
from tests.gateway.console.visiting import Visitor, link_for, place_of
from tests.support import shop
from tests.support.streams import so_far
from ticketplan.audit.explain.call_tree import call_tree
from ticketplan.domain.errors import CheckError

CLERK = [call("ledger"), call("finish", found="paid")]
FAMILY = script(LOOK_UP, delegate("march", "april"), FINISH, march=CLERK, april=CLERK)


def until_all_three_work(bench, model):
    model.answer = FAMILY
    bench.ingest(complaint())
    bench.run_until(lambda: len(events(bench, "began")) == 3)
    assert bench.count("work") == 2
    return [one["run"] for one in events(bench, "began")]


def drain(bench):
    """Delivers the messages that were already on their way."""
    bench.run_until(lambda: not any(bench.broker.depth(queue) for queue in ("nlp", "decide", "actions", "effects")))


def test_cancelling_the_plan_stops_every_descendant_and_leaves_no_work(bench, model, remote):
    until_all_three_work(bench, model)
    bench.staff("lead", "T-1").cancel()

    assert endings(bench) == [("clerk", "withdrawn")] * 2 + [("auditor", "withdrawn")]
    assert (bench.count("work"), bench.count("alarms")) == (0, 0)
    recorded, called = len(bench.records("T-1")), len(remote.requests)
    drain(bench)
    assert (len(bench.records("T-1")), len(remote.requests), bench.count("work")) == (recorded, called, 0)

    bench.staff("lead", "T-1").hand_back()
    bench.work()
    assert bench.outcomes("T-1") == [("investigate", "withdrawn"), ("investigate", "done"), ("note", "done")]


def test_one_specialist_is_cancelled_and_its_caller_goes_on_with_its_progress(bench, model, api):
    _, march, _ = until_all_three_work(bench, model)
    api.post(bench.key("work"), "/v1/tickets/T-1/cancel-specialist", {"run": march})
    bench.work()

    assert [one["status"] for one in situations(model)[-1]["steps"][-1]["result"]] == ["cancelled", "done"]
    assert bench.ticket("T-1").standing == "done"
    with pytest.raises(CheckError, match="No specialist is at work"):
        bench.staff("lead", "T-1").cancel_specialist(march)


def test_it_is_queried_and_cancelled_from_the_command_line(bench, model, api):
    bench.publish_policy(changed("to: auditor,", "to: auditor, partial: true,", PLANNED))
    model.answer = script(call("create_plan", subtasks=["Read it"]), call("activate_subtask", number=1), LOOK_UP)
    bench.ingest(complaint())
    bench.run_until(lambda: len(events(bench, "turn")) == 3)

    [run] = bench.cli("ticket", "specialists", "T-1", "--json").json
    subtasks = [{"name": "Read it", "state": "active", "note": ""}]
    assert (run["status"], run["turns"], run["calling"], run["subtasks"]) == ("running", 3, "order", subtasks)
    assert api.get(bench.key("read"), "/v1/tickets/T-1")["specialists"] == [run]
    assert "calling order" in bench.cli("ticket", "specialists", "T-1").stdout

    bench.cli("ticket", "cancel", "T-1", "--specialist", run["run"])
    bench.work()
    assert results(bench)["auditor"]["status"] == "cancelled"
    assert results(bench)["auditor"]["progress"]["subtasks"] == subtasks


def test_the_console_shows_who_called_whom_and_cancels_one(bench, model, api):
    until_all_three_work(bench, model)
    lead = Visitor(api, link_for(bench, api))
    lead.open(place_of("T-1"))
    assert lead.page.xpath("//*[@class='specialist']/*[@class='specialist']//b/text()") == ["clerk", "clerk"]

    lead.press("Cancel clerk")
    bench.work()
    lead.open(place_of("T-1"))

    assert endings(bench) == [("clerk", "cancelled"), ("clerk", "done"), ("auditor", "done")]
    assert lead.page.xpath("//*[@id='specialists'][@hidden]")


def test_other_goals_go_on_meanwhile_and_news_that_leaves_the_task_alone_restarts_nothing(bench, model):
    until_all_three_work(bench, model)
    bench.work(shop.updated("T-1", tags=["urgent"]), shop.message("T-1", "Any news?"))

    assert sorted(bench.outcomes("T-1")) == [("escalate", "done"), ("investigate", "done"), ("note", "done")]
    assert len(events(bench, "began")) == 3


def test_a_message_that_changes_the_task_withdraws_the_specialists_and_begins_anew(bench, model):
    until_all_three_work(bench, model)
    bench.work(shop.message("T-1", "Sorry, I meant CD-654321."))

    assert bench.outcomes("T-1") == [("investigate", "withdrawn"), ("investigate", "done"), ("note", "done")]
    assert situations(model)[-1]["task"] == {"order": "CD-654321"}


def test_specialists_that_no_goal_needs_any_more_are_withdrawn(bench, model):
    until_all_three_work(bench, model)
    bench.staff("lead", "T-1").correct({"has_order_id": "false"})
    bench.work()

    assert bench.outcomes("T-1") == [("investigate", "withdrawn")]


def test_it_ends_under_the_policy_that_began_it(bench, model):
    until_all_three_work(bench, model)
    bench.publish_policy(changed("returns: {found: text}", "returns: {amount: number}"))
    bench.work()

    assert endings(bench) == [("clerk", "done")] * 2 + [("auditor", "done")]


def test_an_erasure_stops_it_and_leaves_nothing_that_it_had_read(bench, model):
    until_all_three_work(bench, model)
    bench.cli("audit", "erase", "T-1", "--reason", "asked to")
    drain(bench)

    assert bench.count("work") == 0
    assert ORDER not in json.dumps([bench.sql("SELECT state::text FROM tickets"), bench.records("T-1")])
    assert "auditor" in bench.cli("audit", "show", "T-1").stdout
    assert call_tree(bench.records("T-1"))


def test_all_of_it_shows_in_the_story_the_stream_and_the_call_tree(bench, model, api):
    bench.publish_policy(PARTIAL)
    model.answer = FAMILY
    bench.work(complaint())

    story = bench.cli("audit", "show", "T-1").stdout
    assert all(words in story for words in ("chose delegate", "called ledger", "is done, after 3 turns and 770 tokens"))
    heard = [one for one in so_far(api, bench.key("read")) if "run" in one]
    steps = [(one["component"], one["name"], one["status"]) for one in heard if one["run"] == heard[0]["run"]]
    assert steps[2:4] == [("tool", "order", "executing"), ("tool", "order", "finished")]
    assert (steps[0], steps[-1]) == (("specialist", "auditor", "executing"), ("specialist", "auditor", "finished"))

    [step] = next(node for node in call_tree(bench.records("T-1"))[0].children if node.kind == "plan").children
    [auditor] = step.children
    assert (step.name, step.outcome, step.tokens) == ("investigate", "done", 7 * TOKENS_A_TURN)
    assert [node.kind for node in auditor.children] == ["model", "tool", "model", "specialist", "specialist", "model"]
    assert (auditor.children[0].model, auditor.children[1].output) == ("fake", {"total": 40})
