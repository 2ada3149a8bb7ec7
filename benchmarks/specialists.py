"""Our own time for a specialist's turn: real workers, with an endpoint and a tool that answer at once."""

import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.rig import system, workload
from benchmarks.rig.report import report
from benchmarks.rig.shipped import Ticketplan
from tests.actions.specialists.scripts import call
from tests.support import servers
from tests.support.fake_llm import FakeLlm
from tests.support.remote import Answer, Remote

TURNS, TICKETS = 20, 10
RESULT = {"lines": ["A line of a result, such as a search or a query would give."] * 16}


def policy():
    look_up = {"parameters": {"page": "integer"}, "do": {"http": {"connection": "shop", "get": "/{{ args.page }}"}}}
    reader = {"prompt": "Read.", "tools": {"read": look_up}, "returns": {"pages": "integer"}}
    delegate = {"delegate": {"to": "reader", "task": "{{ ticket.id }}"}}
    return workload.policy(
        {
            "version": 1,
            "name": "turns",
            "facts": {"read": {"from": "agent"}},
            "goals": [{"name": "read", "want": {"read": True}}],
            "actions": [{"name": "read", "gives": {"read": True}, "do": delegate}],
            "specialists": {"reader": reader | {"limits": {"turns": TURNS, "tokens": 10**6}}},
        }
    )


class Model:
    """Notes when each turn reaches it. The time from one to the next is all ours."""

    def __init__(self):
        self.asked = {}

    def __call__(self, text):
        now, situation = time.perf_counter(), json.loads(text)
        self.asked.setdefault(situation["task"], []).append(now)
        page = len(situation["steps"])
        return call("read", page=page) if page < TURNS - 1 else call("finish", pages=page)


def measure(postgres, broker, folder):
    model = Model()
    with getattr(servers, broker)() as server, Remote() as remote, FakeLlm(model) as llm:
        remote.fault = lambda _: Answer(200, RESULT)
        (folder / "connections").write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": remote.url}}}))
        settings = {"connections": folder / "connections", "llm_base_url": llm.url, "llm_model": "scripted"}
        with Ticketplan(postgres, broker, server, policy(), **settings) as shipped, shipped.running():
            # Each worker's first call loads its libraries.
            shipped.finished_at(shipped.send(4))
            model.asked.clear()
            for _ in range(TICKETS):
                shipped.finished_at(shipped.send(1))
    gaps = sorted(1000 * (after - before) for times in model.asked.values() for before, after in pairwise(times))
    if len(gaps) != TICKETS * (TURNS - 1):
        raise SystemExit(f"{len(gaps)} turns were timed, and not {TICKETS * (TURNS - 1)}.")
    return {
        "broker": broker,
        "turns": len(gaps),
        "median_ms": system.median(gaps),
        "p95_ms": round(gaps[len(gaps) * 95 // 100], 1),
    }


if __name__ == "__main__":
    with system.postgres() as database, tempfile.TemporaryDirectory() as scratch:
        report([measure(database, name, Path(scratch)) for name in ("redis", "rabbitmq")])
