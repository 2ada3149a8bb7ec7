"""What a ticket's events allow and call for, worked out from the bytes that the producer sent."""

import json
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from benchmarks.chaos.evidence import Sent, Served

WRITES = ("refund", "pickup", "voucher")
POSTS = ("track", "note_stop", "confirm")
"""The steps that leave a message, which begins with their name."""


class Facts(NamedTuple):
    created: bool
    intent: str | None
    on_hold: bool
    theirs: bool | None
    """None if the shop was never asked."""


def facts_from(sent: Iterable[Sent], served: Iterable[Served]) -> Facts:
    created, intent, on_hold, author = False, None, False, None
    for event in sorted((json.loads(one.raw) for one in sent), key=lambda event: event["time"]):
        data = event["data"]
        created |= event["type"] == "ticket.created"
        on_hold = data.get("fields", {}).get("hold", on_hold)
        if "body" in data:
            intent, author = re.match(r"#(\w+)", data["body"])[1], data["author"]["email"]
    owners = {call.body["email"] for call in served if call.action == "look_up"}
    return Facts(created, intent, on_hold, owners == {author} if owners else None)


def may_start(action: str, facts: Facts, done: Collection[str]) -> bool:
    if action in WRITES:
        return facts.intent == action and not facts.on_hold and "look_up" in done and bool(facts.theirs)
    return facts.created and {
        "triage": True,
        "hand_off": True,
        "look_up": "triage" in done,
        "track": "triage" in done and facts.intent == "tracking" and not facts.on_hold,
        "note_stop": "triage" in done and facts.intent == "stop",
        "confirm": any(write in done for write in WRITES),
    }.get(action, False)


def called_for(facts: Facts, applied: Collection[str]) -> set[str]:
    """The steps that must be done once all events are in. Others may be, if they came before a withdrawal."""
    steps = {"triage"} if facts.created else set()
    if applied:
        steps |= {*applied, "confirm"}
    if facts.intent == "stop":
        steps.add("note_stop")
    elif facts.intent == "tracking" and not facts.on_hold:
        steps.add("track")
    elif facts.intent in WRITES and not facts.on_hold:
        steps |= {"look_up", "hand_off"} if facts.theirs is False else {"look_up", facts.intent, "confirm"}
    return steps
