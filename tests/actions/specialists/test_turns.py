import json
from datetime import timedelta

import pytest

from tests.actions.specialists.scripts import (
    FINISH,
    LOOK_UP,
    ORDER,
    PARTIAL,
    PLANNED,
    TOKENS_A_TURN,
    VERDICT,
    call,
    changed,
    complaint,
    delegate,
    endings,
    events,
    refusals,
    results,
    script,
    situations,
)
from tests.support.fake_llm import failure, in_turn
from tests.support.remote import Answer
from ticketplan.domain.async_steps import Question
from ticketplan.nlp.service import Reader
from ticketplan.service.wakeups import fire_due
from ticketplan.settings import Settings

PLAN = call("create_plan", subtasks=["Read the order", "Read the ledger"])


def another_order(situation):
    return call("order", id=f"AB-{len(situation['steps'])}")


def assert_stopped(bench, status):
    assert endings(bench) == [("auditor", status)]
    assert bench.outcomes("T-1") == [("investigate", "failed"), ("hand_off", "done")]
    ticket = bench.ticket("T-1")
    assert (ticket.standing, ticket.missions, ticket.beside, bench.count("alarms")) == ("handed_off", {}, {}, 0)


def test_a_specialist_looks_things_up_and_its_result_becomes_a_fact(bench, model, remote):
    model.answer = script(LOOK_UP, FINISH)
    bench.work(complaint())

    assert bench.outcomes("T-1") == [("investigate", "done"), ("note", "done")]
    assert results(bench) == {"auditor": {"status": "done"} | VERDICT}
    assert bench.ticket("T-1").facts["overcharged"] is True
    assert [(one.method, one.path) for one in remote.requests] == [("GET", f"/orders/{ORDER}")]
    assert situations(model)[1]["steps"] == [{"tool": "order", "arguments": {"id": ORDER}, "result": {"total": 40}}]
    kinds = [one["data"]["event"] for one in bench.records("T-1", "specialist")]
    assert kinds == ["began", "turn", "call", "result", "turn", "ended"]
    assert bench.sql("SELECT input + output FROM token_spend") == [(2 * TOKENS_A_TURN,)]


def test_it_sees_only_its_task_and_no_text_enters_the_chain(bench, model):
    model.answer = script(call(ORDER), LOOK_UP, FINISH)
    bench.work(complaint())

    assert situations(model)[0] == {"task": {"order": ORDER}, "steps": [], "hint": "You have 12 turns left."}
    assert "hunter2" not in json.dumps([one.body for one in model.requests])
    assert ORDER not in model.requests[-1].system
    assert ORDER not in json.dumps([one["data"] for one in bench.records("T-1")])


def test_a_plan_is_worked_in_order_with_a_hint_before_each_turn(bench, model):
    bench.publish_policy(PLANNED)
    model.answer = script(
        PLAN,
        call("activate_subtask", number=1),
        LOOK_UP,
        call("add_subtask", name="Compare", reason="The total is known"),
        call("finish_subtask", outcome="It is 40"),
        call("abandon_subtask", number=2, reason="No need"),
        call("activate_subtask", number=3),
        call("finish_subtask", outcome="Too much"),
        call("finish_plan", **VERDICT),
    )
    bench.work(complaint())

    assert results(bench)["auditor"]["status"] == "done"
    assert events(bench, "plan")[-1]["states"] == ["done", "abandoned", "done"]
    hints = [one["hint"] for one in situations(model)]
    assert hints[0].startswith("There is no plan yet.")
    assert hints[2].startswith("0 of 2 subtasks are settled. Subtask 1 is active.")
    assert hints[-1].startswith("3 of 3 subtasks are settled. Call finish_plan")


@pytest.mark.parametrize(
    "before, wrong",
    [
        ([], LOOK_UP),
        ([PLAN], call("activate_subtask", number=2)),
        ([PLAN], call("finish_subtask", outcome="Trust me")),
        ([PLAN], call("finish_plan", **VERDICT)),
        ([PLAN], call("abandon_subtask", number=0, reason="None")),
        ([PLAN, call("activate_subtask", number=1)], call("activate_subtask", number=2)),
        ([PLAN, call("activate_subtask", number=1)], call("create_plan", subtasks=["Nothing"])),
    ],
)
def test_an_endpoint_that_skips_a_subtask_is_stopped(bench, model, remote, before, wrong):
    bench.publish_policy(PLANNED)
    model.answer = script(*before, wrong)
    bench.work(complaint())

    assert refusals(bench) == [None] * len(before) + ["out_of_order"] * 3
    assert remote.requests == []
    assert_stopped(bench, "misbehaved")


