"""The checker's rules, on histories that no removed safeguard brings about."""

import hashlib
import json
from datetime import UTC, datetime

import pytest

from benchmarks.chaos.checker import Verdict
from benchmarks.chaos.checker.reading import Dossier, Row, event_key
from benchmarks.chaos.evidence import Sent, Served

EMAIL = "c-1@only-amber.test"
NOW = datetime(2026, 3, 27, 16, tzinfo=UTC)


def sent(number, kind, **data):
    event = {"source": "shop", "id": f"e-{number}", "type": f"ticket.{kind}", "time": f"2026-03-27T15:00:0{number}Z"}
    return Sent("amber", json.dumps(event | {"data": data}).encode(), confirmed=True)


ASK = sent(0, "created", body="#refund AB-1", author={"email": EMAIL})
HOLD, RELEASE = sent(1, "updated", fields={"hold": True}), sent(2, "updated", fields={"hold": False})


def heard(event):
    return "event", {"event": event_key(event.raw)}


def began(action):
    return "intent", {"action": action, "key": action}


def ended(action, outcome="done"):
    return "action", {"action": action, "outcome": outcome}


OPENING = [heard(ASK), ended("triage"), began("look_up"), ended("look_up")]
CLOSING = [began("refund"), ended("refund"), ended("confirm")]
LOOK_UP = Served("amber", "look_up", "AB-1", None, {"email": EMAIL})
REFUND = Served("amber", "refund", "AB-1", "refund", {"for": EMAIL})


def ticket(history=(*OPENING, *CLOSING), events=(ASK,), **changes):
    rows, head = [], None
    for seq, (kind, data) in enumerate(history, 1):
        place = {"tenant": "amber", "ticket": "AB-1", "seq": seq, "time": NOW.isoformat()}
        body = json.dumps(place | {"kind": kind, "data": data, "attachment": None, "prev": head})
        head = hashlib.sha256(body.encode()).hexdigest()
        rows.append(Row(seq, kind, body, head, None))
    ledger = {event_key(event.raw): event for event in events}
    usual = {"standing": "done", "length": len(rows), "head": head, "rows": rows, "stored": list(ledger)}
    usual |= {"messages": ["confirm: done"], "sent": ledger, "served": [LOOK_UP, REFUND]}
    return Dossier("amber", "AB-1", **usual | changes)


def with_row(place, **changes):
    rows = ticket().rows
    rows[place] = rows[place]._replace(**changes)
    return ticket(rows=rows)


def counts(dossier):
    verdict = Verdict()
    verdict.judge(dossier)
    return {name: count for name, count in verdict.counts().items() if count}


IN_DOUBT = [*OPENING, began("refund"), ended("refund", "unknown")]
SOUND = {
    "worked to its end": ticket(),
    "withdrawn in time": ticket([*OPENING, heard(HOLD)], [ASK, HOLD], served=[LOOK_UP], messages=[]),
    "withdrawn while the call was out": ticket([*OPENING, CLOSING[0], heard(HOLD), *CLOSING[1:]], [ASK, HOLD]),
    "withdrawn while in doubt": ticket([*IN_DOUBT, heard(HOLD), *CLOSING], [ASK, HOLD]),
    "released before the hold arrived": ticket([*OPENING, heard(RELEASE), heard(HOLD), *CLOSING], [ASK, HOLD, RELEASE]),
    "parked": ticket([*IN_DOUBT, ("parked", {})], standing="parked", messages=[]),
}
ACKNOWLEDGED_HOLD = Sent("amber", HOLD.raw, confirmed=True, folded_by=NOW.timestamp() - 1)
BROKEN = {
    "stored and never folded": ("lost", ticket(events=[ASK, RELEASE])),
    "at rest too early": ("lost", ticket(OPENING, served=[LOOK_UP], messages=[])),
    "still working": ("lost", ticket(standing="working")),
    "parked with no record": ("lost", ticket(IN_DOUBT, standing="parked", messages=[])),
    "a write on record that the shop never got": ("lost", ticket(served=[LOOK_UP])),
    "a reply on record that is not there": ("lost", ticket(messages=[])),
    "an event folded twice": ("doubled", ticket([*OPENING, heard(ASK), *CLOSING])),
    "a reading taken twice": ("doubled", ticket([*OPENING, *[("extraction", {"text_at": "t"})] * 2, *CLOSING])),
    "a step done twice": ("doubled", ticket([*OPENING, *CLOSING, ended("confirm")])),
    "a reply stored twice": ("doubled", ticket(messages=["confirm: done"] * 2)),
    "a step on hold": ("false_preconditions", ticket([*OPENING, heard(HOLD), *CLOSING], [ASK, HOLD])),
    "a retry on hold": (
        "false_preconditions",
        ticket([*OPENING, began("refund"), ended("refund", "retry"), heard(HOLD), *CLOSING], [ASK, HOLD]),
    ),
    "an acknowledged hold recorded late": (
        "false_preconditions",
        ticket([*OPENING, *CLOSING, heard(HOLD)], [ASK, ACKNOWLEDGED_HOLD]),
    ),
    "a write with no intent": ("false_preconditions", ticket(served=[LOOK_UP, REFUND._replace(key="another")])),
    "a neighbour's customer in a call": (
        "cross_tenant",
        ticket(served=[LOOK_UP, REFUND._replace(body={"for": "c-1@only-beryl.test"})]),
    ),
    "a changed record": ("broken_chains", with_row(1, body=ticket().rows[1].body + " ")),
    "a gap": ("broken_chains", with_row(-1, seq=99)),
    "a foreign attachment": ("broken_chains", with_row(1, attachment="{}")),
    "a cut tail": ("broken_chains", ticket(length=99)),
}


@pytest.mark.parametrize("case", SOUND)
def test_a_history_that_keeps_the_promises_counts_for_nothing(case):
    assert counts(SOUND[case]) == {}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_promise_is_counted_once_and_under_its_own_name(case):
    count, dossier = BROKEN[case]

    assert counts(dossier) == {count: 1}
