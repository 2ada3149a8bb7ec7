"""What the agent has done on a ticket, and the steps that it has under way."""

from datetime import datetime
from typing import Any

from pydantic import Field

from ticketplan.domain.conversation import Conversation
from ticketplan.domain.events import Stamp
from ticketplan.domain.extraction import Value
from ticketplan.domain.stored import Stored


class Result(Stored):
    """What a call answered. It holds while the call's arguments would be the same, and until it expires."""

    fingerprint: str | None
    expires: datetime | None = None
    data: Any = None
    simulated: bool = False
    wrote: bool = False
    kept: tuple[str, ...] | None = None
    """The parts of the answer that `data` was cut down to."""
    stale: bool = False
    """Of a read: a write has gone through its connection since."""


class Bar(Stored):
    reason: str
    fingerprint: str | None
    expires: datetime | None = None


class RemainingPlan(Stored):
    """The rest of the current plan, and the facts that its next step expects to find."""

    policy: str
    steps: list[str]
    expected: dict[str, Value | None]
    hand_off: str | None = None
    causes: list[str] = Field(default_factory=list)
    reply: bool = False
    """The built-in reply is next, before the hand-off or rest."""
    unsettled: bool = False
    """Something is unmet, in doubt or waited for, so more may have to be said after the last step."""


class PendingCall(Stored):
    """A call to the outside, from its first try until it is settled."""

    action: str
    policy: str
    key: str
    """The same for every try, so that the remote can drop repeats."""
    fingerprint: str | None
    arguments: Any
    remember: dict[str, Value]
    """The agent facts that success sets, bound to the details of the moment when the call began."""
    before: dict[str, Value | None]
    once: str | None = None
    also_once: list[str] = Field(default_factory=list)
    """The further keys that it has taken."""
    undoes: list[str] = Field(default_factory=list)
    """The keys that its success frees: those of the other values of the `per` facts that it gives."""
    alias: str | None = None
    """Stands for `key` on the audit chain, where the key itself would confirm a guess at an order's number."""
    heard: int | None = None
    """The turn in which it began."""
    edit: dict[str, Any] | None = None
    """Set if the call writes an edit or a hand-off to the helpdesk: what is then applied to our own copy."""
    tries: int = 0
    forgiven: int = 0
    """The tries that an outage spoilt. They use up no attempts."""
    lease_until: datetime | None = None
    unknown: bool = False
    echoed: bool = False
    """The write has come back as an event, so it happened."""
    not_before: datetime | None = None
    after_restore: str | None = None
    """Set if the write may have been made, under another key, before the database was restored."""

    @property
    def once_keys(self) -> list[str]:
        return [self.once, *self.also_once] if self.once else []

    @property
    def open(self) -> bool:
        """The call may have had its effect, so nothing else may start."""
        return self.unknown or self.lease_until is not None

    @property
    def attempts(self) -> int:
        return self.tries - self.forgiven


class PendingWait(Stored):
    """A step that has asked the customer something. Its `gives` is judged when the answer comes."""

    until: datetime | None
    heard: int
    remember: dict[str, Value]
    shown: bool = True
    """False if its question gave way to another, as a reply asks only one."""


class PendingApproval(Stored):
    id: str
    call: str
    """The fingerprint of exactly what is approved."""
    arguments: Any
    revision: int
    policy: str
    live: bool
    role: str | None
    person: str | None
    asked_at: datetime
    until: datetime | None
    granted_by: str | None = None


class Linked(Stored):
    original: str | None = None
    """The id of the ticket that this one repeats. None if this one is the original."""
    solved: bool = False
    """Whether the original is."""


class AgentState(Stored):
    """What the agent has done and learned by acting."""

    memory: dict[str, Value] = Field(default_factory=dict)
    results: dict[str, Result] = Field(default_factory=dict)
    earlier_writes: dict[str, list[Result]] = Field(default_factory=dict)
    """Results of writes with other arguments than the present ones. Each counts again if its arguments return."""
    expired: dict[str, Result] = Field(default_factory=dict)
    """Reads that are to be made again. Facts do not see them, but calls that were built on them stay the same."""
    writes_this_turn: dict[str, int] = Field(default_factory=dict)
    barred: dict[str, Bar] = Field(default_factory=dict)
    done: list[str] = Field(default_factory=list)
    simulated: list[str] = Field(default_factory=list)
    written: dict[str, tuple[Stamp, Any]] = Field(default_factory=dict)
    """The agent's writes to fields. Each stands until an event later than all that the agent had seen."""
    moments: list[tuple[str, str]] = Field(default_factory=list)
    """The agent's own part of the timeline."""
    waits: dict[str, PendingWait] = Field(default_factory=dict)
    asked: dict[str, int] = Field(default_factory=dict)
    conversation: Conversation = Field(default_factory=Conversation)
    unsent: dict[str, Value | None] = Field(default_factory=dict)
    """The slots of `memory` that rest on a text that is still gathered, with what they held before."""
    handed_off: str | None = None
    unclaimed: bool = False
    """No person has taken the ticket since the hand-off."""
    replied: int | None = None
    """The last turn, as `heard` counts them, in which the agent said something to the customer."""
    only_notified: bool = False
    """All that it said in that turn was a stock notice, such as that of a hand-off."""
    last_reply: str | None = None
    """A hash of its text."""
    hand_offs: list[str] = Field(default_factory=list)
    """The reasons of all so far, also of those that were handed back."""
    solved_at: list[Stamp] = Field(default_factory=list)
    link: Linked | None = None
    quoted: int | None = None
    """The turn in which the answer was an article's own words, which nothing had checked against the question."""
    drafted: int | None = None
    """The turn, as `heard` counts them, in which a reply was left as a draft."""
    draft_number: int = 0
    """Rises with each. It is the number of steps that had been done by then."""
    replaced_draft: int | None = None
    """The last turn in which a waiting draft changed."""
    draft_parts: int | None = None
    """How many of the turn's newest drafts make the reply. A write outdates those before it."""

    def has_replied_in(self, turn: int) -> bool:
        """With more than a stock notice."""
        return self.replied == turn and not self.only_notified