@pytest.mark.parametrize(
    "turn, refusal",
    [
        (call("refund", order=ORDER), "forbidden_tool"),
        (call("ledger"), "forbidden_tool"),
        (call("create_plan", subtasks=["One"]), "forbidden_tool"),
        (call("delegate", tasks=[{"specialist": "auditor", "task": "again"}]), "bad_arguments"),
        (call("order", id=ORDER, method="POST"), "bad_arguments"),
        (call("finish", verdict="refund them", total=40), "bad_arguments"),
        (call("finish", verdict="right", total=True), "bad_arguments"),
        (call("finish", verdict="right"), "bad_arguments"),
        ("I am a teapot \0", "not_a_call"),
        ('{"call": {"tool": "finish", "arguments": ' + '{"a": ' * 50 + "1" + "}" * 52, "not_a_call"),
        ({"call": 7}, "not_a_call"),
    ],
)
def test_an_endpoint_that_calls_a_forbidden_tool_or_returns_rubbish_is_stopped(bench, model, remote, turn, refusal):
    model.answer = script(turn)
    bench.work(complaint())

    assert refusals(bench) == [refusal] * 3
    assert remote.requests == []
    assert_stopped(bench, "misbehaved")


def test_a_refused_turn_is_told_why_and_may_do_better(bench, model):
    model.answer = script(call("finish", verdict="maybe", total=40), FINISH)
    bench.work(complaint())

    assert situations(model)[1]["steps"][0]["error"] == "Refused. verdict must be one of overcharged, right."
    assert endings(bench) == [("auditor", "done")]


def test_an_endpoint_that_repeats_one_call_for_ever_gets_it_made_once(bench, model, remote):
    model.answer = script(LOOK_UP)
    bench.work(complaint())

    assert (refusals(bench), len(remote.requests)) == ([None, "repeat", "repeat", "repeat"], 1)
    assert_stopped(bench, "misbehaved")


def test_a_tool_is_no_longer_offered_once_every_call_that_it_allows_is_made(bench, model, remote):
    bench.publish_policy(changed("{id: text}", "{id: [first, second]}"))
    model.answer = script(call("order", id="first"), call("order", id="second"), FINISH)
    remote.fault = lambda _: Answer(200, {"total": 40})
    bench.work(complaint())

    turns = [one for one in model.requests if one.text.startswith('{"task"')]
    assert ['"order"' in json.dumps(one.body["response_format"]) for one in turns] == [True, True, False]


def test_an_endpoint_that_loops_for_ever_runs_out_of_turns(bench, model):
    model.answer = script(another_order)
    bench.work(complaint())

    assert len(situations(model)) == 12
    assert situations(model)[-1]["hint"] == "This is your last turn."
    assert_stopped(bench, "out_of_turns")


def test_the_cap_on_tokens_ends_it_with_its_progress_so_far(bench, model):
    bench.publish_policy(changed("{turns: 12}", "{tokens: 300}", PARTIAL))
    model.answer = script(another_order)
    bench.work(complaint())

    found = [{"tool": "order", "result": {"total": 40}}] * 2
    progress = {"turns": 3, "subtasks": [], "found": found}
    assert results(bench) == {"auditor": {"status": "out_of_tokens", "progress": progress}}
    assert bench.outcomes("T-1") == [("investigate", "done"), ("note", "done")]


def test_the_cap_on_time_ends_it_also_while_the_model_is_away(bench, model):
    model.answer = script(failure(503))
    bench.ingest(complaint())
    bench.run_until(lambda: bench.sql("SELECT id FROM work WHERE delay_reason IS NOT NULL"))
    assert bench.ticket("T-1").standing == "working"

    bench.uow_factory.ahead = timedelta(minutes=6)
    bench.sql("UPDATE alarms SET due_at = now()")
    fire_due(bench.uow_factory, bench.name)
    bench.work()

    assert_stopped(bench, "out_of_time")


