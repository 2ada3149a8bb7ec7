"""What customers have written, and what the model has read in it."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, JsonValue

from ticketplan.domain.conversation import Receipt
from ticketplan.domain.events import Stamp
from ticketplan.domain.extraction import Reading
from ticketplan.domain.field_groups.base import ErasureScope, FieldGroup, PolicyOf
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.stored import Stored

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket


class CustomerText(Stored):
    stamp: Stamp
    text: str
    or_at: Stamp | None = None
    """Set if it is dated before a message that came earlier: its place if it is in truth the later one."""
    receipt: Receipt | None = None


class CustomerMessage(CustomerText):
    """`text` is what the model reads: for a ticket's first message, the title and the body."""

    body: str
    author: dict[str, Any]
    attachments: list[dict[str, Any]] = Field(default_factory=list)


class DatedReading(Stored):
    stamp: Stamp
    reading: Reading


class FactReadings(Stored):
    """The readings that can still matter. Each slot keeps its newest, so the order of arrival does not count."""

    newest: DatedReading
    sure: DatedReading | None = None
    """The newest confident reading that is not the fact's default."""
    unsure: DatedReading | None = None
    late: DatedReading | None = None
    """What the messages say that may be newer than they are dated."""

    def note_late(self, at: Stamp, reading: Reading) -> None:
        earlier = self.late
        others = earlier.reading.plausible if earlier and not (self.sure and self.sure.stamp > earlier.stamp) else ()
        plausible = tuple(dict.fromkeys((reading.value, *reading.plausible, *others)))
        self.late = DatedReading(stamp=at, reading=reading.model_copy(update={"plausible": plausible}))


class Mention(Stored):
    stamp: Stamp
    matches: tuple[str, ...]
    """The words. There are none once the customer has denied them."""
    values: tuple[tuple[JsonValue, ...], ...] = ()
    """What each match may mean, unless that is its own words."""
    many: bool = False


class Denial(Stored):
    """It is kept for an earlier message that arrives after it."""

    stamp: Stamp
    values: tuple[JsonValue, ...]


class MessageFields(FieldGroup):
    """The customer's newest message, and whether it has had an answer."""

    message: CustomerMessage | None = None
    unvouched: Stamp | None = None
    """The newest earlier message that the newest's author is not known to have written."""
    language: str | None = None
    """Of the newest message that stated or plainly showed one."""
    text_revision: int = 0
    heard: int = 0
    """How many customer messages have begun a new turn."""
    unanswered: bool = False
    """The newest message has led to no step yet."""
    unanswered_since: str | None = None
    """The customer waits for an answer. An acknowledgement is none."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        spared = scope.spares_message(ticket)
        return cls(
            message=ticket.message if spared else None,
            unvouched=None if scope.is_whole else ticket.unvouched and scope.blank(ticket.unvouched),
            text_revision=ticket.text_revision,
            heard=ticket.heard,
            unanswered=ticket.unanswered and spared,
            unanswered_since=None if scope.is_whole else ticket.unanswered_since,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Whoever waited for this ticket now waits for that one. A message that comes later moves as an event."""
        is_open = ticket.asking or ticket.agenda.conversation.is_open
        waited = ticket.unanswered_since or (ticket.message.stamp[0] if is_open and ticket.message else None)
        target.unanswered_since, ticket.unanswered_since = target.unanswered_since or waited, None


class ReadingFields(FieldGroup):
    """What the NLP service has answered, and what it is still to read."""

    unread: list[CustomerText] = Field(default_factory=list)
    read_with: str | None = None
    """The hash of the questions that were last put to the NLP service."""
    unreadable: Stamp | None = None
    needs_a_reader: bool = False
    """A text could not be read, and the hand-off for it is still to come."""
    readings: dict[str, FactReadings] = Field(default_factory=dict)
    mentions: dict[str, Mention] = Field(default_factory=dict)
    denials: dict[str, list[Denial]] = Field(default_factory=dict)
    embedding: Embedding | None = None

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """Where others' messages stay, so do the readings: they are fact values, which the chain holds anyway."""
        if scope.is_whole:
            return cls()
        readings = {name: known.model_copy(deep=True) for name, known in ticket.readings.items()}
        for known in readings.values():
            for heard in filter(None, (known.newest, known.sure, known.unsure, known.late)):
                heard.stamp = scope.blank(heard.stamp)
        return cls(
            unread=[text for text in ticket.unread if not scope.covers(text.stamp)],
            read_with=ticket.read_with,
            unreadable=ticket.unreadable and scope.blank(ticket.unreadable),
            needs_a_reader=ticket.needs_a_reader,
            readings=readings,
            mentions={name: said for name, said in ticket.mentions.items() if not scope.covers(said.stamp)},
            denials={name: [d for d in some if not scope.covers(d.stamp)] for name, some in ticket.denials.items()},
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """The customer may have taken a request back on the other ticket, so that stays plausible."""
        for name, theirs in ticket.readings.items():
            fact, ours = policy_of(target).facts.get(name), target.readings.get(name)
            if fact and fact.sticky and ours and theirs.sure and theirs.sure.stamp > ours.newest.stamp:
                ours.note_late(theirs.sure.stamp, theirs.sure.reading)
