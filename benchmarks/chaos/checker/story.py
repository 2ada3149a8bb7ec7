"""What an order's events allow and call for, worked out from the bytes that were sent and from what staff did."""

import json
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from benchmarks.chaos.evidence import LEAD, Act, Sent, Served

WRITES = ("refund", "pickup", "voucher", "credit", "review", "payout")
IDEMPOTENT, CHECKED = ("refund", "payout"), ("pickup", "payout")
REPLIES = {"tracking": "track", "faq": "answer", "audit": "report"}
"""The step that answers each intent."""
POSTS = (*REPLIES.values(), "note_stop", "confirm")
"""The steps that leave a text, which begins with their name."""
TURN_REPLY = "conversation.reply"
"""The built-in step that sends the texts that a turn has gathered, and stock texts."""
READS = ("look_up", "find", "investigate")


class Facts(NamedTuple):
    created: bool
    intent: str | None
    on_hold: bool
    theirs: bool | None
    """None if the shop was never asked."""


def step_of(data: dict) -> str:
    """Both routes to a payout make the same write."""
    return data["action"].removesuffix("_with_approval")


def facts_from(sent: Iterable[Sent], served: Iterable[Served], acts: Iterable[Act] = ()) -> Facts:
    """The ids tell the events' true order. Their times may be wrong."""
    created, intent, on_hold, author = False, None, False, None
    for event in sorted((json.loads(one.raw) for one in sent), key=lambda event: event["id"]):
        data = event["data"]
        created |= event["type"] == "ticket.created"
        on_hold = data.get("fields", {}).get("hold", on_hold)
        if "body" in data:
            intent, author = re.match(r"#(\w+)", data["body"])[1], data["author"]["email"]
    for act in acts:
        intent = intent if act.accepted is False else act.facts.get("intent", intent)
    owners = {call.body["email"] for call in served if call.action == "look_up"}
    return Facts(created, intent, on_hold, owners == {author} if owners else None)


def may_start(step: str, facts: Facts, done: Collection[str]) -> bool:
    if step in WRITES:
        return facts.intent == step and not facts.on_hold and "look_up" in done and bool(facts.theirs)
    asked = REPLIES.get(facts.intent) == step and not facts.on_hold
    return facts.created and {
        "triage": True,
        "hand_off": True,
        TURN_REPLY: True,
        **dict.fromkeys(READS, "triage" in done),
        "track": "triage" in done and asked,
        "answer": "find" in done and asked,
        "report": "investigate" in done and asked,
        "note_stop": "triage" in done and facts.intent == "stop",
        "confirm": any(write in done for write in WRITES),
    }.get(step, False)


def called_for(facts: Facts, applied: Collection[str], acts: Collection[Act]) -> set[str]:
    """The steps that must be done once all events are in. Others may be, if they came before a withdrawal."""
    steps = {"triage"} if facts.created else set()
    if applied:
        steps |= {*applied, "confirm"}
    if facts.intent == "stop":
        steps.add("note_stop")
    elif facts.on_hold or (facts.intent == "payout" and not any(one.accepted and grants(one) for one in acts)):
        pass
    elif facts.intent in REPLIES:
        steps.add(REPLIES[facts.intent])
    elif facts.intent in WRITES:
        steps |= {"look_up", "hand_off"} if facts.theirs is False else {"look_up", facts.intent, "confirm"}
    return steps


def grants(act: Act) -> bool:
    """Only a lead may approve a payout, or say that it needs no approval."""
    return act.user == LEAD and (act.verb == "approve" or act.facts.get("routine") is True)
