"""What every connector offers. A connector is a pydantic model, whose fields are its entry in the connections file."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, SecretStr

from ticketplan.domain.errors import TicketplanError
from ticketplan.domain.events import Event
from ticketplan.domain.jobs import TENANT_NAME
from ticketplan.planner.policy.durations import parse_duration


class NotAuthentic(TicketplanError):
    """A webhook's signature or secret is missing, wrong or too old."""


class Webhook(NamedTuple):
    body: bytes
    headers: Mapping[str, str]
    """With names in lower case. A body that was saved to a file has none."""
    now: datetime


@dataclass(frozen=True)
class Heard:
    events: Sequence[Event] = ()
    poll: bool = False
    """The webhook does not tell all, so the helpdesk is to be polled now."""
    ignored: str | None = None
    """Why there is no event, in words that quote nobody."""


class Broken(NamedTuple):
    """An item of a feed that cannot be read. It is quarantined."""

    raw: bytes
    reason: str


class ChangePage(NamedTuple):
    events: Sequence[Event]
    cursor: str
    """Stored only once the events are."""
    more: bool = False
    broken: Sequence[Broken] = ()


class Snapshot(NamedTuple):
    fields: dict[str, Any]
    """In Ticketplan's names and values. A field that the helpdesk lacks is left out."""
    version: str | None = None


class Finding(NamedTuple):
    check: str
    ok: bool
    detail: str = ""
    """What is wrong, and what to do."""


@dataclass(frozen=True)
class Post:
    ticket: str
    key: str
    """The same for every try. It comes back as the `key` of the post's echo."""
    text: str
    public: bool


@dataclass(frozen=True)
class FieldChanges:
    ticket: str
    fields: dict[str, Any] = field(default_factory=dict)
    """Any of title, status, priority, team, assignee and `fields.NAME`."""
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()


def _duration_or_off(written: object) -> timedelta | None:
    return None if written is False or str(written).lower() == "off" else parse_duration(written)


class Helpdesk(BaseModel):
    """A source of tickets. On its own it stands for a helpdesk that sends native events."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    kind: str
    name: str
    """Its key in the connections file, and the `source` of its events."""
    tenant: str = Field("default", pattern=TENANT_NAME)
    secret: SecretStr | None = None
    """What its webhooks are signed with. Without one, every webhook is refused."""
    silent_after: Annotated[timedelta | None, PlainValidator(_duration_or_off)] = timedelta(days=3)
    """With no event for this long, it counts as silent. The default outlasts a weekend."""

    def verify(self, webhook: Webhook) -> None:
        """Raises NotAuthentic."""
        raise NotAuthentic("This connection takes no webhooks. Send its events to /v1/events.")

    def hear(self, webhook: Webhook) -> Heard:
        """Calls nothing, so that it also reads saved bodies. Raises InvalidEventError.

        An event has the same id however often it is delivered, and whether a webhook or a poll brings it.
        """
        return Heard(ignored="this connection takes no webhooks")

    def check(self) -> Iterator[Finding]:
        """For `connection test`. Writes nothing."""
        if type(self).verify is Helpdesk.verify:
            return
        if self.secret and self.secret.get_secret_value():
            yield Finding("webhook secret", True, f"webhooks go to /v1/webhooks/{self.name}")
        else:
            remedy = "Set `secret` to a long random text, and give the helpdesk's webhook the same."
            yield Finding("webhook secret", False, f"Without one, every webhook is refused. {remedy}")


class TwoWay(Helpdesk):
    """A helpdesk that is also polled and written to. Each method here may raise CallError."""

    private_notes: ClassVar[bool] = True

    poll_every: float = Field(60, gt=0, le=86_400)

    @property
    def polls(self) -> bool:
        return True

    @property
    def writes(self) -> bool:
        return True

    def as_read(self, field: str, value: Any) -> Any:
        """What `fetch` and the echo say once this is written. A helpdesk with three priorities has no `urgent`."""
        return value

    @abstractmethod
    def poll(self, cursor: str | None, since: datetime) -> ChangePage:
        """What happened after the cursor or, with none yet, after `since`.

        Each ticket that it touches comes with its `ticket.created`, since nothing is planned without one.
        """

    @abstractmethod
    def fetch(self, ticket: str) -> Snapshot:
        """The ticket's fields as they stand."""

    @abstractmethod
    def change(self, changes: FieldChanges, before: Snapshot) -> None:
        """Harmless to repeat. Where the helpdesk can, it fails with `retry` if the ticket is no longer as `before`."""

    @abstractmethod
    def post(self, post: Post) -> None:
        """A private note is refused rather than shown to the customer."""

    @abstractmethod
    def has_post(self, post: Post) -> bool:
        """Reads back, after an unknown outcome."""
