import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from a2a.client import A2AClientError
from a2a.utils import errors

from tests.support import shop
from tests.support.agent_clients import A2a, history, meanwhile, state, text
from tests.support.api import gateway
from tests.support.waiting import wait_until
from ticketplan.domain.jobs import Queue
from ticketplan.gateway.a2a import messages
from ticketplan.gateway.a2a.tasks import Tasks
from ticketplan.gateway.access import keys
from ticketplan.gateway.stream import reader
from ticketplan.store import credentials

DESK = r"""
version: 1
name: desk
facts:
  intent: {from: text, values: [refund, delivery, other], default: other, sticky: true}
  angry: {from: text, default: false}
  has_order_id: {from: record, expr: details.order_id is defined}
  tagged: {from: agent}
  noted: {from: agent}
  tracked: {from: agent}
  paid: {from: agent}
details:
  order_id: {pattern: '[A-Z]{2}-\d{6}'}
goals:
  - {name: track, when: {intent: delivery}, want: {tracked: true}}
  - {name: settle, when: {intent: refund}, want: {paid: true}}
actions:
  - name: ask
    needs: {has_order_id: false}
    gives: {has_order_id: true}
    wait: {for: customer}
    do: {reply: {text: "Which order?", status: pending}}
  - name: tag
    needs: {has_order_id: true}
    gives: {tagged: true}
    do: {update: {add_tags: [ok, "{{ details.order_id }}"]}}
  - name: brief_staff
    needs: {tagged: true}
    gives: {noted: true}
    do: {note: {text: "INTERNAL {{ details.order_id }}"}}
  - name: track
    needs: {noted: true}
    gives: {tracked: true}
    do: {reply: {text: "{{ details.order_id }} is on its way.", status: solved}}
  - name: pay
    gives: {paid: true}
    approval: {role: lead}
    do: {http: {connection: shop, post: /refunds, json: {order: CD-654321}, idempotent: true}}
hand_off: {team: INTERNAL}
"""
WHERE, ON_ITS_WAY = "#delivery AB-123456", "AB-123456 is on its way."
ANSWER = [
    {"text": ON_ITS_WAY},
    {"data": {"status": "solved", "tags": ["ok", "AB-123456"], "outcome": "done"}, "mediaType": "application/json"},
]


@pytest.fixture
def key(bench):
    bench.source = "a2a"
    bench.publish_policy(DESK)
    return bench.key("a2a")


@pytest.fixture
def agent(api, key):
    return A2a(api, key)


def by_staff(task, kind, **data):
    return shop.event(kind, task["id"], {"author": shop.AGENT} | data, source="a2a", time=None)


def test_a_task_is_a_ticket_and_ends_with_its_public_replies_and_its_verdict(bench, key, agent):
    claim = {"tenant": "elsewhere", "ticket": "T-1", "requester": "c-1"}

    task = agent.send("#delivery", "AB-123456", {"data": {"n": 3}}, messageId="m-1", metadata={"on_behalf_of": claim})
    assert state(task) == "WORKING"
    bench.work()

    done, ticket = agent.get(task), bench.ticket(task["id"])
    assert (state(done), done["artifacts"][0]["parts"]) == ("COMPLETED", ANSWER)
    assert (history(done), done["history"][0]["messageId"]) == (["#delivery\n\nAB-123456", ON_ITS_WAY], "m-1")
    assert history(agent.get(task, history_length=1)) == [ON_ITS_WAY]
    assert ticket.agenda.done == ["tag", "brief_staff", "track"] and "INTERNAL" not in json.dumps(done)
    assert (repr(ticket.fields()["fields.n"]), ticket.fields()["fields.on_behalf_of"]) == ("3", claim)
    assert (ticket.requester_id, ticket.message.author["verified"]) == (f"a2a:key:{keys.id_of(key)}", False)
    bench.assert_log_is_sound()


def test_a_question_is_input_required_and_its_answer_may_go_to_a_gateway_that_was_started_later(bench, key):
    with gateway(bench) as first:
        task = meanwhile(bench, lambda: A2a(first, key).send("#delivery", contextId="mine", wait=True))
    assert (state(task), text(task["status"]["message"])) == ("INPUT_REQUIRED", "Which order?")

    with gateway(bench) as second:
        agent, answer = A2a(second, key), {"taskId": task["id"], "messageId": "m-2"}
        with pytest.raises(errors.InvalidParamsError, match="another context"):
            agent.send("AB-123456", contextId="other", **answer)
        done = meanwhile(bench, lambda: agent.send("AB-123456", {"data": {"late": True}}, wait=True, **answer))
        assert agent.send("AB-123456", **answer) == done

    assert (state(done), done["contextId"]) == ("COMPLETED", "mine")
    assert history(done) == ["#delivery", "Which order?", "AB-123456", ON_ITS_WAY]
    assert bench.ticket(task["id"]).fields()["fields.late"] is True


