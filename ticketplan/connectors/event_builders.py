"""Builds native events from what a helpdesk says, by the same conventions for every helpdesk."""

import html
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from ticketplan.connectors.base import Broken, ChangePage, Webhook
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import MAX_EVENT_BYTES, Event, event_from
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.sanitiser import clean_json

Who = Literal["customer", "staff", "us", "helpdesk"]
"""`us` is the connection's own account, and `helpdesk` its triggers and bots."""

_ROLES = {"customer": "customer", "staff": "agent", "us": "system", "helpdesk": "system"}
# It fits an event, however many bytes a character takes.
MAX_BODY_CHARACTERS = 150_000
_SHAPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


def json_body(webhook: Webhook) -> dict[str, Any]:
    try:
        document = clean_json(json.loads(webhook.body, strict=False))
    except (ValueError, RecursionError):
        raise InvalidEventError(
            "the webhook's body is not JSON, or is nested too deeply; set it to send JSON"
        ) from None
    if not isinstance(document, dict):
        raise InvalidEventError("the webhook's body is not one JSON object")
    return document


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Turns a missing key or a value of the wrong type into InvalidEventError, without quoting the value."""
    try:
        yield
    except _SHAPE_ERRORS as error:
        key = error.args[0] if isinstance(error, KeyError) and error.args else None
        named = isinstance(key, str) and key.isidentifier() and len(key) < 40
        raise InvalidEventError(
            f"not {what}: " + (f"`{key}` is missing" if named else "a value has the wrong form")
        ) from None


def moment(text: str) -> datetime:
    """From ISO 8601. Without an offset it is UTC."""
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def as_utc(time: datetime) -> str:
    """In ISO 8601 and whole seconds, as the helpdesks' searches take it."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z"


def fingerprint(value: object) -> str:
    """Part of the id of an event that the helpdesk does not number, such as a ticket's state at some time."""
    return digest(canonical(clean_json(value)))[:16]


def author(
    who: Who, id: object = None, email: str | None = None, name: str | None = None, *, verified: bool = False
) -> dict[str, Any]:
    """`verified` only if the helpdesk itself authenticated the sender, which it cannot for mail."""
    known = {"id": None if id is None else str(id), "email": email, "name": name, "verified": verified}
    return {"role": _ROLES[who]} | {key: value for key, value in known.items() if value}


def said(body: str, original: str | None = None) -> dict[str, Any]:
    """`body`, and `original` if that says more."""
    body = body.strip()
    original = body if original is None else original
    data = {"body": body[:MAX_BODY_CHARACTERS]}
    if original.strip() != data["body"]:
        room = MAX_EVENT_BYTES - 100_000 - len(json.dumps(data["body"], ensure_ascii=False).encode(errors="replace"))
        # Half the room, since JSON may need two bytes for one.
        data["original"] = original.encode(errors="replace")[: max(room, 0) // 2].decode(errors="ignore")
    return data


def message(
    who: Who,
    by: Mapping[str, Any],
    text: Mapping[str, Any],
    *,
    public: bool = True,
    key: str | None = None,
    automatic: bool = False,
) -> dict[str, Any]:
    """The data of a `ticket.message`, from `author()` and `said()`. `key` counts only on our own account's post."""
    data = {**text, "author": dict(by), "public": public}
    if who == "us":
        # Without a key, a person wrote it while signed in as that account.
        data["author"]["role"] = "system" if key else "agent"
        data |= {"key": key} if key else {}
    return data | ({"automatic": True} if automatic or who == "helpdesk" else {})


def bounce(address: object) -> dict[str, Any]:
    """The data of the `ticket.message` for a reply that was not delivered. No helpdesk says that the address is bad."""
    data = message("helpdesk", author("helpdesk"), said("A reply could not be delivered."), public=False)
    return data | {"bounces": [{"address": str(address or "the requester"), "permanent": False}]}


def event(source: str, type: str, ticket: object, id: str, time: datetime | None, data: Mapping[str, Any]) -> Event:
    """`type` is created, message, updated or merged. Raises InvalidEventError."""
    envelope = {"specversion": "1.0", "id": id, "source": source, "type": f"ticket.{type}", "subject": str(ticket)}
    return event_from(envelope | ({"time": time} if time else {}) | {"data": _with_own_ids(source, data)})


def _with_own_ids(source: str, data: Mapping[str, Any]) -> dict[str, Any]:
    """Each helpdesk numbers its customers from 1, and one's record must not be taken for another's."""
    own = dict(data)
    for key in ("author", "requester"):
        if (person := own.get(key)) and person.get("id") and person.get("role", "customer") == "customer":
            own[key] = {**person, "id": f"{source}:{person['id']}"}
    return own | ({"cc": [one if "@" in one else f"{source}:{one}" for one in own["cc"]]} if own.get("cc") else {})


def as_html(text: str) -> str:
    """Plain text, so that it shows as it stands."""
    return "<br>\n".join(html.escape(line).replace("  ", " &nbsp;") for line in text.splitlines())


@dataclass
class Gathered:
    """The events of one poll. An item that cannot be read is set aside, and the rest go on."""

    events: list[Event] = field(default_factory=list)
    broken: list[Broken] = field(default_factory=list)

    @contextmanager
    def reading(self, item: object, what: str) -> Iterator[None]:
        try:
            with expecting(what):
                yield
        except InvalidEventError as error:
            self.broken.append(Broken(json.dumps(item, default=str).encode(), str(error)))

    def page(self, cursor: str, *, more: bool = False) -> ChangePage:
        return ChangePage(list({one.id: one for one in self.events}.values()), cursor, more, self.broken)
