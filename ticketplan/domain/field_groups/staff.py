"""What staff have decided about the ticket, and what they are asked or told."""

from datetime import datetime
from typing import TYPE_CHECKING, Self

from pydantic import Field

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.extraction import Value
from ticketplan.domain.field_groups.base import ErasureScope, FieldGroup, PolicyOf
from ticketplan.domain.stored import Stored

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket


class Correction(Stored):
    value: Value
    by: str
    heard: int
    text_at: str
    circumstances: str
    answers: bool = False
    """It was the answer to a question."""


class Notice(Stored):
    """Word to staff that is still to be sent."""

    id: str
    connection: str
    about: str
    text: str
    role: str | None = None
    person: str | None = None
    tries: int = 0
    not_before: datetime | None = None
    lease_until: datetime | None = None

    @property
    def due(self) -> datetime | None:
        return self.lease_until or self.not_before


class Release(Stored):
    """A draft that a person has read, and perhaps edited, and that is to go out as their reply."""

    action: str
    text: str
    by: str
    revision: int
    draft: int | None = None


class ControlFields(FieldGroup):
    """Whether the agent works on the ticket, and under which policy."""

    live: bool = True
    pinned_policy: str | None = None
    backlog: bool = False
    """It is from before the agent's time, and stays with people until the customer writes again."""
    taken_over: bool = False
    taken_by: str | None = None
    handed_back: str = ""
    """The time of the newest event when the ticket was last handed back. An older reply takes nothing over."""
    cancelled: bool = False
    parked: str | None = None
    erased: bool = False
    """Some or all of its text was erased. With no customer message left, it sleeps until the next."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        return cls(
            live=ticket.live,
            pinned_policy=ticket.pinned_policy,
            backlog=ticket.backlog,
            taken_over=ticket.taken_over,
            taken_by=ticket.taken_by,
            handed_back=ticket.handed_back,
            cancelled=ticket.cancelled,
            parked=ticket.parked,
            erased=True,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Nothing moves: the target stays with whoever has it."""


class StaffFields(FieldGroup):
    """What waits for a person, and what a person has answered."""

    approvals: dict[str, PendingApproval] = Field(default_factory=dict)
    questions: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    """The unsure facts that a person has been asked about, with their plausible values."""
    corrections: dict[str, Correction] = Field(default_factory=dict)
    release: Release | None = None
    held_draft: str | None = None
    """A draft that failed its check, as the note of the hand-off that is still to come."""
    hand_off_due: str | None = None
    """The reason for a hand-off that is to come even if people have the ticket."""
    notices: list[Notice] = Field(default_factory=list)
    notifying: bool = False
    """The ticket's work is only to send its notices."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """Approvals, drafts and notices go, since any may quote the text."""
        return cls() if scope.is_whole else cls(corrections=ticket.corrections, hand_off_due=ticket.hand_off_due)

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """What was asked is withdrawn, and a person hears of an approval that is lost that way."""
        if ticket.approvals:
            target.hand_off_due = "approval_withdrawn"