def test_a_message_that_is_sent_to_two_replicas_at_once_makes_one_ticket(bench, key, agent):
    with gateway(bench) as replica, ThreadPoolExecutor(4) as pool:
        tasks = list(pool.map(lambda one: one.send(WHERE, messageId="m-1"), [agent, A2a(replica, key)] * 2))
    bench.work()

    assert len({(task["id"], task["contextId"]) for task in tasks}) == bench.count("tickets") == 1
    assert history(agent.send(WHERE, messageId="m-1")) == [WHERE, ON_ITS_WAY]


def test_a_task_continues_its_callers_trace(bench, api, key):
    trace = "4bf92f3577b34da6a3ce929d0e0e4736"

    A2a(api, key, {"traceparent": f"00-{trace}-00f067aa0ba902b7-01"}).send(WHERE)

    assert bench.sql("SELECT substr(payload ->> 'trace', 4, 32) FROM work") == [(trace,)]


def test_a_stream_reports_each_step_and_then_the_answer(bench, agent):
    heard = []

    def has_heard(words):
        wait_until(lambda: words in json.dumps(heard), what=words)

    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(agent.stream, WHERE, heard=heard)
        has_heard("being read")
        bench.run_until(lambda: bench.broker.depth(Queue.ACTIONS))
        has_heard("Steps done: 0 of 3.")
        bench.turn(Queue.ACTIONS)
        has_heard("Steps done: 1 of 3.")
        bench.work()
        stream.result()

    reply, artifact, end = heard[-3:]
    assert text(reply["statusUpdate"]["status"]["message"]) == ON_ITS_WAY
    assert (artifact["artifactUpdate"]["artifact"]["parts"], state(end["statusUpdate"])) == (ANSWER, "COMPLETED")
    assert "INTERNAL" not in json.dumps(heard) and "brief_staff" not in json.dumps(heard)


def test_a_ticket_that_is_handed_off_is_working_until_a_person_replies_or_solves_it(bench, agent):
    replied = meanwhile(bench, lambda: agent.send("#rubbish", wait=True))
    solved, asked, heard = agent.send("#rubbish"), agent.send("#rubbish"), []
    bench.work(by_staff(replied, "message", body="INTERNAL thought", public=False))
    assert text(replied["status"]["message"]) == "The ticket waits for a person."
    assert {state(agent.get(task)) for task in (replied, solved, asked)} == {"WORKING"}

    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(agent.subscribe, replied, heard)
        wait_until(lambda: heard)
        bench.work(by_staff(replied, "message", body="Fine by me."), by_staff(solved, "updated", status="solved"))
        stream.result(timeout=10)
    bench.work(by_staff(asked, "updated", status="pending"), by_staff(asked, "message", body="Who are you?"))

    assert heard[-2]["artifactUpdate"]["artifact"]["parts"][-2] == {"text": "Fine by me."}
    assert [state(agent.get(task)) for task in (replied, solved, asked)] == ["COMPLETED", "COMPLETED", "INPUT_REQUIRED"]
    assert "INTERNAL" not in json.dumps([heard, agent.get(replied), agent.get(solved)])


@pytest.mark.parametrize("mode", ["shadow", "draft"])
def test_what_is_only_simulated_or_drafted_is_neither_a_question_nor_a_verdict(bench, agent, mode):
    bench.controls.set_mode(mode)

    tasks = [agent.send(WHERE), agent.send("#delivery")]
    bench.work()

    assert [(state(task), len(history(task))) for task in map(agent.get, tasks)] == [("WORKING", 1)] * 2


def test_a_paused_task_says_that_it_waits_for_people(bench, agent):
    bench.controls.pause([])

    task = meanwhile(bench, lambda: agent.send(WHERE, wait=True))

    assert (state(task), task["status"]["message"]["metadata"]["progress"]["with_people"]) == ("WORKING", True)


def test_cancelling_withdraws_the_plan_and_an_approval_lets_it_finish(bench, agent, remote):
    dropped, kept = agent.send("#refund"), agent.send("#refund")
    bench.work()
    assert state(agent.get(dropped)) == "WORKING"

    assert [state(agent.cancel(dropped)) for _ in "12"] == ["CANCELED"] * 2
    bench.staff("lead", kept["id"], "lead").answer_approval(bench.approval(kept["id"]), granted=True)
    bench.work()

    assert (bench.ticket(dropped["id"]).approvals, len(bench.records(dropped["id"], "cancellation"))) == ({}, 1)
    with pytest.raises(errors.TaskNotCancelableError):
        agent.cancel(kept)
    assert (len(remote.posts()), bench.ticket(kept["id"]).cancelled) == (1, False)


