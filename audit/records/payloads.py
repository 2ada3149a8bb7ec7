"""The `data` of each kind of audit record. These are plain dicts when they run, so that old records open as they are.

The keys are stored for good. One that is added later must be `NotRequired`, since older records lack it.
"""

# Some keys are keywords of Python, so the types are spelled in the way that allows them.
# ruff: noqa: UP013

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from ticketplan.planner.policy.values import Value

Values = dict[str, Value | None]
Usage = dict[str, int]
"""Tokens, milliseconds, and whether the tokens are `estimated`."""

# What came in, and what a model made of it.
Event = TypedDict(
    "Event",
    {
        "event": str,
        "type": str,
        "at": str,
        "role": str | None,
        "revision": int,
        "live": bool,
        "fields": NotRequired[list[str]],
        "known": NotRequired[str],
        "dated": NotRequired[str],
        "backlog": NotRequired[bool],
        "sent_to": NotRequired[str],
        "public": NotRequired[bool],
        "automatic": NotRequired[bool],
        "bounce": NotRequired[bool],
        "only_thanks": NotRequired[bool],
    },
)
Reading = TypedDict("Reading", {"value": Value, "confidence": str, "plausible": list[Value]})
Extraction = TypedDict(
    "Extraction",
    {
        "revision": int,
        "unreadable": NotRequired[str],
        "text_at": NotRequired[str],
        "model": NotRequired[str],
        "usage": NotRequired[Usage],
        "facts": NotRequired[dict[str, Reading]],
        "details": NotRequired[list[str]],
        "language": NotRequired[str | None],
        "clauses": NotRequired[list[list[str]]],
    },
)
Draft = TypedDict(
    "Draft",
    {
        "action": str,
        "articles": list[str],
        "verdict": str,
        "failure": NotRequired[str | None],
        "sources": NotRequired[list[int]],
        "model": NotRequired[str | None],
        "checked_by": NotRequired[list[str]],
        "usage": NotRequired[Usage | None],
    },
)

# What the agent decided and did.
Fact = TypedDict(
    "Fact",
    {
        "value": Value | None,
        "origin": str,
        "confidence": NotRequired[str],
        "plausible": NotRequired[list[Value | None]],
        "assumed": NotRequired[bool],
        "by": NotRequired[str],
    },
)
Unmet = TypedDict("Unmet", {"goal": str, "blocked_by": list[str]})
Planned = TypedDict(
    "Planned",
    {
        "status": str,
        "plan": list[str],
        "cost": str,
        "goals": list[str],
        "unmet": list[Unmet],
        "steps": list[str],
        "doubts": list[str],
    },
)


class Decision(Planned):
    policy: str
    planner: int
    budget: int
    revision: int
    facts: dict[str, Fact]
    barred: dict[str, str]
    aside: NotRequired[list[str]]
    requests: NotRequired[list[str]]
    overridden: list[str]
    stop: str | None


Intent = TypedDict(
    "Intent",
    {
        "action": str,
        "do": str | None,
        "try": int,
        "writes": bool,
        "key": str,
        "settles_unknown": bool,
        "approval": NotRequired[str],
        "approved_by": NotRequired[str | None],
        "helpdesk": NotRequired[str],
        "after_restore": NotRequired[bool],
    },
)
Awaited = TypedDict("Awaited", {"try": int, "until": str | None})
ActionDetails = TypedDict(
    "ActionDetails",
    {
        "try": int,
        "mode": str,
        "reason": str,
        "rules": list[str],
        "gives_false": list[str],
        "waits": Awaited,
        "approval": str,
        "approved_by": str,
        "sent_by": str,
        "helpdesk": str,
        "not_written": list[str],
        "not_posted": bool,
        "gathered": bool,
        "asks": str,
    },
    total=False,
)


class Action(ActionDetails):
    action: str
    do: str | None
    outcome: str
    before: Values
    after: Values


SpecialistDetails = TypedDict(
    "SpecialistDetails",
    {
        "parent": str | None,
        "until": str,
        "turn": int,
        "model": str | None,
        "usage": Usage,
        "refused": str,
        "tool": str,
        "do": str | None,
        "try": int,
        "change": str,
        "states": list[str],
        "by": str,
        "outcome": str,
        "turns": int,
        "tokens": int,
        "cause": str,
    },
    total=False,
)


