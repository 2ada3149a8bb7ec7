"""Audit records, and how each is sealed onto its ticket's hash chain."""

import json
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ticketplan.domain.keys import canonical, digest, timestamp
from ticketplan.store.tickets import Locked

FORMAT = 1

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
    data: dict[str, Any]
    attached: dict[str, Any] | None = None
    posted: Posted | None = None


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
