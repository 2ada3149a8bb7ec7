"""What a group of fields must say about itself, and what its rules are given."""

from abc import abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from ticketplan.domain.events import Stamp
from ticketplan.domain.stored import Stored
from ticketplan.planner.policy.model import Policy

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket


WORKFLOW_FIELDS = ("status", "priority", "team", "assignee")

StampedFields = dict[str, tuple[Stamp, Any]]
PolicyOf = Callable[["Ticket"], Policy]


@dataclass(frozen=True)
class ErasureScope:
    events: Collection[str] | None
    """The ids of the events to forget, or None for the whole ticket."""
    is_policy_tag: Callable[[str], bool]
    since: str = ""
    """The time of the earliest of those events."""
    call_in_doubt: bool = False

    @property
    def is_whole(self) -> bool:
        """Otherwise one person's part goes, and what others said stays."""
        return self.events is None

    def covers(self, stamp: Stamp) -> bool:
        return self.events is None or stamp[2] in self.events

    def spares_message(self, ticket: "Ticket") -> bool:
        return ticket.message is not None and not self.covers(ticket.message.stamp)

    def blank(self, stamp: Stamp) -> Stamp:
        """An event's id can be a mail's Message-ID, with an address in it."""
        return (stamp[0], stamp[1], "") if self.covers(stamp) else stamp

    def spared(self, fields: StampedFields) -> StampedFields:
        return {name: said for name, said in fields.items() if not self.covers(said[0])}

    def wordless(self, fields: StampedFields) -> StampedFields:
        kept = {name: (self.blank(at), value) for name, (at, value) in fields.items() if name in WORKFLOW_FIELDS}
        if "tags" in fields:
            stamp, tags = fields["tags"]
            kept["tags"] = (self.blank(stamp), [tag for tag in tags or () if self.is_policy_tag(tag)])
        return kept


class FieldGroup(Stored):
    """A base of `Ticket`, so the stored keys are flat."""

    @classmethod
    @abstractmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """What is left of the group. A field that is not named goes back to its default."""

    @staticmethod
    @abstractmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Pass on what the target needs, before the ticket's work is withdrawn. A field that is not named stays put."""
