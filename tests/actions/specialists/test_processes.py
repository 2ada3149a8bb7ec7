"""Real workers, which are killed, and the example as its README runs it."""

import json
import os
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from tests.actions.specialists.scripts import (
    FINISH,
    LOOK_UP,
    POLICY,
    call,
    complaint,
    delegate,
    endings,
    events,
    script,
)
from tests.support.deployment import Deployment, Gate
from tests.support.fake_llm import FakeLlm
from tests.support.listening import Listening
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from tests.telemetry.collector import Collector
from ticketplan.supervisor import Role

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "investigation"


@pytest.fixture(scope="module")
def collector():
    with Collector() as made:
        yield made


@pytest.fixture(scope="module")
def workers(new_database, redis, collector, tmp_path_factory):
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, "OTEL_BSP_SCHEDULE_DELAY": "100"}
    with Deployment(new_database(), redis, tmp_path_factory.mktemp("specialists"), env=env) as running:
        yield running


def test_one_trace_holds_every_turn_and_call_of_every_specialist(workers, collector):
    tenant = workers.tenant(POLICY)
    clerk = [call("ledger"), call("finish", found="my-secret-words")]
    workers.llm.answer = script(LOOK_UP, delegate("march"), FINISH, march=clerk)
    tenant.send(complaint())
    workers.at_rest(tenant, 1)

    def spans():
        found = [one for one in collector.spans if one.attributes["ticketplan.tenant"] == tenant.name]
        turns = [one for one in found if one.name == "nlp" and "ticketplan.specialist.run" in one.attributes]
        calls = {one.attributes["ticketplan.action"] for one in found if one.name == "call"}
        is_whole = len(turns) == 5 and calls == {"investigate", "auditor.order", "clerk.ledger"}
        return is_whole and any(one.name == "actions" for one in found) and found

    assert len({one.trace for one in wait_until(spans, what="all spans")}) == 1
    told = str(collector.bodies) + "".join(map(workers.log, Role))
    assert "my-secret-words" not in told and "AB-123456" not in told


def test_after_kill_9_of_every_worker_it_resumes_and_repeats_no_finished_call(workers):
    tenant, in_a_turn, in_a_call = workers.tenant(POLICY), Gate(), Gate()

    def second(_):
        in_a_turn.hold()
        return call("order", id="second")

    def kill_all_at(gate):
        assert gate.reached.wait(60)
        for role in list(workers.workers):
            workers.kill(role)
        gate.open()
        workers.revive()

    workers.llm.answer = script(call("order", id="first"), second, call("order", id="third"), FINISH)
    workers.remote.fault = lambda request: in_a_call.hold() if request.path == "/orders/third" else None
    tenant.send(complaint())
    kill_all_at(in_a_turn)
    kill_all_at(in_a_call)
    workers.at_rest(tenant, 1)

    assert [one.path.rpartition("/")[2] for one in workers.remote.requests] == ["first", "second", "third", "third"]
    assert [one["turn"] for one in events(tenant, "turn")] == [1, 2, 3, 4]
    assert (endings(tenant), tenant.count("work")) == ([("auditor", "done")], 0)
    tenant.assert_log_is_sound()


class Investigator:
    """Reports what the sources really answered. The first turns pass only when all three are under way together."""

    def __init__(self, llm):
        self._llm, self._together = llm, threading.Barrier(3, timeout=60)

    def __call__(self, text):
        if not text.startswith('{"task"'):
            return {}
        situation = json.loads(text)
        steps, found = situation["steps"], [step["result"] for step in situation["steps"] if "result" in step]
        if not steps:
            self._together.wait()
        system = self._llm.current.request.system
        if "- contract:" in system:
            return call("finish", seats=found[0]["seats"], finding="Lowered.") if found else call("contract")
        if "- invoice:" in system:
            return (
                call("finish", seats=found[0]["lines"][0]["quantity"], finding="Billed.") if found else call("invoice")
            )
        error = found and next(line for line in found[0]["lines"] if "ERROR" in line)
        return [
            call("create_plan", subtasks=["Search for the account"]),
            call("activate_subtask", number=1),
            call("grep", word="ACC-77"),
            call("finish_subtask", outcome="A sync failed"),
            call("finish_plan", cause="failed_sync", finding=error),
        ][len(steps)]


def test_the_example_has_three_specialists_query_three_sources_at_once_for_one_note(tmp_path):
    with Listening(partial(SimpleHTTPRequestHandler, directory=EXAMPLE / "erp")) as erp, FakeLlm() as llm:
        connections = (EXAMPLE / "connections.yaml").read_text().replace(":8751", f":{erp.port}")
        (tmp_path / "connections.yaml").write_text(connections)
        llm.answer = Investigator(llm)
        env = {
            "TICKETPLAN_HOME": tmp_path / "home",
            "TICKETPLAN_CONNECTIONS": tmp_path / "connections.yaml",
            "TICKETPLAN_LLM_BASE_URL": llm.url,
            "TICKETPLAN_LLM_MODEL": "scripted",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        run = ticketplan("run", EXAMPLE / "tickets.csv", "--policy", EXAMPLE, "--json", env=env, cwd=ROOT)

    assert (run.json[0]["actions"], run.json[0]["outcome"]) == (["investigate", "summarise"], "done")
    story = " ".join(ticketplan("audit", "show", "T-1", env=env).stdout.split())
    assert "Contract: 8 seats. Lowered. Invoice: 12 seats. Billed. Logs (failed_sync): 2026-02-20T14:13:10Z" in story