class Specialist(SpecialistDetails):
    action: str
    run: str
    specialist: str
    event: str


RemoteDetails = TypedDict("RemoteDetails", {"until": str, "state": str, "why": str}, total=False)


class Remote(RemoteDetails):
    action: str
    connection: str
    event: str


Notice = TypedDict("Notice", {"about": str, "connection": str, "outcome": str, "try": int})
Alert = TypedDict("Alert", {"about": str, "text": str})
Parked = TypedDict("Parked", {"reason": str})

Request = TypedDict("Request", {"request": str, "event": str, "answer": NotRequired[str]})

# What it waited for.
Approval = TypedDict(
    "Approval",
    {
        "action": str,
        "id": str,
        "status": str,
        "role": NotRequired[str | None],
        "until": NotRequired[str | None],
        "by": NotRequired[str | None],
    },
)
Question = TypedDict("Question", {"fact": str, "plausible": list[Value]})
Wait = TypedDict("Wait", {"action": str, "outcome": str, "try": int | None})
Hold = TypedDict("Hold", {"action": str, "reason": str, "awaited": str})
Clocks = TypedDict("Clocks", {"before": Values, "after": Values, "due": dict[str, str]})

# What people did.
Correction = TypedDict(
    "Correction", {"fact": str, "before": Value | None, "after": Value | None, "by": str, "withdrawn": bool}
)
ByStaff = TypedDict("ByStaff", {"by": str})
HandBack = TypedDict("HandBack", {"by": str, "unlocked": list[str]})
Cancellation = TypedDict(
    "Cancellation", {"by": str, "steps": list[str], "open_call": str | None, "questions": list[str]}
)
Unparked = TypedDict("Unparked", {"by": str, "how": str})
Release = TypedDict("Release", {"action": str, "by": str, "void": NotRequired[str]})
Erasure = TypedDict(
    "Erasure",
    {
        "by": str,
        "reason": str,
        "scope": str,
        "work": str | None,
        "not_again": list[str],
        "records": NotRequired[list[int]],
        "policies": NotRequired[dict[str, str]],
    },
)

# Modes, and other tickets.
Shadow = TypedDict("Shadow", {})
WentLive = TypedDict("WentLive", {"undone": list[str], "backlog": NotRequired[bool], "afresh": NotRequired[bool]})
Link = TypedDict("Link", {"original": str | None, "similarity": str})
Original = TypedDict("Original", {"original": str, "solved": bool})
Merged = TypedDict("Merged", {"ticket": str})

_Kind = TypeVar("_Kind")
_Data = TypeVar("_Data")


class Of(TypedDict, Generic[_Kind, _Data]):
    """A record of one kind, with the keys that its readers use."""

    kind: _Kind
    data: _Data
    seq: int
    time: str
    hash: str
    attached: dict[str, Any] | None


Record = (
    Of[Literal["event"], Event]
    | Of[Literal["extraction"], Extraction]
    | Of[Literal["draft"], Draft]
    | Of[Literal["decision"], Decision]
    | Of[Literal["intent"], Intent]
    | Of[Literal["action"], Action]
    | Of[Literal["specialist"], Specialist]
    | Of[Literal["remote"], Remote]
    | Of[Literal["notice"], Notice]
    | Of[Literal["alert"], Alert]
    | Of[Literal["parked"], Parked]
    | Of[Literal["request"], Request]
    | Of[Literal["approval"], Approval]
    | Of[Literal["question"], Question]
    | Of[Literal["wait"], Wait]
    | Of[Literal["hold"], Hold]
    | Of[Literal["clocks"], Clocks]
    | Of[Literal["correction"], Correction]
    | Of[Literal["takeover", "answered"], ByStaff]
    | Of[Literal["hand_back"], HandBack]
    | Of[Literal["cancellation"], Cancellation]
    | Of[Literal["unparked"], Unparked]
    | Of[Literal["release"], Release]
    | Of[Literal["erasure"], Erasure]
    | Of[Literal["shadow"], Shadow]
    | Of[Literal["went_live"], WentLive]
    | Of[Literal["link"], Link]
    | Of[Literal["original"], Original]
    | Of[Literal["merged"], Merged]
)
"""Test `record["kind"]`, and mypy knows what `record["data"]` holds."""
