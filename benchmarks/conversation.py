"""How long a turn of a conversation takes, through real workers, with the embedded model and a loopback shop.

Each customer sends back items of five orders on one ticket. Their first and twentieth turns open a request in the same
words. The texts are model-written.
"""

import argparse
import json
import os
import resource
import statistics
import tempfile
import time
from itertools import product
from pathlib import Path

import psutil

from benchmarks.rig import system, workload
from benchmarks.rig.report import report, say
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers
from tests.support.remote import Answer, Remote
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from ticketplan.domain.keys import key_of
from ticketplan.domain.rulebook import Rulebook
from ticketplan.nlp.config import DEFAULT_EMBEDDING_MODEL
from ticketplan.planner.search.decisions import decide_on
from ticketplan.planner.search.planner import DEFAULT_BUDGET

ITEMS = [("kettle", "lamp"), ("jacket", "boots"), ("tent", "stove"), ("chair", "desk"), ("radio", "clock")]
OPENING = "Hello, I would like to send something back."
_VERBS = ("cancel", "renew", "upgrade", "pause", "transfer", "extend", "activate")
_THINGS = ("warranty", "subscription", "insurance", "gift card", "membership", "newsletter", "service plan")


def document(requests):
    """One request takes returns. The others have the same parts, and are there to be told apart from it."""
    order = {
        "choose": "results.orders",
        "label": "{{ option.id }}, {{ option.lines | map(attribute='name') | join(', ') }}",
        "ask": "Which order is it?",
    }
    lines = {"choose": "answers.order.lines", "many": True, "label": "{{ option.name }}", "ask": "Which items?"}
    day = {"type": "date", "prefer": "future", "ask": "On which day?"}

    def request(wish, example):
        sent = {"order": "{{ answers.order.id }}", "day": "{{ answers.day }}"}
        sent["lines"] = "{{ answers.lines | map(attribute='name') | list }}"
        return {
            "describe": wish,
            "examples": [example],
            "collect": {"order": order, "lines": lines, "day": day},
            "require": [
                {"that": "message.author.verified", "else": "Please write to us from your account."},
                {"that": "answers.order.status == 'delivered'", "else": "That order has not arrived yet."},
            ],
            "confirm": wish + ": {{ labels.lines | join(', ') }}, on {{ answers.day | date }}. Shall we go ahead?",
            "approval": {"role": "lead", "when": "answers.lines | sum(attribute='price') > 200"},
            "once": wish + " {{ requester.email }} {{ answers.order.id }}",
            "do": {"http": {"connection": "shop", "post": "/" + wish.replace(" ", "-"), "json": sent}},
            "reply": "That is booked for {{ answers.order.id }}.",
        }

    wishes = {"return_items": request("send back items", "I want to send the kettle back")}
    for verb, thing in list(product(_VERBS, _THINGS))[: requests - 1]:
        wishes[f"{verb}_{thing.replace(' ', '_')}"] = request(f"{verb} a {thing}", f"Please {verb} my {thing}")
    read = {"http": {"connection": "shop", "get": "/orders/{{ requester.email }}"}}
    actions = [{"name": "orders", "fresh_for": "10m", "do": read}]
    return {"version": 1, "name": "conversation", "actions": actions, "requests": wishes}


def script():
    """Each turn's kind, the message, and words that the reply must have."""
    for at, (item, _) in enumerate(ITEMS):
        yield "opening", OPENING, "Which order"
        yield "answering", f"It is AB-100{at}.", "Which items"
        if at:
            yield "answering", f"The {item}, please.", "On which day"
            yield "answering", "Tomorrow would be fine.", item
        else:
            yield "answering", f"The {item}, tomorrow please.", item
        yield "confirming", "Yes, please.", f"booked for AB-100{at}"


def shop(request):
    if request.method == "POST":
        return Answer(201, {})
    lines = [[{"name": name, "price": 40} for name in names] for names in ITEMS]
    return Answer(200, [{"id": f"AB-100{at}", "status": "delivered", "lines": some} for at, some in enumerate(lines)])


