"""Audit records, and how each is sealed onto its ticket's hash chain."""

import json
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, overload

from ticketplan.audit.records import payloads as p
from ticketplan.domain.keys import canonical, digest, timestamp
from ticketplan.store.tickets import Locked

FORMAT = 1

Attached = dict[str, Any] | None

DECODER = json.JSONDecoder(parse_float=lambda text: int(float(text)) if float(text).is_integer() else float(text))
"""Reads 40.0 and 40 as the same number."""

_WHOLE_FLOAT = re.compile(r"(?:\.0|e\+\d+)[,\]}]")


@dataclass(frozen=True)
class Posted:
    """A message in the ticket's conversation."""

    role: str
    public: bool
    body: str
    sent_at: datetime


@dataclass(frozen=True)
class Entry:
    """Something that happened to a ticket.

    `data` enters the chain for good: fact values, names and times, and no floats, whose spelling other tools change.
    `attached` is whatever may hold a customer's words. Only its salted hash enters the chain.
    """

    kind: str
    data: Any
    attached: Attached = None
    posted: Posted | None = None

    if TYPE_CHECKING:

        @overload
        def __init__(
            self, kind: Literal["event"], data: p.Event, attached: Attached = None, posted: Posted | None = None
        ) -> None: ...
        @overload
        def __init__(self, kind: Literal["extraction"], data: p.Extraction, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["draft"], data: p.Draft, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["decision"], data: p.Decision) -> None: ...
        @overload
        def __init__(self, kind: Literal["intent"], data: p.Intent, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["notice"], data: p.Notice, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["alert"], data: p.Alert) -> None: ...
        @overload
        def __init__(self, kind: Literal["parked"], data: p.Parked) -> None: ...
        @overload
        def __init__(self, kind: Literal["approval"], data: p.Approval, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["question"], data: p.Question) -> None: ...
        @overload
        def __init__(self, kind: Literal["request"], data: p.Request, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["wait"], data: p.Wait) -> None: ...
        @overload
        def __init__(self, kind: Literal["hold"], data: p.Hold) -> None: ...
        @overload
        def __init__(self, kind: Literal["clocks"], data: p.Clocks) -> None: ...
        @overload
        def __init__(self, kind: Literal["correction"], data: p.Correction, attached: Attached = None) -> None: ...
        @overload
        def __init__(
            self, kind: Literal["takeover", "answered"], data: p.ByStaff, attached: Attached = None
        ) -> None: ...
        @overload
        def __init__(self, kind: Literal["hand_back"], data: p.HandBack, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["cancellation"], data: p.Cancellation, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["unparked"], data: p.Unparked, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["release"], data: p.Release, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["erasure"], data: p.Erasure) -> None: ...
        @overload
        def __init__(self, kind: Literal["shadow"], data: p.Shadow) -> None: ...
        @overload
        def __init__(self, kind: Literal["went_live"], data: p.WentLive) -> None: ...
        @overload
        def __init__(self, kind: Literal["link"], data: p.Link) -> None: ...
        @overload
        def __init__(self, kind: Literal["original"], data: p.Original) -> None: ...
        @overload
        def __init__(self, kind: Literal["merged"], data: p.Merged) -> None: ...
        @overload
        def __init__(
            self, kind: Literal["action"], data: p.Action, attached: Attached = None, posted: Posted | None = None
        ) -> None: ...
        @overload
        def __init__(self, kind: Literal["specialist"], data: p.Specialist, attached: Attached = None) -> None: ...
        @overload
        def __init__(self, kind: Literal["remote"], data: p.Remote, attached: Attached = None) -> None: ...
        def __init__(self, *parts: Any, **named: Any) -> None: ...


def action_data(
    action: str, do: str | None, outcome: str, before: p.Values, after: p.Values, details: p.ActionDetails
) -> p.Action:
    return {"action": action, "do": do, "outcome": outcome, "before": before, "after": after, **details}


def append(locked: Locked, tenant: str, entry: Entry, now: datetime) -> None:
    """The head is read under the ticket's lock, so the chain cannot fork."""
    place = {"ticket_id": locked.key, "seq": locked.audit_seq + 1}
    attachment = _portable({"salt": secrets.token_hex(16), "content": entry.attached}) if entry.attached else None
    body = canonical(
        {
            "format": FORMAT,
            "tenant": tenant,
            "source": locked.ticket.source,
            "ticket": locked.ticket.subject,
            "seq": place["seq"],
            "kind": entry.kind,
            "time": timestamp(now),
            "data": entry.data,
            "attachment": attachment and digest(attachment),
            "prev": locked.audit_head,
        }
    )
    locked.audit_seq += 1
    locked.audit_head = digest(body)
    locked.records.append(place | {"kind": entry.kind, "body": body, "hash": locked.audit_head})
    if attachment:
        locked.attachments.append(place | {"body": attachment})
    if entry.posted:
        locked.messages.append(place | vars(entry.posted))


def _portable(value: object) -> str:
    """Writes 40.0 as 40, as jq and JavaScript would, so that an export still verifies after passing through them."""
    text = canonical(value)
    return canonical(DECODER.decode(text)) if _WHOLE_FLOAT.search(text) else text