def test_a_tool_has_its_own_retries_and_its_failure_goes_to_the_model(bench, model, remote):
    remote.fault = in_turn(Answer(429), None, Answer(500))
    model.answer = script(LOOK_UP, call("order", id="other"), call("order", id=".."), FINISH)
    bench.work(complaint())

    assert [one["outcome"] for one in events(bench, "result")] == ["retry", "done", "retry", "failed", "refused"]
    errors = [step.get("error") for step in situations(model)[-1]["steps"]]
    assert errors == [None, "HTTP 500", "the path would hold . or .."]


def test_a_long_result_is_cut_before_the_model_sees_it(bench, model, remote):
    remote.fault = lambda _: Answer(200, {"total": "9" * 100_000})
    model.answer = script(LOOK_UP, FINISH)
    bench.work(complaint())

    shown = situations(model)[1]["steps"][0]["result"]
    assert len(shown) < 8100 and shown.endswith("(cut off, from 100,013 characters)")


def test_specialists_call_others_who_have_their_own_memory_and_no_deeper_than_stated(bench, model, remote):
    clerk = [delegate("deeper"), call("ledger"), call("finish", found="paid")]
    model.answer = script(LOOK_UP, delegate("march", "april"), FINISH, march=clerk, april=clerk[2:])
    bench.work(complaint())

    assert endings(bench) == [("clerk", "done"), ("clerk", "done"), ("auditor", "done")]
    assert refusals(bench).count("forbidden_tool") == 1
    assert next(one for one in situations(model) if one["task"] == "march")["steps"] == []
    assert situations(model)[-1]["steps"][-1]["result"] == [{"status": "done", "found": "paid"}] * 2
    assert [one.path for one in remote.requests] == [f"/orders/{ORDER}"] * 2
    assert events(bench, "ended")[-1]["tokens"] == 7 * TOKENS_A_TURN


def test_those_that_it_calls_share_its_tokens(bench, model):
    bench.publish_policy(changed("{turns: 12}", "{tokens: 330}"))
    model.answer = script(delegate("march", "april"), FINISH, march=[call("ledger")], april=[call("ledger")])
    bench.work(complaint())

    assert endings(bench) == [("clerk", "out_of_tokens")] * 2 + [("auditor", "out_of_tokens")]


def test_when_one_of_several_fails_the_others_are_stopped(bench, model):
    bench.publish_policy(changed("to: auditor,", "to: {auditor: , clerk: march},"))
    model.answer = script(another_order, march=[call("refund")])
    bench.work(complaint())

    assert endings(bench) == [("clerk", "misbehaved"), ("auditor", "withdrawn")]
    assert bench.outcomes("T-1") == [("investigate", "failed"), ("hand_off", "done")]


def test_a_specialist_has_its_own_model_and_a_wrong_name_pauses_nobody_else(bench, model):
    bench.publish_policy(changed("    prompt: You audit", "    model: large\n    prompt: You audit"))
    model.answer = script(failure(404, code="model_not_found"))
    bench.work(complaint())
    assert model.requests[-1].body["model"] == "large"
    assert "does not offer the model 'large'" in events(bench, "ended")[0]["cause"]

    model.answer = script(FINISH)
    bench.work(complaint("T-2"))
    assert events(bench, "turn", "T-2")[0]["model"] == "large"
    assert bench.ticket("T-2").standing == "done"


def test_masking_hides_personal_data_from_the_model_and_puts_it_back_for_the_tool(model, tmp_path):
    model.answer = lambda _: call("order", id="[EMAIL_1]")
    reader = Reader(Settings(home=tmp_path, llm_base_url=model.url, llm_model="fake", llm_mask=True).nlp)
    situation = {"task": ["a@example.test", 4111111111111111, 40]}
    turn = reader.take_turn(Question(instructions="Go", situation=situation, tools={"order": {}}))

    assert model.requests[0].text == '{"task": ["[EMAIL_1]", "[CARD_2]", 40]}'
    assert turn.arguments == {"id": "a@example.test"}