def converse(rig):
    """Gives each turn's kind and milliseconds, from just before the event is sent to the commit of the reply."""
    name, turns = os.urandom(12).hex(), []
    author = {"role": "customer", "email": f"{name}@example.test", "verified": True}
    replies = """SELECT body, pg_xact_commit_timestamp(xmin) FROM messages
        WHERE tenant_id = %s AND ticket_id = %s AND role = 'ticketplan' AND public ORDER BY seq OFFSET %s"""
    for at, (kind, text, expected) in enumerate(script()):
        envelope = {"specversion": "1.0", "id": f"{name}-{at:02}", "source": "shop", "subject": name}
        event = envelope | {"type": "ticket.message" if at else "ticket.created"}
        raw, asked = json.dumps(event | {"data": {"body": text, "author": author}}), key_of("shop", name)
        began = time.time()
        rig.deliver([raw.encode()], system.TENANT)
        time.sleep(0.2)  # Looking sooner would take a core from the workers.
        [(reply, sent)] = wait_until(
            lambda key=asked, at=at: rig.admin.execute(replies, [system.TENANT, key, at]).fetchall(), 600, "a reply"
        )
        rig.finished_at([asked], pause=0.05)
        if expected not in reply:
            raise SystemExit(f"Turn {at + 1}, {text!r}, was answered with {reply!r}.")
        turns.append((kind, 1000 * (sent.timestamp() - began)))
    return turns


def measure_turns(postgres, broker, requests, customers, folder):
    say(f"Turns on {broker}, with {requests} of the requests")
    with getattr(servers, broker)() as server, Remote() as remote:
        remote.fault = shop
        (folder / "connections").write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": remote.url}}}))
        settings = {"connections": folder / "connections", "embedding_model": DEFAULT_EMBEDDING_MODEL}
        with Ticketplan(postgres, broker, server, workload.policy(document(requests)), **settings) as rig:
            converse(rig)  # The model is trained, and every worker loads the policy.
            before = _processor_ms(rig)
            talks = [converse(rig) for _ in range(customers)]
            spent = (_processor_ms(rig) - before) / sum(map(len, talks))
            counts = "SELECT count(*) FROM audit_records WHERE kind = 'action'"
            steps = rig.admin.execute(counts).fetchone()[0] / (customers + 1) / len(talks[0])
        if len(remote.posts()) != len(ITEMS) * (customers + 1):
            raise SystemExit(f"{len(remote.posts())} returns were made for {customers + 1} customers.")
    about = {"broker": broker, "requests": requests}
    for kind in ("opening", "answering", "confirming"):
        yield {"what": f"{kind} turn"} | about | _spread([ms for talk in talks for one, ms in talk if one == kind])
    every = _spread([ms for talk in talks for _, ms in talk])
    yield {"what": "any turn"} | about | every | {"processor_ms": round(spent, 1), "steps": round(steps, 1)}
    first, twentieth = (system.median([talk[at][1] for talk in talks]) for at in (0, 19))
    yield {"what": "twentieth turn"} | about | {"median_ms": twentieth, "times_first": round(twentieth / first, 2)}


def measure_policy(requests, folder):
    """The whole command. Then the plan that opens each request, first with its planner still to be built."""
    (file := folder / "policy.yaml").write_text(json.dumps(document(requests)))
    began, before = time.perf_counter(), _children_ms()
    [checked] = ticketplan("policy", "check", file, "--json", program=["ticketplan"]).json
    times = {"median_ms": round(1000 * (time.perf_counter() - began)), "processor_ms": round(_children_ms() - before)}
    if not checked["proved"]:
        raise SystemExit("The policy was not proved.")
    yield {"what": "policy check", "requests": requests} | times
    whole = Rulebook(workload.policy(document(requests)))
    for what in ("first plan of a request", "plan"):
        spent = []
        for name in whole.policy.requests:
            began = time.process_time()
            rulebook = whole.with_requests([name])
            values = {fact: one.values[0] for fact, one in rulebook.policy.facts.items()}
            values |= {fact: False for fact, value in values.items() if value is True}
            values |= {f"{name}.open": True, f"{name}.require.1": "met"}
            decision = decide_on(rulebook.planner, {n: {"value": v} for n, v in values.items()}, {}, DEFAULT_BUDGET)
            spent.append(1000 * (time.process_time() - began))
            if f"{name}.reply" not in decision.steps:
                raise SystemExit(f"No plan settles {name}.")
        yield {"what": what, "requests": requests} | _spread(spent)


def _spread(times):
    return {
        "median_ms": system.median(times),
        "p95_ms": round(statistics.quantiles(times, n=20, method="inclusive")[-1], 1),
    }


def _processor_ms(rig):
    workers = [psutil.Process(worker.pid) for worker in rig.workers.values()]
    return 1000 * sum(sum(one.cpu_times()[:2]) for head in workers for one in (head, *head.children(recursive=True)))


def _children_ms():
    return 1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--customers", type=int, default=5, help="how many conversations of 24 turns are timed")
    parser.add_argument("--broker", choices=("redis", "rabbitmq"), default="redis")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(measure_policy(50, Path(scratch)))
        with system.postgres() as postgres:
            for requests in (1, 50):
                rows += measure_turns(postgres, given.broker, requests, given.customers, Path(scratch))
    report(rows)


if __name__ == "__main__":
    main()
