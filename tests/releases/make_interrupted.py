"""Has a release leave a home in which a mistake would pay a refund that must not go out. It is run as `make.py` is.

python -m tests.releases.make_interrupted NAME PATH/TO/THAT/RELEASE/bin/ticketplan
"""

import json
import signal
import sys
import tempfile
import threading
from pathlib import Path

import redis

from tests.releases.driving import Installation, request_for
from tests.releases.make import ROLES, pack, set_up
from tests.releases.shop import Shop
from tests.support.remote import DROP
from tests.support.waiting import wait_until

ORDERS = {
    "parked-applied": "AB-200001",
    "parked-not-applied": "AB-200002",
    "frozen-in-call": "AB-200003",
    "dry-in-effects-queue": "AB-200004",
    "dry-in-events-queue": "AB-200005",
}


def event(ticket):
    return request_for(ticket, ORDERS[ticket])


def park(here, shop):
    def lose_the_answer(request):
        if request.method != "POST":
            return None
        if request.body["order"] == ORDERS["parked-applied"]:
            shop.serve(request)
        return DROP

    shop.fault, tickets = lose_the_answer, ["parked-applied", "parked-not-applied"]
    here.ask("events", list(map(event, tickets)))
    here.come_to_rest(tickets)
    assert sorted(one["ticket"] for one in here.ask("parked")["items"]) == tickets


def freeze_in_a_call(here, shop):
    """The shop pays and answers, and the worker never reads that."""
    frozen = threading.Event()

    def freeze(request):
        if request.method == "POST":
            here.signal("effects", signal.SIGSTOP)
            frozen.set()

    shop.fault = freeze
    here.ask("events", event("frozen-in-call"))
    wait_until(lambda: frozen.is_set() and ORDERS["frozen-in-call"] in shop.paid.values(), 90, "the call")


def leave_dry(here, folder, ticket, is_queued):
    (folder / "dry.jsonl").write_text(json.dumps(event(ticket)))
    here.start("run", "run", "dry.jsonl", "--no-workers")
    wait_until(is_queued, 90, f"the message of {ticket}")
    here.stop("run")


def fill(here, shop, folder):
    greeting = here.serve("up")
    park(here, shop)
    here.serve("serve")
    here.stop("up")
    for role in ROLES:
        here.start(role, "worker", role, ready="worker_ready")
    freeze_in_a_call(here, shop)
    broker = redis.Redis.from_url(greeting["broker_url"].replace("redis+socket", "unix"))
    # The frozen worker has asked for one more message. That request must not take the dry one.
    wait_until(lambda: not any(one["cmd"] == "brpop" and "b" in one["flags"] for one in broker.client_list()))
    leave_dry(here, folder, "dry-in-effects-queue", lambda: broker.llen("ticketplan.effects"))
    here.stop("ingest")
    assert not broker.xlen(greeting["events_queue"])
    leave_dry(here, folder, "dry-in-events-queue", lambda: broker.xlen(greeting["events_queue"]))
    here.kill("effects")


def main(name, program):
    target = Path(__file__).with_name(name)
    assert not (target / "interrupted.tar.xz").exists(), "never make one again"
    with tempfile.TemporaryDirectory() as temporary, Shop() as shop:
        folder = Path(temporary)
        with Installation(Path(program).absolute(), folder / "home", shop.url) as here:
            set_up(here, folder, idempotent=False)
            fill(here, shop, folder)
        pack(folder / "home", target / "interrupted.tar.xz")
    outside = {"key": here.key, "orders": ORDERS, "paid": shop.paid}
    (target / "interrupted.json").write_text(json.dumps(outside, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
