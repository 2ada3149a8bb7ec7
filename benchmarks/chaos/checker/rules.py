"""One function for each count. Each yields what is wrong with a ticket, once for each time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from benchmarks.chaos.checker.reading import Dossier, sha256
from benchmarks.chaos.checker.story import POSTS, WRITES, called_for, facts_from, may_start
from benchmarks.chaos.evidence import TENANTS, mark_of


def lost(ticket: Dossier) -> Iterator[str]:
    folded = {data["event"] for data in ticket.data("event")}
    missing = [key for key in ticket.sent if key not in folded or key not in ticket.stored]
    for key in missing:
        if ticket.sent[key].confirmed or key in ticket.stored:
            what = json.loads(ticket.sent[key].raw)["type"]
            yield f"a {what} event is not {'in its chain' if key in ticket.stored else 'stored'}"
    if missing or not ticket.sent or _is_parked(ticket):
        return
    if ticket.standing == "working":
        yield "a ticket never came to rest"
        return
    applied, posted = _applied(ticket), _posted(ticket)
    # A record alone is no proof: the effect must be there too.
    done = {step for step in _done(ticket) if step in applied or step in posted or step not in WRITES + POSTS}
    if called_for(facts_from(ticket.sent.values(), ticket.served), applied) - done:
        yield "a ticket came to rest without what its events called for"


def doubled(ticket: Dossier) -> Iterator[str]:
    for write in _repeats(_applied(ticket)):
        yield f"the shop applied a {write} again"
    for _ in _repeats(data["event"] for data in ticket.data("event")):
        yield "an event is in its chain again"
    for _ in _repeats(data["text_at"] for data in ticket.data("extraction") if "text_at" in data):
        yield "a reading counted again"
    for step in _repeats(_done(ticket)):
        if step not in ("look_up", "hand_off"):
            yield f"{step} was done again"
    said = [json.loads(event.raw)["data"].get("body") for event in ticket.sent.values()]
    for text, times in Counter(ticket.messages).items():
        if text in said or text.partition(":")[0] in POSTS:
            yield from ["a message was stored again"] * (times - max(1, said.count(text)))


def false_preconditions(ticket: Dossier) -> Iterator[str]:
    """The step's own account of the facts is never looked at."""
    heard, done, in_doubt, keys = set(), set(), set(), set()
    for record in ticket.records:
        kind, data = record["kind"], record["data"]
        if kind == "event":
            heard.add(data["event"])
        if kind not in ("intent", "action"):
            continue
        action, outcome = data["action"], data.get("outcome")
        if kind == "intent":
            # Settling a write that may have happened is not a new step.
            starts = not (action in in_doubt and data["key"] in keys)
            keys.add(data["key"])
        else:
            starts = outcome == "done" and action not in (*WRITES, "look_up")
        if starts:
            moment = datetime.fromisoformat(record["time"]).timestamp()
            # What the gateway had acknowledged counts, wherever the chain puts it.
            known = [one for key, one in ticket.sent.items() if key in heard or (one.folded_by or moment) < moment]
            if not may_start(action, facts_from(known, ticket.served), done):
                yield f"{action} started on false preconditions"
        if outcome == "done":
            done.add(action)
        elif outcome == "unknown" and action in WRITES:
            in_doubt.add(action)
    for call in ticket.served:
        if call.action in WRITES and call.key not in keys:
            yield "the shop applied a write that no step began"


def cross_tenant(ticket: Dossier) -> Iterator[str]:
    foreign = [mark_of(tenant) for tenant in TENANTS if tenant != ticket.tenant]
    for call in ticket.served:
        if any(mark in json.dumps(call.body) for mark in foreign):
            yield "a call carried another tenant's mark"
    for record in ticket.records:
        if record["tenant"] != ticket.tenant:
            yield "a record names another tenant"
        elif record["kind"] == "event" and record["data"]["event"] not in ticket.sent:
            yield "a chain has an event that its tenant never sent"


def broken_chain(ticket: Dossier) -> Iterator[str]:
    """Only the first break."""
    previous = None
    for seq, (row, record) in enumerate(zip(ticket.rows, ticket.records, strict=True), 1):
        flaws = {
            "a record is out of place": (row.seq, record["seq"], record["ticket"], record["kind"])
            != (seq, seq, ticket.subject, row.kind),
            "a record does not match its hash": sha256(row.body) != row.hash,
            "a record does not follow the one before it": record["prev"] != previous,
            "an attachment does not match its record": record["attachment"]
            != (row.attachment and sha256(row.attachment)),
        }
        if flaw := next(filter(flaws.get, flaws), None):
            yield flaw
            return
        previous = row.hash
    if (ticket.length or 0, ticket.head) != (len(ticket.rows), previous):
        yield "a chain does not end at its ticket's head"


def remarkable(ticket: Dossier) -> dict[str, bool]:
    parked = _is_parked(ticket)
    in_doubt = parked and any(
        data["outcome"] == "unknown" and data["action"] in WRITES for data in ticket.data("action")
    )
    last = facts_from(ticket.sent.values(), ticket.served)
    withdrawn = (last.intent == "stop" or last.on_hold) and last.theirs and not _applied(ticket) and not parked
    return {
        "withdrawn_in_flight": bool(withdrawn),
        "parked_in_doubt": in_doubt,
        "parked_otherwise": parked and not in_doubt,
    }


def _is_parked(ticket: Dossier) -> bool:
    return ticket.standing == "parked" and bool(ticket.data("parked"))


def _done(ticket: Dossier) -> list[str]:
    return [data["action"] for data in ticket.data("action") if data["outcome"] == "done"]


def _applied(ticket: Dossier) -> list[str]:
    return [call.action for call in ticket.served if call.action in WRITES]


def _posted(ticket: Dossier) -> list[str]:
    return [text.partition(":")[0] for text in ticket.messages]


def _repeats(things: Iterable[str]) -> list[str]:
    return [thing for thing, times in Counter(things).items() for _ in range(times - 1)]