def test_a_task_that_has_ended_stays_as_it_was_whatever_its_ticket_does(bench, agent):
    done = meanwhile(bench, lambda: agent.send(WHERE, wait=True))

    bench.work(by_staff(done, "updated", status="open", tags=["other"]), by_staff(done, "message", body="And also"))

    assert agent.get(done) == done
    with pytest.raises(errors.UnsupportedOperationError, match="Leave taskId out"):
        agent.send("more", taskId=done["id"])
    with pytest.raises(errors.UnsupportedOperationError, match="Use GetTask"):
        agent.subscribe(done, [])


def test_a_message_that_crosses_the_end_of_its_task_is_still_answered_there(bench, agent, monkeypatch):
    task, has_heard = agent.send(WHERE), Tasks.has_heard

    def overtaken(tasks, event):
        bench.work()
        assert tasks.read(task["id"]).state == "completed"
        return has_heard(tasks, event)

    monkeypatch.setattr(Tasks, "has_heard", overtaken)
    later = agent.send("One more thing", taskId=task["id"])

    assert (state(later), history(later)[-1]) == ("WORKING", "One more thing")


def test_no_other_caller_reaches_a_task_or_joins_its_context(bench, neighbour, api, agent):
    task = agent.send("#delivery", messageId="m-1", contextId="mine")
    colleague, stranger = A2a(api, bench.key("all")), A2a(api, neighbour.key("all"))

    for other in (colleague, stranger):
        for reach in (other.get, other.cancel, lambda task, other=other: other.subscribe(task, [])):
            with pytest.raises(errors.TaskNotFoundError):
                reach(task)
        with pytest.raises(errors.TaskNotFoundError):
            other.send("me too", taskId=task["id"])
        assert "tasks" not in other.list(contextId="mine")
    with pytest.raises(errors.InvalidParamsError, match="not yours"):
        colleague.send("me too", contextId="mine")
    with pytest.raises(errors.InvalidParamsError, match="tenant"):
        stranger.send("me too", tenant=bench.name)

    assert history(colleague.send("my own", messageId="m-1")) == ["my own"]
    stranger.send("my own", contextId="mine", metadata={"on_behalf_of": {"tenant": bench.name}})
    assert (agent.get(task), bench.count("tickets"), neighbour.count("tickets")) == (task, 2, 1)


def test_a_users_tasks_outlive_the_key_that_made_them(bench, api):
    bench.staff("front-desk", "T", "admin")
    old, new = (A2a(api, bench.key("a2a", user="front-desk")) for _ in "12")

    task = old.send("It rains")

    assert new.get(task) == task
    assert new.send("again", contextId=task["contextId"])["contextId"] == task["contextId"]


def test_tasks_are_listed_by_context_state_and_time_in_pages(bench, agent):
    tasks = []
    for words, context in ((WHERE, "a"), ("#delivery", "a"), ("#refund", "b")):
        tasks.insert(0, agent.send(words, contextId=context)["id"])
        bench.work()

    def listed(**filters):
        page = agent.list(**filters)
        assert page["totalSize"] == len(page["tasks"]) or "pageToken" in filters
        return [task["id"] for task in page["tasks"]]

    for status, task in zip(("WORKING", "INPUT_REQUIRED", "COMPLETED"), tasks, strict=True):
        assert listed(status=f"TASK_STATE_{status}") == [task]
    first = agent.list(pageSize=2)
    assert [task["id"] for task in first["tasks"]] + listed(pageToken=first["nextPageToken"]) == tasks
    assert listed(contextId="a") == tasks[1:]
    assert listed(statusTimestampAfter=first["tasks"][1]["status"]["timestamp"]) == tasks[:2]
    assert agent.list(includeArtifacts=True)["tasks"][2]["artifacts"][0]["parts"] == ANSWER


def test_an_erasure_leaves_no_text_of_a_task_in_any_table(bench, key, agent):
    marked = {"messageId": "PRIVATE-1", "contextId": "PRIVATE-2", "metadata": {"on_behalf_of": {"id": "PRIVATE-3"}}}
    done = meanwhile(bench, lambda: agent.send(f"{WHERE} PRIVATE-4", {"data": {"a": "PRIVATE-5"}}, wait=True, **marked))
    unread = agent.send("PRIVATE-6")

    bench.cli("audit", "erase", "--customer", f"a2a:key:{keys.id_of(key)}")

    tables = bench.sql("SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id'")
    left = [bench.sql(f"SELECT t::text FROM {table} t") for (table,) in tables]
    shown = [agent.get(done), agent.get(unread), agent.send(WHERE, **marked)]
    assert [word for word in ("PRIVATE", "AB-123456") if word in str([left, shown])] == []
    assert [state(task) for task in shown] == ["COMPLETED", "CANCELED", "COMPLETED"]


