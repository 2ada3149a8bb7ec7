from pathlib import Path

import pytest
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError

from tests.actions.clients.a2a_peer import Reviewer
from tests.actions.clients.asking import POLICY, beside, until_it_waits
from tests.support import shop
from tests.support.agent_clients import A2a
from tests.support.api import gateway
from tests.support.hosting import hosted
from tests.support.stock import HANDED_OFF
from tests.support.streams import so_far
from ticketplan.actions.connections import Connection
from ticketplan.actions.probes import probe

EXAMPLE = Path(__file__).parents[3] / "examples" / "compliance"
READ_ONLY = shop.changed("within:", "read_only: true, within:", POLICY)


def news(bench):
    records = bench.records("T-1", "remote")
    return [one["attached"]["content"]["text"] for one in records if one["data"]["event"] == "progress"]


@pytest.mark.parametrize("agent", [True, False], ids=["streaming", "polled"], indirect=True)
def test_an_agent_is_found_by_its_card_and_told_who_asks_and_its_progress_is_streamed(bench, agent, api):
    bench.ingest(shop.created("T-1", "slow"))
    bench.run_until(lambda: news(bench))
    agent.may_finish.set()
    bench.work()

    result = bench.ticket("T-1").agenda.results["review"].data
    assert (result["state"], result["text"], bench.ticket("T-1").facts["risk"]) == ("completed", "It is fine.", 1)
    [heard] = agent.heard
    assert heard["parts"] == [{"text": "slow"}, {"data": {"ticket": "T-1"}}]
    assert heard["metadata"] == {"on_behalf_of": {"id": "c-1", "email": shop.EMAIL, "verified": True, "ticket": "T-1"}}
    assert any(headers.get(b"traceparent", b"").startswith(b"00-") for headers in agent.host.headers)
    told = [one["text"] for one in so_far(api, bench.key("read")) if one.get("kind") == "a2a" and "text" in one]
    assert told == ["Reading it.", "Nearly there."]


def test_each_ticket_keeps_its_own_context(bench, agent):
    bench.work(shop.created("T-1", "chat"))
    assert bench.ticket("T-1").agenda.results["review"].data["text"] == "Fine by me."
    bench.work(shop.message("T-1", "look"))
    bench.work(shop.created("T-2", "look"))

    first, second, other = (one["contextId"] for one in agent.heard)
    assert first == second != other


def test_a_long_task_holds_no_worker_and_outlasts_an_outage_of_the_agent(bench, agent):
    until_it_waits(bench, shop.created("T-1", "slow"))
    assert bench.sql("SELECT alive_at, due_at > now() FROM work") == [(None, True)]
    assert bench.cli("audit", "show", "T-1").stdout.count("took on review") == 1

    agent.host.status, seen = 503, len(agent.host.headers)
    while len(agent.host.headers) < seen + 4:
        bench.sql("UPDATE work SET due_at = now()")
        asked = len(agent.host.headers)
        bench.run_until(lambda asked=asked: len(agent.host.headers) > asked)
    agent.host.status = None
    agent.may_finish.set()
    bench.run_until(
        lambda: bench.sql("UPDATE work SET due_at = now() WHERE alive_at IS NULL") or not bench.count("work")
    )

    assert (bench.outcomes("T-1"), len(agent.heard)) == ([("review", "done")], 1)


def test_a_command_that_waits_for_a_ticket_waits_for_a_look_at_its_task_only_once_that_is_due(bench, agent):
    def is_waited_for():
        key = bench.ticket("T-1").key
        with bench.transaction() as transaction:
            return bool(transaction.rows("tickets.at_work", ids=[key]))

    until_it_waits(bench, shop.created("T-1", "slow"))
    assert not is_waited_for()
    bench.sql("UPDATE work SET due_at = now()")
    assert is_waited_for()


@pytest.mark.parametrize(
    "policy, text, outcome, standing",
    [
        (POLICY, "reject", "refused", "handed_off"),
        (POLICY, "ask", "failed", "handed_off"),
        (POLICY, "fail", "unknown", "parked"),
        (READ_ONLY, "fail", "failed", "handed_off"),
    ],
    ids=["rejected", "asks", "a write fails", "a read fails"],
)
def test_a_task_that_does_not_complete_goes_to_a_person(bench, agent, policy, text, outcome, standing):
    bench.publish_policy(policy)
    bench.work(shop.created("T-1", text))

    assert (bench.outcomes("T-1")[0], bench.ticket("T-1").standing) == (("review", outcome), standing)
    assert f"I {text}." in bench.records("T-1", "action")[0]["attached"]["content"]["error"]
    assert len(agent.heard) == 1


def test_a_question_can_be_a_result_and_the_next_step_answers_it_in_the_same_task(bench, agent):
    bench.publish_policy(shop.changed("within:", "questions: true, within:", POLICY))
    bench.work(shop.created("T-1", "ask"))
    asked = bench.ticket("T-1").agenda.results["review"].data
    bench.work(shop.message("T-1", "here you are"))

    answered = bench.ticket("T-1").agenda.results["review"].data
    assert (asked["state"], asked["text"]) == ("input_required", "I ask.")
    assert (answered["state"], answered["task"]) == ("completed", asked["task"])


