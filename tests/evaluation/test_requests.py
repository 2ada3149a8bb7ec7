"""Golden cases of a policy with requests, with the real embedded model."""

import pytest
import yaml

from tests.engine.conversation.returns import ORDERS, POLICY, Shop
from tests.support.chat import Chat, playbook_from
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.evaluation import misreadings
from ticketplan.evaluation.agent import Agent
from ticketplan.evaluation.dataset import parse_dataset
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.evaluation.recorder import case_of, story_of_ticket
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader
from ticketplan.planner.errors import PolicyError

KETTLE = "I want to send back the kettle of AB-1001 on Friday."
JACKET = "I also want to return the jacket and the boots of AB-1002 on Thursday."
SHARED = {"author": {"verified": True}, "calls": {"orders": {"result": ORDERS}}}
METRICS = installed_metrics()


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))


def said(*texts):
    return {"transcript": [{"customer": text} for text in texts]}


def parsed(case, shared=SHARED, policy=POLICY):
    text = yaml.safe_dump(shared | {"cases": [case | {"id": "it", "ground_truth": "It is so."}]})
    return parse_dataset(text, "cases.yaml", [playbook_from(policy)], METRICS).cases[0]


def played(reader, case, policy=POLICY):
    agent = Agent(playbook_from(policy), reader, NoArticles(), "test")
    agent.learn()
    stage = agent.play(case)
    answer = stage.answer(())
    names = ("tool_discipline", "factuality", "format_compliance")
    faults = {name: verdict.reason for name in names if not (verdict := METRICS[name].check(answer)).passed}
    return faults, {read.fact: read for read in misreadings.compare(agent, case, stage)}


class NoArticles:
    def articles(self, names):
        return {}


def test_a_second_request_with_an_approval_is_scored_under_the_request_s_name(reader):
    expect = {
        "requests": {"return_items": "done", "return_items#2": "done"},
        "answers": {"lines": ["jacket", "boots"]},
        "actions": [{"return_items": {"json": {"order": "AB-1002"}}}],
        "may": "orders",
        "asks": [],
    }
    faults, reads = played(
        reader, parsed(said(KETTLE, "Yes", JACKET, "Yes") | {"approve": "return_items", "expect": expect})
    )
    assert faults == {}
    assert [name for name, read in reads.items() if read.right] == ["requests", "answers.lines"]


@pytest.mark.parametrize("shown", ["answers.pick_up", "answers.pick_up | date"])
@pytest.mark.parametrize(("text", "asks"), [(KETTLE, "confirm"), ("I want to return something.", "order")])
def test_a_question_s_numbers_and_the_customer_s_answers_are_no_unfounded_claims(reader, text, asks, shown):
    policy = POLICY.replace("on {{ answers.pick_up }}.", f"on {{{{ {shown} }}}}.")
    assert played(reader, parsed({"text": text, "expect": {"asks": asks, "actions": "orders"}}), policy)[0] == {}


def test_another_request_or_answer_fails_the_case_and_counts_as_a_misreading(reader):
    expect = {"requests": {"order_status": "done"}, "answers": {"lines": "lamp"}}
    faults, reads = played(reader, parsed({"text": KETTLE, "expect": expect}))
    assert "found return_items: open. Expected answers.lines to be lamp, and found kettle." in faults["tool_discipline"]
    assert [(read.value, read.changed_plan) for read in reads.values()] == [("return_items", True), ("kettle", True)]


def test_a_case_that_names_no_request_of_the_policy_is_refused():
    with pytest.raises(PolicyError, match="Did you mean 'return_items'"):
        parsed({"text": KETTLE, "expect": {"requests": {"return_item": "done"}}})


def test_a_conversation_is_recorded_with_each_reply_once_and_plays_as_it_went(reader):
    chat = Chat(POLICY, reader, Shop())
    for text in (KETTLE, "Yes", JACKET, "Yes"):
        chat.say(text)
    chat.say(approve="return_items")
    records = [
        {"kind": one.kind, "data": one.data, "attached": {"content": one.attached or {}}} for one in chat.entries
    ]

    case = case_of(story_of_ticket(chat.ticket, records, {}, chat.playbook), chat.playbook)

    assert [next(iter(one)) for one in case["transcript"]] == ["customer", "agent"] * 3 + ["customer"]
    assert case["expect"]["requests"] == {"return_items": "done", "return_items#2": "done"}
    assert played(reader, parsed(case, {}))[0] == {}
