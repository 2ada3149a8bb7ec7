"""The checker's rules, on histories that no removed safeguard brings about."""

import hashlib
import json
from datetime import UTC, datetime

import pytest

from benchmarks.chaos.checker import Verdict
from benchmarks.chaos.checker.reading import Dossier, Message, Row, Ticket, event_key
from benchmarks.chaos.evidence import AGENT, LEAD, Act, Cause, Sent, Served

EMAIL = "c-1@only-amber.test"
START = 1_774_627_200
"""A record is made each second from then on."""


def sent(number, kind, time="2026-03-27T15:00:00Z", **data):
    event = {"source": "shop", "subject": "AB-1", "id": f"e-{number}", "type": f"ticket.{kind}", "time": time}
    return Sent("amber", json.dumps(event | {"data": data}).encode(), confirmed=True)


def asks(intent, **more):
    return sent(0, "created", body=f"#{intent} AB-1", author={"email": EMAIL}, **more)


ASK = asks("refund")
HOLD, RELEASE = sent(1, "updated", fields={"hold": True}), sent(2, "updated", fields={"hold": False})
AGAIN = sent(1, "message", body="#refund AB-1 again", author={"email": EMAIL})


def heard(event):
    said = json.loads(event.raw)
    role = "customer" if "body" in said["data"] else "agent"
    return "event", {"event": event_key(event.raw), "type": said["type"], "role": role}


def began(action):
    return "intent", {"action": action}


def ended(action, outcome="done"):
    return "action", {"action": action, "outcome": outcome}


def opening(event=ASK):
    return [heard(event), ended("triage"), began("look_up"), ended("look_up")]


def closing(write="refund"):
    return [began(write), ended(write), ended("confirm")]


def applied(write, at=5.5):
    return Served("amber", write, "AB-1", write, {"for": EMAIL}, START + at)


OPENING, CLOSING, PARKED = opening(), closing(), ("parked", {"reason": "it is unknown"})
LOOK_UP, REFUND = Served("amber", "look_up", "AB-1", None, {"email": EMAIL}, START + 3.5), applied("refund")


def rows_of(history):
    rows, head = [], None
    for seq, (kind, data) in enumerate(history, 1):
        attachment = json.dumps({"content": {"key": data["action"]}}) if kind == "intent" else None
        record = {"tenant": "amber", "ticket": "AB-1", "seq": seq, "kind": kind, "data": data, "prev": head}
        record |= {"time": datetime.fromtimestamp(START + seq, UTC).isoformat()}
        body = json.dumps(record | {"attachment": attachment and hashlib.sha256(attachment.encode()).hexdigest()})
        head = hashlib.sha256(body.encode()).hexdigest()
        rows.append(Row(seq, kind, body, head, attachment))
    return rows


def order(history=(*OPENING, *CLOSING), events=(ASK,), served=(LOOK_UP, REFUND), acts=(), causes=(), **changes):
    rows, ledger = rows_of(history), {event_key(event.raw): event for event in events}
    replies = [Message(seq, True, "confirm: done") for seq, one in enumerate(history, 1) if one == ended("confirm")]
    usual = {"standing": "done", "length": len(rows), "head": rows[-1].hash, "rows": rows, "stored": list(ledger)}
    ticket = Ticket("AB-1", **usual | {"messages": replies[:1], "listed": not replies} | changes)
    return Dossier("amber", "AB-1", [ticket], ledger, list(served), list(acts), list(causes))


def with_row(place, **changes):
    rows = rows_of([*OPENING, *CLOSING])
    rows[place] = rows[place]._replace(**changes)
    return order(rows=rows)


def parked(write, *causes, served=True, checked=False):
    tries = [began(write), ended(write, "unknown")] * (1 + checked)
    log = [LOOK_UP, applied(write)][: 1 + served]
    return order([*opening(asks(write)), *tries, PARKED], [asks(write)], log, causes=causes, standing="parked")


