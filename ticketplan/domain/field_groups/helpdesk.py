"""What events have said of the ticket and its people, and when. The fold keeps these fields."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from ticketplan.domain.events import Stamp
from ticketplan.domain.extraction import Value
from ticketplan.domain.field_groups.base import WORKFLOW_FIELDS, ErasureScope, FieldGroup, PolicyOf
from ticketplan.domain.stored import Stored

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket

NEVER: Stamp = ("", "", "")


class Restamped(Stored):
    """An event that was placed by its arrival, as it stated no time or a wrong one."""

    at: datetime
    stated: datetime | None = None


class HelpdeskFields(FieldGroup):
    """The ticket as its source has it."""

    source: str
    subject: str
    created: Stamp | None = None
    body: str = ""
    reported: dict[str, tuple[Stamp, Any]] = Field(default_factory=dict)
    """Fields as events gave them. A custom field's name is `fields.NAME`."""
    claimed: dict[str, Stamp] = Field(default_factory=dict)
    """Fields that a person changed."""
    sent_at: dict[str, str] = Field(default_factory=dict)
    """When the agent last wrote each field to the helpdesk."""
    disputed: dict[str, tuple[Stamp, Any]] = Field(default_factory=dict)
    """Fields as they would be if the events that may be newer than they are dated were so."""
    message_ids: list[str] = Field(default_factory=list)

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """The workflow's fields and the policy's own tags stay, as they quote nobody."""
        reported = scope.spared(ticket.reported)
        stays = {*reported, *WORKFLOW_FIELDS, "title", "tags"}
        return cls(
            source=ticket.source,
            subject=ticket.subject,
            created=ticket.created and scope.blank(ticket.created),
            body="" if scope.is_whole else ticket.body,
            reported=scope.wordless(ticket.reported) | reported,
            claimed={name: scope.blank(at) for name, at in ticket.claimed.items() if name in stays},
            sent_at={name: at for name, at in ticket.sent_at.items() if name in stays},
            disputed=scope.spared(ticket.disputed),
            message_ids=ticket.message_ids,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Nothing moves: the helpdesk reports the target's fields itself."""


class ParticipantFields(FieldGroup):
    """Who is on the customer's side."""

    requester_id: str | None = None
    requester_email: str | None = None
    dry_requester: dict[str, Any] = Field(default_factory=dict)
    """What is said of the customer and must stay out of their record: by a dry run, or of someone with no address
    whose id is another person's in another source."""
    first_cc: list[str] = Field(default_factory=list)
    cc: tuple[Stamp, list[str]] | None = None
    voices: dict[str, bool] = Field(default_factory=dict)
    """Customers other than the requester who have written, and whether a person has let them in."""
    recipients: list[str] = Field(default_factory=list)

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        if scope.is_whole:
            return cls()
        return cls(
            requester_id=ticket.requester_id,
            requester_email=ticket.requester_email,
            dry_requester=ticket.dry_requester,
            first_cc=ticket.first_cc,
            cc=ticket.cc and (scope.blank(ticket.cc[0]), ticket.cc[1]),
            voices=ticket.voices,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Nothing moves: a merge lets nobody in on the target."""


class TimeFields(FieldGroup):
    """When things happened, and what the clocks make of it."""

    latest: Stamp = NEVER
    restamped: list[Restamped] = Field(default_factory=list)
    history_until: str = ""
    """The time of the newest event that was old when it arrived."""
    undated: bool = False
    """After a restore it got an event that states no time, and that may be an old one sent again."""
    timeline: list[tuple[str, str]] = Field(default_factory=list)
    """The times and kinds of the events that SLA clocks and timers count from."""
    field_history: list[tuple[str, str, str | None]] = Field(default_factory=list)
    """When each field that a timer's `while` can name took which value."""
    solved_at: list[Stamp] = Field(default_factory=list)
    clocks: dict[str, Value | None] = Field(default_factory=dict)
    """The SLA, its targets and the timers, as the audit log last had them."""
    clocks_change_at: datetime | None = None

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """Times stay. With no customer message left, no clock wakes the ticket."""
        return cls(
            latest=scope.blank(ticket.latest),
            restamped=ticket.restamped,
            history_until=ticket.history_until,
            undated=ticket.undated,
            timeline=ticket.timeline,
            field_history=ticket.field_history,
            solved_at=[scope.blank(stamp) for stamp in ticket.solved_at],
            clocks=ticket.clocks,
            clocks_change_at=ticket.clocks_change_at if scope.spares_message(ticket) else None,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Nothing moves: the target keeps its own clocks."""


class MergeFields(FieldGroup):
    """What the ticket was merged into, and what was merged into it."""

    merged: tuple[Stamp, str] | None = None
    """When, and into which ticket of its source."""
    ancestors: list[str] = Field(default_factory=list)
    """The tickets that were merged into it. It inherits their `per` facts and their denials."""
    inheriting: list[str] = Field(default_factory=list)
    """Those of them that had a write out, whose outcome is still to be inherited."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        merged = ticket.merged and (scope.blank(ticket.merged[0]), ticket.merged[1])
        return cls(merged=merged, ancestors=ticket.ancestors, inheriting=ticket.inheriting)

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        target.ancestors = list(dict.fromkeys([*target.ancestors, ticket.subject, *ticket.ancestors]))

    def await_writes_of(self, merged: "Ticket") -> None:
        """The rest of the merge. Only once its work is withdrawn is it known whether a write is still out."""
        self.inheriting += [merged.subject] * merged.has_open_write + merged.inheriting
