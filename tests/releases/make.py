"""Has a release fill a home folder, and keeps it in tests/releases/NAME for every later release to open.

    python -m tests.releases.make NAME PATH/TO/THAT/RELEASE/bin/ticketplan

Then run `make_interrupted` alike.
The tests find each such folder by themselves. Never make one again: it stands for what users have stored.
The keys in it were made for it, and open nothing else.
"""

import json
import lzma
import sys
import tarfile
import tempfile
import threading
from pathlib import Path

import redis

from tests.releases.driving import Installation, request_for
from tests.releases.shop import LARGE, Shop
from tests.support.remote import DROP
from tests.support.waiting import wait_until

# Each ticket is named for where the release leaves it.
ORDERS = {
    "paid-1": "AB-100001",
    "paid-2": "AB-100002",
    "waits-for-approval": LARGE,
    "waits-for-answer": "AB-100003",
    "in-actions-queue": "AB-100004",
    "call-applied": "AB-100005",
    "call-not-applied": "AB-100006",
    "in-effects-queue": "AB-100007",
    "in-decide-queue": "AB-100008",
    "in-nlp-queue": "AB-100009",
    "in-long-list": "AB-100010",
    "in-events-queue": "AB-100011",
}
ROLES = ("ingest", "nlp", "decide", "actions", "effects")
_UNCLEAR = "Please refund order {}. Where is my order?"
# They name the machine, and the servers write them anew.
_LEFT_OUT = ("*.log", "*.log.*", "postmaster.opts")


def set_up(here, folder, *, idempotent=True):
    here.run("policy", "init", "refunds", "--starter", "refunds")
    policy = folder / "refunds" / "policy.yaml"
    # The approval must still be waiting years from now.
    policy.write_text(policy.read_text().replace("{role: lead, expires: 2d}", "{role: lead}"))
    if not idempotent:
        policy.write_text(policy.read_text().replace("idempotent: true", "idempotent: false"))
    here.run("policy", "publish", "refunds", "--no-scenarios")
    here.run("user", "create", "lead-1", "--role", "lead", "--role", "admin")
    here.key = here.json("key", "create", "--scope", "all", "--user", "lead-1")["key"]


def event(ticket):
    return request_for(ticket, ORDERS[ticket], *[_UNCLEAR] * (ticket == "waits-for-answer"))


def fill(here, shop):
    """Stops one role after another, each with work on its way to it."""
    greeting = here.serve("up")
    settled = ["paid-1", "paid-2", "waits-for-approval", "waits-for-answer"]
    here.ask("events", list(map(event, settled)))
    here.come_to_rest(settled)
    assert [one["ticket"] for one in here.ask("approvals")["items"]] == ["waits-for-approval"]
    assert [one["ticket"] for one in here.ask("questions")["items"]] == ["waits-for-answer"]
    here.serve("serve")
    here.stop("up")
    for role in ROLES:
        if role != "actions":
            here.start(role, "worker", role, ready="worker_ready")
    broker = redis.Redis.from_url(greeting["broker_url"].replace("redis+socket", "unix"))

    def leave(ticket, queue):
        here.ask("events", event(ticket))
        wait_until(lambda: broker.llen(f"ticketplan.{queue}"), 90, f"a message for {queue}")

    leave("in-actions-queue", "actions")
    kill_in_calls(here, shop)
    leave("in-effects-queue", "effects")
    here.stop("decide")
    leave("in-decide-queue", "decide")
    here.stop("nlp")
    leave("in-nlp-queue", "nlp")
    here.stop("ingest")
    here.ask("events", [event("in-long-list")] * 100)
    for ticket in ("in-events-queue", "paid-1"):
        broker.xadd(greeting["events_queue"], {"event": json.dumps(event(ticket))})


def kill_in_calls(here, shop):
    held, killed = [], threading.Event()

    def hold(request):
        if request.method != "POST":
            return None
        if request.body["order"] == ORDERS["call-applied"]:
            shop.serve(request)
        held.append(request)
        killed.wait()
        return DROP

    shop.fault = hold
    here.ask("events", [event("call-applied"), event("call-not-applied")])
    wait_until(lambda: len(held) == 2, 90, "both calls")
    here.kill("effects")
    killed.set()


def pack(home, archive):
    def kept(entry):
        return None if any(map(Path(entry.name).match, _LEFT_OUT)) else entry

    with tarfile.open(archive, "w:xz", preset=9) as tar:
        tar.add(home, "home", filter=kept)
    packed = lzma.decompress(archive.read_bytes())
    for private in (home.parent, Path.cwd(), Path.home()):
        assert str(private).encode() not in packed, f"the archive names {private}"


def main(name, program):
    target = Path(__file__).with_name(name)
    target.mkdir()
    with tempfile.TemporaryDirectory() as temporary, Shop() as shop:
        folder = Path(temporary)
        with Installation(Path(program).absolute(), folder / "home", shop.url) as here:
            set_up(here, folder)
            fill(here, shop)
            here.run("audit", "checkpoint")
            (target / "export.jsonl.xz").write_bytes(lzma.compress(here.run("audit", "export").encode()))
            (target / "public.pem").write_text(here.run("audit", "public-key"))
        pack(folder / "home", target / "home.tar.xz")
    outside = {"key": here.key, "orders": ORDERS, "paid": shop.paid}
    (target / "outside.json").write_text(json.dumps(outside, indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