def test_after_the_agent_has_ended_a_task_that_asked_the_next_step_begins_another(bench, agent):
    bench.publish_policy(shop.changed("within:", "questions: true, within:", POLICY))
    bench.work(shop.created("T-1", "ask"))
    asked = bench.ticket("T-1").agenda.results["review"].data
    A2a(agent.host, "none").cancel({"id": asked["task"]})
    bench.work(shop.message("T-1", "here you are"))

    answered = bench.ticket("T-1").agenda.results["review"].data
    assert (answered["state"], answered["context"]) == ("completed", asked["context"])
    assert answered["task"] != asked["task"]


def test_a_question_stays_open_while_another_task_of_the_same_agent_goes_on(bench, agent):
    bench.publish_policy(beside("{a2a: {connection: reviewer, text: ask, questions: true}}"))
    bench.ingest(shop.created("T-1", "slow"))
    bench.run_until(lambda: bench.outcomes("T-1"))
    agent.may_finish.set()
    bench.work()

    ticket = bench.ticket("T-1")
    assert ticket.threads["reviewer"].task == ticket.agenda.results["other"].data["task"]


@pytest.mark.parametrize("text, data", [("two", {"risk": 1, "odds": 2}), ("deep", None)])
def test_data_parts_are_joined_and_those_that_cannot_be_stored_hold_nothing_up(bench, agent, text, data):
    bench.work(shop.created("T-1", text))

    result = bench.ticket("T-1").agenda.results["review"].data
    assert (result["text"], result["data"]) == ("It is fine.", data)


def test_an_approval_is_used_once_and_stands_on_the_steps_record(bench, agent):
    bench.publish_policy(shop.changed("    retry:", "    approval: {}\n    retry:", POLICY))
    bench.work(shop.created("T-1", "look"))
    assert agent.heard == []
    bench.staff("lead", "T-1").answer_approval(bench.approval("T-1"), granted=True)
    bench.work()

    assert bench.records("T-1", "action")[0]["data"]["approved_by"] == "lead"
    assert bench.ticket("T-1").approvals == {}


def test_a_card_cannot_send_the_credential_to_another_host(agent):
    with hosted(lambda _: Reviewer().app(agent.host.url)) as other:
        [finding] = probe(Connection(kind="a2a", url=other.url, headers={"Authorization": "Bearer s3cret"}))
    assert (finding[1], agent.host.headers) == (False, [])

    [finding] = probe(Connection(kind="a2a", url=f"{agent.host.url}/.well-known/agent-card.json"))
    assert tuple(finding) == ("agent card", True, "Reviewer 3: Review")


@pytest.fixture
def desk(bench, neighbour):
    """The example's compliance desk, which the bench's shop asks."""
    neighbour.publish_policy((EXAMPLE / "desk.yaml").read_text())
    neighbour.source = "a2a"
    with gateway(neighbour) as neighbour.api:
        credential = {"Authorization": f"Bearer {neighbour.key('a2a')}"}
        bench.connect(compliance={"kind": "a2a", "url": neighbour.api.url, "headers": credential})
        bench.publish_policy((EXAMPLE / "shop.yaml").read_text())
        yield neighbour


def offer(bench, desk, words):
    """Gives the task's id, once the desk has done what it can alone."""
    bench.ingest(shop.created("T-1", "It came late.", fields={"offer": words}))
    bench.run_until(lambda: bench.records("T-1", "remote"))
    desk.work()
    return bench.records("T-1", "remote")[0]["attached"]["content"]


def test_one_ticketplan_has_a_second_review_its_reply_and_another_caller_gets_nothing(bench, desk):
    asked = offer(bench, desk, "Here is a voucher.")
    assert bench.replies("T-1") == []
    bench.work()

    assert bench.replies("T-1") == ["We are sorry about this. Here is a voucher."]
    reviewed = desk.ticket(asked["task"])
    assert (reviewed.body, reviewed.fields()["fields.on_behalf_of"]["email"]) == (bench.replies("T-1")[0], shop.EMAIL)

    stranger = A2a(desk.api, desk.key("a2a"))
    assert stranger.list(contextId=asked["context"]).get("tasks", []) == []
    with pytest.raises(TaskNotFoundError):
        stranger.get({"id": asked["task"]})
    with pytest.raises(InvalidParamsError, match="not yours"):
        stranger.send("What did they ask?", contextId=asked["context"])


@pytest.mark.parametrize("granted", [True, False])
def test_a_reply_that_promises_something_waits_for_a_person_at_the_desk(bench, desk, granted):
    task = offer(bench, desk, "We guarantee it.")["task"]
    bench.run_until(lambda: "The ticket waits for a person." in news(bench))
    desk.staff("officer", task, "compliance").answer_approval(desk.approval(task), granted=granted)
    desk.work()
    bench.work()

    [reply] = bench.replies("T-1")
    assert (reply == HANDED_OFF, bench.ticket("T-1").standing) == ((False, "done") if granted else (True, "handed_off"))


def test_cancelling_at_the_shop_withdraws_the_approval_at_the_desk(bench, desk):
    task = offer(bench, desk, "We guarantee it.")["task"]
    bench.staff("lead", "T-1").cancel()
    bench.work()

    assert (desk.ticket(task).cancelled, desk.ticket(task).approvals) == (True, {})