def test_bad_messages_are_refused_in_words_and_leave_nothing(bench, api, key, agent, caplog):
    nested, invalid = json.loads('{"a":' * 31 + "1" + "}" * 31), errors.InvalidParamsError
    push = {"taskPushNotificationConfig": {"url": api.url}}
    for parts, more, kind, words in [
        ([], {}, invalid, "messageId, role and parts"),
        ([" "], {}, invalid, "no text"),
        (["x" * 100_001], {}, invalid, "limit is 100,000"),
        (["hi", {"data": {"a": "x" * 1_100_000}}], {}, invalid, "limit is 1,048,576"),
        (["hi", {"data": nested}], {}, invalid, "flatten"),
        (["hi", {"data": [1]}], {}, invalid, "JSON object"),
        (["hi", {"data": {"a2a": {"caller": "admin"}}}], {}, invalid, "another name"),
        (["hi"], {"metadata": {"on_behalf_of": "me"}}, invalid, "JSON object"),
        (["hi"], {"contextId": "x" * 501}, invalid, "up to 500"),
        (["hi"], {"role": "ROLE_AGENT"}, invalid, "ROLE_USER"),
        (["hi"], {"metadata": {"language": 3}}, invalid, "a code"),
        (["hi", {"raw": "AAAA", "filename": "x" * 1001}], {}, invalid, "attachments"),
        (["hi"], {"configuration": push}, errors.PushNotificationNotSupportedError, "SubscribeToTask"),
    ]:
        with pytest.raises(kind, match=words):
            agent.send(*parts, **more)
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": {"parts": "PRIVATE"}}}
    bodies = {-32700: b"{PRIVATE", -32602: call, -32601: call | {"method": "message/send"}}
    for code, body in bodies.items():
        assert api.post(key, "/a2a", body, headers={"A2A-Version": "1.0"})["error"]["code"] == code

    assert [bench.count(table) for table in ("tickets", "quarantine", "a2a_tasks", "a2a_contexts")] == [0] * 4
    assert "PRIVATE" not in caplog.text


def test_the_card_is_public_and_the_rest_needs_the_scope(bench):
    with gateway(bench, public_url="https://help.example.test/desk/") as api:
        [interface] = api.get(None, "/.well-known/agent-card.json")["supportedInterfaces"]
        for credential, status in ((None, 401), ("nonsense", 401), (bench.key("events", "read", "work"), 403)):
            api(credential, "POST", "/a2a", {}, status=status)

    assert (interface["url"], interface["protocolVersion"]) == ("https://help.example.test/desk/a2a", "1.0")


def test_waiting_streams_bodies_and_turns_have_their_limits(bench, key, monkeypatch):
    monkeypatch.setattr(messages, "MOST_TURNS", 2)
    limits, heard = {"gateway_task_wait": 0.05, "gateway_max_streams": 1, "gateway_max_body": 2000}, []
    with ThreadPoolExecutor(1) as pool, gateway(bench, public_url=None, **limits) as api:
        agent = A2a(api, key)
        task = agent.send("No worker runs", wait=True)
        stream = pool.submit(agent.subscribe, task, heard)
        wait_until(lambda: heard)

        with pytest.raises(A2AClientError, match="503"):
            agent.send("No room", wait=True)
        with pytest.raises(A2AClientError, match="413"):
            agent.send("x" * 2000)
        agent.send("Second", taskId=task["id"])
        with pytest.raises(errors.UnsupportedOperationError, match="takes 2 messages"):
            agent.send("Third", taskId=task["id"])

    assert (state(task), bench.count("tickets")) == ("WORKING", 1)
    assert stream.done(), "a gateway that stops ends its streams"


def test_a_stream_ends_once_its_key_is_revoked(bench, key, agent, monkeypatch):
    monkeypatch.setattr(reader, "RECHECK_EVERY", 0)
    heard = []

    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(agent.stream, WHERE, heard=heard)
        wait_until(lambda: heard)
        with bench.transaction() as transaction:
            credentials.revoke_key(transaction, keys.id_of(key))
        bench.work()
        with pytest.raises(errors.InvalidRequestError, match="revoked"):
            stream.result()

    assert ON_ITS_WAY not in json.dumps(heard)
