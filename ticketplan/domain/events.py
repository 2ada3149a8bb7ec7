"""The native event: a CloudEvent 1.0 in structured JSON."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
)

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.mail_headers import MailHeaders
from ticketplan.domain.sanitiser import MAX_DEPTH, clean_json, is_plainly_clean
from ticketplan.planner.policy.texts import Language

MAX_EVENT_BYTES = 1024 * 1024

Stamp = tuple[str, str, str]
"""(time, source, id). Of two writes to one field, the greater stamp wins."""


def _fold_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _blank_is_none(value: object) -> object:
    # Two customers with an empty address are not the same customer.
    return value.strip() or None if isinstance(value, str) else value


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


_Status = Literal["new", "open", "pending", "solved", "closed"]
_Priority = Literal["low", "normal", "high", "urgent"]
STATUSES: tuple[str, ...] = get_args(_Status)
PRIORITIES: tuple[str, ...] = get_args(_Priority)

Status = Annotated[_Status, BeforeValidator(_fold_case)]
Priority = Annotated[_Priority, BeforeValidator(_fold_case)]
Role = Annotated[Literal["customer", "agent", "system"], BeforeValidator(_fold_case)]
Time = Annotated[AwareDatetime, AfterValidator(_in_utc)]
Identifier = Annotated[str, Field(min_length=1, max_length=500)]
OptionalIdentifier = Annotated[Identifier | None, BeforeValidator(_blank_is_none)]


class _Part(BaseModel):
    # Unknown keys are let through: the raw bytes are stored, and CloudEvents allows extensions.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Author(_Part):
    role: Role = "customer"
    id: OptionalIdentifier = None
    email: OptionalIdentifier = None
    name: str | None = None
    verified: bool = Field(default=False, strict=True)


class Changes(_Part):
    """Ticket fields. One that is left out stays as it is; null clears team, assignee or an entry of `fields`."""

    title: str | None = None
    status: Status | None = None
    priority: Priority | None = None
    team: str | None = None
    assignee: str | None = None
    tags: list[str] | None = None
    cc: list[str] | None = None
    """The addresses or ids of those who may write on the ticket beside its requester."""
    fields: dict[str, Any] | None = None


class Bounce(_Part):
    address: Identifier
    permanent: bool = True


class Attachment(_Part):
    """A file that came with a message. Its content is not taken."""

    name: str = Field("", max_length=1000, description="The file's name.")
    type: str = Field("", max_length=500, description="Its media type, such as image/jpeg.")
    size: int | None = Field(None, ge=0, le=2**53, description="In bytes.")


class Said(_Part):
    """What a ticket's first message and its later ones have in common."""

    automatic: bool = False
    original: str | None = None
    """The text as it came, with its markup and quoted history. It is kept, and never read."""
    message_id: OptionalIdentifier = None
    """Copies of one message, such as a mail to two mailboxes, share it and count once."""
    to: list[Identifier] = Field(default_factory=list, max_length=1000)
    bounces: list[Bounce] = Field(default_factory=list, max_length=1000)
    attachments: list[Attachment] = Field(
        default_factory=list, max_length=1000, description="The files that came with it."
    )
    language: Annotated[Language | None, BeforeValidator(_blank_is_none)] = Field(
        default=None, description="The message's language, such as de or zh-CN. It outranks detection."
    )
    mail_headers: MailHeaders | None = None
    """With them, Ticketplan finds the event's ticket and id itself."""

    @property
    def by_a_machine(self) -> bool:
        return self.automatic or bool(self.bounces)


class Updated(Changes):
    author: Author | None = None
    snapshot: bool = False
    """The fields are all as they stand. The author changed only those that differ from Ticketplan's copy."""


class Created(Changes, Said):
    body: str | None = None
    author: Author = Author()
    requester: dict[str, Any] | None = None
    public: bool = True

    @property
    def is_a_note(self) -> bool:
        """Staff opened the ticket with words that the customer may not see."""
        return not self.public and self.author.role != "customer"


class Message(Said):
    body: str
    author: Author
    public: bool = True
    audience: list[Identifier] | None = Field(None, max_length=1000)
    """The addresses that it went to, where that is known. It is public only if the requester's is among them."""
    key: OptionalIdentifier = None
    """On the echo of something that Ticketplan wrote: the key that it sent with the write."""


class Merged(_Part):
    into: Identifier
    author: Author | None = None


class _Envelope(_Part):
    specversion: Literal["1.0"]
    id: Identifier
    source: Identifier
    subject: Identifier
    time: Time | None = None
    traceparent: Any = None
    """The sender's trace, which ours continues. One that is malformed is ignored."""

    def to_json(self) -> str:
        """The event as a producer would send it."""
        return self.model_dump_json(exclude_unset=True)


class TicketCreated(_Envelope):
    type: Literal["ticket.created"]
    data: Created


class TicketMessage(_Envelope):
    type: Literal["ticket.message"]
    data: Message


class TicketUpdated(_Envelope):
    type: Literal["ticket.updated"]
    data: Updated


class TicketMerged(_Envelope):
    type: Literal["ticket.merged"]
    data: Merged


Event = TicketCreated | TicketMessage | TicketUpdated | TicketMerged

_EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="type")])
_TOO_DEEP = f"the event is nested more than {MAX_DEPTH} levels deep; flatten it"


def parse_event(raw: bytes) -> Event:
    """Read one event from the bytes that a producer sent, or raise InvalidEventError."""
    if len(raw) > MAX_EVENT_BYTES:
        raise InvalidEventError(
            f"the event has {len(raw):,} bytes and the limit is {MAX_EVENT_BYTES:,}; shorten its text"
        )
    try:
        # strict=False lets a raw NUL or tab inside a string through, to be cleaned like an escaped one.
        document = json.loads(raw, strict=False)
    except RecursionError:
        raise InvalidEventError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise InvalidEventError(f"not JSON ({error.msg} at character {error.pos + 1}); send one JSON object") from None
    except ValueError:
        raise InvalidEventError("not UTF-8 JSON; send one JSON object") from None
    return event_from(document, raw)


def event_from(document: object, raw: bytes | None = None) -> Event:
    """Clean and validate parsed JSON, or raise InvalidEventError. The reason never quotes the customer's text.

    `raw` is what it was parsed from. Most show at a glance that there is nothing to clean.
    """
    if not isinstance(document, dict):
        raise InvalidEventError("an event is one JSON object with specversion, id, source, type, subject and data")
    try:
        return _EVENT.validate_python(document if raw and is_plainly_clean(raw) else clean_json(document))
    except ValidationError as error:
        raise InvalidEventError(
            "; ".join(_describe(problem["loc"], problem) for problem in error.errors()[:5])
        ) from None
    except ValueError:
        raise InvalidEventError(_TOO_DEEP) from None


def _describe(location: tuple[int | str, ...], problem: Any) -> str:
    if problem["type"].startswith("union_tag"):
        return "type: should be ticket.created, ticket.message, ticket.updated or ticket.merged"
    where = ".".join(str(part) for part in location[1:])
    return f"{where} is missing" if problem["type"] == "missing" else f"{where}: {problem['msg']}"