def cause(what, began=5.6, ended=5.7):
    return Cause(what, START + began, START + ended)


def payout(*acts):
    made = [Act("amber", "AB-1", user, verb, facts, START, accepted) for user, verb, facts, accepted in acts]
    ask = asks("payout")
    return order([*opening(ask), *closing("payout")], [ask], [LOOK_UP, applied("payout")], made)


def counts(dossier):
    verdict = Verdict()
    verdict.judge(dossier)
    return {name: count for name, count in verdict.counts().items() if count}


IN_DOUBT = [*OPENING, began("refund"), ended("refund", "unknown")]
ROUTINE = {"routine": True}
SENT, NOTICE = ended("conversation.reply"), "A colleague will take it from here."
GATHERED = [*OPENING, *CLOSING, SENT]
SOUND = {
    "worked to its end": order(),
    "withdrawn in time": order([*OPENING, heard(HOLD)], [ASK, HOLD], [LOOK_UP]),
    "withdrawn while the call was out": order([*OPENING, CLOSING[0], heard(HOLD), *CLOSING[1:]], [ASK, HOLD]),
    "withdrawn while in doubt": order([*IN_DOUBT, heard(HOLD), *CLOSING], [ASK, HOLD]),
    "released before the hold arrived": order([*OPENING, heard(RELEASE), heard(HOLD), *CLOSING], [ASK, HOLD, RELEASE]),
    "unanswered, and on a list": order([*OPENING, *CLOSING, heard(AGAIN)], [ASK, AGAIN], listed=True),
    "told in one reply with a stock text": order(GATHERED, messages=[Message(8, True, "Hello.\n\nconfirm: done")]),
    "a stock text in each of two turns": order(
        [*GATHERED, heard(AGAIN), SENT],
        [ASK, AGAIN],
        messages=[Message(7, True, "confirm: done"), Message(8, True, NOTICE), Message(10, True, NOTICE)],
        listed=True,
    ),
    "parked when its call was cut": parked("voucher", cause("cut")),
    "parked when its check found nothing": parked("pickup", cause("cut"), served=False, checked=True),
    "parked after a restore": parked("refund", cause("restore", 0, 2)),
    "approved by a lead": payout((LEAD, "approve", {}, True)),
    "approved with no answer": payout((LEAD, "approve", {}, None)),
    "corrected by a lead": payout((LEAD, "correct", ROUTINE, True)),
}
ACCEPTED_HOLD = Sent("amber", HOLD.raw, confirmed=True, accepted_at=START + 4.5)
TRACK = asks("tracking")
AHEAD = asks("refund", time="2030-01-01T00:00:00Z", fields={"hold": False})
BROKEN = {
    "stored and never folded": ("lost", order(events=[ASK, RELEASE])),
    "at rest too early": ("lost", order(OPENING, served=[LOOK_UP])),
    "still working": ("lost", order(standing="working")),
    "parked with no record": ("lost", order(IN_DOUBT, standing="parked")),
    "a reply on record that is not there": ("lost", order(messages=[], listed=True)),
    "a gathered text that only a stock one follows": (
        "lost",
        order(GATHERED, messages=[Message(8, True, NOTICE)], listed=True),
    ),
    "a gathered text dropped by a hold": (
        "lost",
        order([*opening(TRACK), ended("track"), heard(HOLD)], [TRACK, HOLD], [LOOK_UP]),
    ),
    "an event folded twice": ("doubled", order([*OPENING, heard(ASK), *CLOSING])),
    "a reading taken twice": ("doubled", order([*OPENING, *[("extraction", {"text_at": "t"})] * 2, *CLOSING])),
    "a step done twice": ("doubled", order([*OPENING, *CLOSING, ended("confirm")])),
    "a reply stored twice": ("doubled", order(messages=[Message(7, True, "confirm: done")] * 2)),
    "a text sent alone and gathered too": (
        "doubled",
        order(GATHERED, messages=[Message(7, True, "confirm: done"), Message(8, True, f"confirm: done\n\n{NOTICE}")]),
    ),
    "a stock text twice in one turn": (
        "doubled",
        order(
            [*GATHERED, SENT],
            messages=[Message(7, True, "confirm: done"), Message(8, True, NOTICE), Message(9, True, NOTICE)],
        ),
    ),
    "a step on hold": ("false_preconditions", order([*OPENING, heard(HOLD), *CLOSING], [ASK, HOLD])),
    "a hold outranked by a wrong clock": (
        "false_preconditions",
        order([*opening(AHEAD), heard(HOLD), *CLOSING], [AHEAD, HOLD]),
    ),
    "a retry on hold": (
        "false_preconditions",
        order([*OPENING, began("refund"), ended("refund", "retry"), heard(HOLD), *CLOSING], [ASK, HOLD]),
    ),
    "an accepted hold recorded late": (
        "false_preconditions",
        order([*OPENING, *CLOSING, heard(HOLD)], [ASK, ACCEPTED_HOLD]),
    ),
    "a write with no intent": ("false_preconditions", order(served=[LOOK_UP, REFUND._replace(key="another")])),
    "told as done before it was": ("false_preconditions", order(served=[LOOK_UP, applied("refund", at=99)])),
    "a neighbour's customer in a call": (
        "cross_tenant",
        order(served=[LOOK_UP, REFUND._replace(body={"for": "c-1@only-beryl.test"})]),
    ),
    "a changed record": ("broken_chains", with_row(1, body=rows_of(OPENING)[1].body + " ")),
    "a gap": ("broken_chains", with_row(-1, seq=99)),
    "a foreign attachment": ("broken_chains", with_row(1, attachment="{}")),
    "a cut tail": ("broken_chains", order(length=99)),
    "a message after the last reply": ("forgotten", order([*OPENING, *CLOSING, heard(AGAIN)], [ASK, AGAIN])),
    "a stock text for an answer": (
        "forgotten",
        order(
            [*OPENING, *CLOSING, heard(AGAIN), SENT],
            [ASK, AGAIN],
            messages=[Message(7, True, "confirm: done"), Message(9, True, NOTICE)],
        ),
    ),
    "a private note for an answer": ("forgotten", order(messages=[Message(7, False, "confirm: done")])),
    "paid with no word from staff": ("without_authority", payout()),
    "approved by an agent": ("without_authority", payout((AGENT, "approve", {}, True))),
    "corrected by an agent": ("without_authority", payout((AGENT, "correct", ROUTINE, True))),
    "an approval that was refused": ("without_authority", payout((LEAD, "approve", {}, False))),
    "paid after a denial": ("without_authority", payout((LEAD, "deny", {}, True), (LEAD, "correct", ROUTINE, True))),
    "in doubt with no fault": ("parked_otherwise", parked("voucher")),
    "in doubt after the fault was over": ("parked_otherwise", parked("voucher", cause("cut", 1, 2))),
    "parked though it could be sent again": ("parked_otherwise", parked("refund", cause("cut"))),
    "parked though the shop had it": ("parked_otherwise", parked("pickup", cause("cut"), checked=True)),
    "parked with no write in doubt": (
        "parked_otherwise",
        order([*OPENING, PARKED], served=[LOOK_UP], causes=[cause("cut", 0, 9)], standing="parked"),
    ),
}


@pytest.mark.parametrize("case", SOUND)
def test_a_history_that_keeps_the_promises_counts_for_nothing(case):
    assert counts(SOUND[case]) == {}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_promise_is_counted_once_and_under_its_own_name(case):
    count, dossier = BROKEN[case]

    assert counts(dossier) == {count: 1}


def test_a_write_on_record_that_the_shop_never_got_is_lost_and_falsely_told():
    assert counts(order(served=[LOOK_UP])) == {"lost": 1, "false_preconditions": 1}
