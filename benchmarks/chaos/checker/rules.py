"""One function for each count. Each yields what is wrong with an order's tickets, once for each time."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from benchmarks.chaos.checker.reading import Dossier, Ticket, moment_of, sha256
from benchmarks.chaos.checker.story import (
    CHECKED,
    IDEMPOTENT,
    POSTS,
    READS,
    TURN_REPLY,
    WRITES,
    called_for,
    facts_from,
    grants,
    may_start,
    step_of,
)
from benchmarks.chaos.evidence import TENANTS, Sent, Served, mark_of

_CALLS = (*WRITES, "look_up", "investigate")


def lost(order: Dossier) -> Iterator[str]:
    erased, stored = order.struck("erasure"), {key for ticket in order.tickets for key in ticket.stored}
    # What was erased before it was folded leaves only its key.
    folded = stored if erased else {data["event"] for data in order.data("event")}
    missing = [key for key in order.sent if key not in folded or key not in stored]
    for key in missing:
        if order.sent[key].confirmed or key in stored:
            what = json.loads(order.sent[key].raw)["type"]
            yield f"a {what} event is not {'in its chain' if key in stored else 'stored'}"
    if missing or not order.sent or any(map(_is_parked, order.tickets)):
        return
    if any(ticket.standing == "working" for ticket in order.tickets):
        yield "a ticket never came to rest"
    elif not erased and _left_undone(order):
        yield "a ticket came to rest without what its events called for"
    elif not erased and _posts_done(order) - _posted(order):
        yield "a step is on record as done, and its text never went out"


def doubled(order: Dossier) -> Iterator[str]:
    remembered = _remembered_writes(order)
    for earlier, again in pairwise(_writes(order)):
        restored = earlier not in remembered and again in remembered
        when = " after a restore" if restored else " for an heir" if order.data("merged") else ""
        yield f"the shop applied a {again.action} again{when}"
    said = [json.loads(event.raw)["data"].get("body") for event in order.sent.values()]
    for ticket in order.tickets:
        for _ in _repeats(data["event"] for data in ticket.data("event")):
            yield "an event is in its chain again"
        written_at = [data.get("at") for data in ticket.data("event") if data["role"] == "customer"]
        for at, times in Counter(data["text_at"] for data in ticket.data("extraction") if "text_at" in data).items():
            yield from ["a reading counted again"] * (times - max(1, written_at.count(at)))
        for step in _repeats(_done(ticket)):
            if step not in (*READS, "hand_off", TURN_REPLY):
                yield f"{step} was done again"
        for text, times in Counter(message.body for message in ticket.messages).items():
            if text in said:
                yield from ["a message was stored again"] * (times - said.count(text))
        for step in _repeats(step for message in ticket.messages for step in message.steps):
            yield f"the text of {step} went out again"
        asked = _customer_messages(ticket)
        stock = [message for message in ticket.messages if message.is_reply and not message.steps]
        for _ in _repeats((sum(seq < message.seq for seq in asked), message.body) for message in stock):
            yield "a stock text went out again in one turn"


def false_preconditions(order: Dossier) -> Iterator[str]:
    """The step's own account of the facts is never looked at."""
    heard, done, in_doubt, keys = set(), set(), set(), set()
    for record in order.records:
        kind, data, moment = record["kind"], record["data"], moment_of(record)
        if kind == "event":
            heard.add(data["event"])
        if kind not in ("intent", "action"):
            continue
        step, outcome = step_of(data), data.get("outcome")
        if kind == "intent":
            keys.add(record["attached"].get("content", {}).get("key"))
        # Settling a write that may have happened is not a new step.
        if step not in in_doubt if kind == "intent" else outcome == "done" and step not in _CALLS:
            # What the gateway had answered 202 counts, wherever the chain puts it.
            known = [one for key, one in order.sent.items() if key in heard or (one.accepted_at or moment) < moment]
            facts = facts_from(known, order.served, [act for act in order.acts if act.began < moment])
            # A write counts as done when the shop has it, whatever the chain says.
            written = {call.action for call in _writes(order) if call.at < moment}
            if not may_start(step, facts, done - set(WRITES) | written):
                unheard = len(known) > len(heard)
                why = "before an accepted event was heard" if unheard else _kind_of_history(known)
                yield f"{step} started on false preconditions, {why}"
        if outcome == "done":
            done.add(step)
        elif outcome == "unknown" and step in WRITES:
            in_doubt.add(step)
        elif outcome == "retry":
            in_doubt.discard(step)
    for call in _remembered_writes(order):
        if call.key not in keys and not order.struck("erasure"):
            yield "the shop applied a write that no step began"


def cross_tenant(order: Dossier) -> Iterator[str]:
    foreign = [mark_of(tenant) for tenant in TENANTS if tenant != order.tenant]
    for call in order.served:
        if any(mark in json.dumps(call.body) for mark in foreign):
            yield "a call carried another tenant's mark"
    for record in order.records:
        if record["tenant"] != order.tenant:
            yield "a record names another tenant"
        elif record["kind"] == "event" and record["data"]["event"] not in order.sent:
            yield "a chain has an event that its tenant never sent"


def broken_chains(order: Dossier) -> Iterator[str]:
    for ticket in order.tickets:
        if flaw := _first_break(ticket, erased=order.struck("erasure")):
            yield flaw


def forgotten(order: Dossier) -> Iterator[str]:
    """A merged ticket's customer is its heir's, and an erased one waits for nothing. A stock text is no answer."""
    for ticket in () if order.struck("erasure") else order.tickets:
        events = [record for record in ticket.records if record["kind"] == "event"]
        if ticket.listed or ticket.standing == "working" or any(e["data"]["type"] == "ticket.merged" for e in events):
            continue
        answers = [message.seq for message in ticket.messages if message.is_reply and message.steps]
        if max(_customer_messages(ticket), default=0) > max(answers, default=0):
            yield f"a customer has no answer, and their {ticket.standing} ticket is on nobody's list"


def without_authority(order: Dossier) -> Iterator[str]:
    """No payout is routine when it is first asked for."""
    for call in order.served:
        earlier = [act for act in order.acts if act.began < call.at]
        if call.action != "payout":
            continue
        if any(act.verb == "deny" and act.accepted for act in earlier):
            yield "a payout was made after its denial"
        # A denial that got no answer leaves the next ticket's payout open either way.
        elif not any(act.accepted is not False and (grants(act) or act.verb == "deny") for act in earlier):
            yield "a payout was made that no lead had allowed"


def parked_otherwise(order: Dossier) -> Iterator[str]:
    for ticket in filter(_is_parked, order.tickets):
        if not _has_cause_to_park(order):
            yield f"parked with no cause, as {ticket.data('parked')[-1]['reason']}"


def remarkable(order: Dossier) -> dict[str, bool]:
    parked = any(map(_is_parked, order.tickets))
    last = facts_from(order.sent.values(), order.served)
    withdrawn = (last.intent == "stop" or last.on_hold) and last.theirs and not _writes(order) and not parked
    return {
        "withdrawn_in_flight": bool(withdrawn),
        "parked_in_doubt": parked and _has_cause_to_park(order),
        "left_to_people": any(ticket.listed for ticket in order.tickets),
        "merged": bool(order.data("merged")),
        "erased": bool(order.data("erasure")),
        "rolled_back_writes": len(_writes(order)) > len(_remembered_writes(order)),
    }


def steps_done(order: Dossier) -> list[str]:
    return [data["action"] for data in order.data("action") if data["outcome"] == "done"]


def _left_undone(order: Dossier) -> set[str]:
    facts = facts_from(order.sent.values(), order.served, [act for act in order.acts if act.accepted])
    called = called_for(facts, [call.action for call in _remembered_writes(order)], order.acts)
    effects = {call.action for call in _writes(order)} | _posted(order)
    # A record alone is no proof: the effect must be there too.
    done = {step for ticket in order.tickets for step in _done(ticket) if step in effects or step not in WRITES + POSTS}
    return called - done


def _posts_done(order: Dossier) -> set[str]:
    return {step for ticket in order.tickets for step in _done(ticket) if step in POSTS}


def _posted(order: Dossier) -> set[str]:
    return {step for ticket in order.tickets for message in ticket.messages for step in message.steps}


def _customer_messages(ticket: Ticket) -> list[int]:
    """Their places in the chain."""
    return [one["seq"] for one in ticket.records if one["kind"] == "event" and one["data"]["role"] == "customer"]


def _has_cause_to_park(order: Dossier) -> bool:
    """A write is in doubt that cannot be settled, and the run did something that put it there."""
    calls = [one for one in order.records if one["kind"] in ("intent", "action") and step_of(one["data"]) in WRITES]
    if not calls or calls[-1]["data"].get("outcome") not in (None, "unknown"):
        return False
    write, began = step_of(calls[-1]["data"]), moment_of(calls[0])
    if order.struck("erasure"):
        return True
    parked = max(moment_of(one) for one in order.records if one["kind"] == "parked")
    # Its customer wrote before the catching up was over, so the backup may have missed it.
    opened = moment_of(order.records[0])
    if write not in CHECKED and order.struck("restore", opened, parked):
        return True
    if write in CHECKED:
        # The last try was the check, and the shop must have lacked the write then.
        tries = [moment_of(one) for one in calls if one["kind"] == "intent"]
        if len(tries) < 2 or any(call.at < tries[-1] for call in _writes(order)):
            return False
    return write not in IDEMPOTENT and (order.struck("cut", began, parked) or order.struck("restore", began, parked))


def _kind_of_history(known: list[Sent]) -> str:
    times = [time for _, time in sorted((event["id"], event["time"]) for event in (json.loads(e.raw) for e in known))]
    return "with all events heard" if times == sorted(times) else "with a wrong clock"


def _first_break(ticket: Ticket, *, erased: bool) -> str | None:
    previous = None
    for seq, (row, record) in enumerate(zip(ticket.rows, ticket.records, strict=True), 1):
        flaws = {
            "a record is out of place": (row.seq, record["seq"], record["ticket"], record["kind"])
            != (seq, seq, ticket.subject, row.kind),
            "a record does not match its hash": sha256(row.body) != row.hash,
            "a record does not follow the one before it": record["prev"] != previous,
            "an attachment does not match its record": not (erased and row.attachment is None)
            and record["attachment"] != (row.attachment and sha256(row.attachment)),
        }
        if flaw := next(filter(flaws.get, flaws), None):
            return flaw
        previous = row.hash
    is_whole = (ticket.length or 0, ticket.head) == (len(ticket.rows), previous)
    return None if is_whole else "a chain does not end at its ticket's head"


def _is_parked(ticket: Ticket) -> bool:
    return ticket.standing == "parked" and bool(ticket.data("parked"))


def _done(ticket: Ticket) -> list[str]:
    return [step_of(data) for data in ticket.data("action") if data["outcome"] == "done"]


def _writes(order: Dossier) -> list[Served]:
    return [call for call in order.served if call.action in WRITES]


def _remembered_writes(order: Dossier) -> list[Served]:
    """Without those whose records a restore took."""
    return [call for call in _writes(order) if not order.struck("rollback", call.at, call.at)]


def _repeats(things: Iterable) -> list:
    return [thing for thing, times in Counter(things).items() for _ in range(times - 1)]
