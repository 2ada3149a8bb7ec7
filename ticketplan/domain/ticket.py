"""Everything that is known about one ticket. It is stored as one JSON document."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ticketplan.domain.agent_state import AgentState, PendingApproval, PendingCall, RemainingPlan
from ticketplan.domain.async_steps import AsyncStep, Thread
from ticketplan.domain.drafts import Advice
from ticketplan.domain.events import Stamp
from ticketplan.domain.extraction import Reading, Value
from ticketplan.domain.keys import key_of
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.stored import Stored
from ticketplan.domain.wait_queues import EVERY_STEP, WaitEntry

NEVER: Stamp = ("", "", "")

TicketState = Literal["working", "done", "waiting", "handed_off", "parked"]


class Restamped(Stored):
    """An event that was placed by its arrival, as it stated no time or a wrong one."""

    at: datetime
    stated: datetime | None = None


class CustomerText(Stored):
    stamp: Stamp
    text: str
    or_at: Stamp | None = None
    """Set if it is dated before a message that came earlier: its place if it is in truth the later one."""


class CustomerMessage(CustomerText):
    """`text` is what the model reads: for a ticket's first message, the title and the body."""

    body: str
    author: dict[str, Any]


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


class Mention(Stored):
    stamp: Stamp
    matches: tuple[str, ...]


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


class ShadowResult(Stored):
    """What an action in shadow would have done, for `report` to hold against what people did."""

    fields: dict[str, Any] = Field(default_factory=dict)
    replied: bool = False


class Ticket(Stored):
    source: str
    subject: str

    created: Stamp | None = None
    body: str = ""
    requester_id: str | None = None
    requester_email: str | None = None
    reported: dict[str, tuple[Stamp, Any]] = Field(default_factory=dict)
    """Fields as events gave them. A custom field's name is `fields.NAME`."""
    claimed: dict[str, Stamp] = Field(default_factory=dict)
    """Fields that a person changed."""
    sent_at: dict[str, str] = Field(default_factory=dict)
    """When the agent last wrote each field to the helpdesk."""
    first_cc: list[str] = Field(default_factory=list)
    cc: tuple[Stamp, list[str]] | None = None
    voices: dict[str, bool] = Field(default_factory=dict)
    """Customers other than the requester who have written, and whether a person has let them in."""
    message_ids: list[str] = Field(default_factory=list)
    recipients: list[str] = Field(default_factory=list)
    merged: tuple[Stamp, str] | None = None
    """When, and into which ticket of its source."""
    ancestors: list[str] = Field(default_factory=list)
    """The tickets that were merged into it. It inherits their `per` facts and their denials."""
    inheriting: list[str] = Field(default_factory=list)
    """Those of them that had a write out, whose outcome is still to be inherited."""
    backlog: bool = False
    """It is from before the agent's time, and stays with people until the customer writes again."""
    taken_over: bool = False
    taken_by: str | None = None
    handed_back: str = ""
    """The time of the newest event when the ticket was last handed back. An older reply takes nothing over."""
    cancelled: bool = False
    timeline: list[tuple[str, str]] = Field(default_factory=list)
    """The times and kinds of the events that SLA clocks and timers count from."""
    solved_at: list[Stamp] = Field(default_factory=list)
    latest: Stamp = NEVER
    restamped: list[Restamped] = Field(default_factory=list)
    history_until: str = ""
    """The time of the newest event that was old when it arrived."""
    disputed: dict[str, tuple[Stamp, Any]] = Field(default_factory=dict)
    """Fields as they would be if the events that may be newer than they are dated were so."""

    message: CustomerMessage | None = None
    unvouched: Stamp | None = None
    """The newest earlier message that the newest's author is not known to have written."""
    unanswered_since: str | None = None
    """The customer waits for an answer. An acknowledgement is none."""
    text_revision: int = 0
    heard: int = 0
    """How many customer messages have begun a new turn."""
    unread: list[CustomerText] = Field(default_factory=list)
    read_with: str | None = None
    """The hash of the questions that were last put to the NLP service."""
    unreadable: Stamp | None = None
    needs_a_reader: bool = False
    """A text could not be read, and the hand-off for it is still to come."""
    readings: dict[str, FactReadings] = Field(default_factory=dict)
    mentions: dict[str, Mention] = Field(default_factory=dict)
    embedding: Embedding | None = None
    advice: dict[str, Advice] = Field(default_factory=dict)
    """By action, until its step has ended."""
    held_draft: str | None = None
    """A draft that failed its check, as the note of the hand-off that is still to come."""
    hand_off_due: str | None = None
    """The reason for a hand-off that is to come even if people have the ticket."""
    release: Release | None = None

    live: bool = True
    dry_requester: dict[str, Any] = Field(default_factory=dict)
    """What is said of the customer and must stay out of their record: by a dry run, or of someone with no address
    whose id is another person's in another source."""
    pinned_policy: str | None = None
    agenda: AgentState = Field(default_factory=AgentState)
    before_simulation: AgentState | None = None
    """The agent's state as it was when a dry run first held back a write. A live run goes on from there."""
    shadowed: int | None = None
    """Set while all that the agent does here is simulated: the last turn that it has worked so."""
    shadow: dict[str, ShadowResult] | None = None
    """By action. None if the ticket was never worked in shadow."""
    holds: dict[str, WaitEntry] = Field(default_factory=dict)
    approvals: dict[str, PendingApproval] = Field(default_factory=dict)
    questions: dict[str, tuple[Value, ...]] = Field(default_factory=dict)
    """The unsure facts that a person has been asked about, with their plausible values."""
    corrections: dict[str, Correction] = Field(default_factory=dict)
    notices: list[Notice] = Field(default_factory=list)
    notifying: bool = False
    """The ticket's work is only to send its notices."""
    clocks: dict[str, Value | None] = Field(default_factory=dict)
    """The SLA, its targets and the timers, as the audit log last had them."""
    clocks_change_at: datetime | None = None
    unanswered: bool = False
    """The newest message has led to no step yet."""
    steps_this_turn: int = 0
    course: RemainingPlan | None = None
    intent: PendingCall | None = None
    work: str | None = None
    missions: dict[str, AsyncStep] = Field(default_factory=dict)
    """By action."""
    beside: dict[str, str] = Field(default_factory=dict)
    """The asynchronous steps' work, which goes on beside the ticket's own: each row's key, with the work's id."""
    threads: dict[str, Thread] = Field(default_factory=dict)
    """By connection."""
    parked: str | None = None
    facts: dict[str, Value | None] = Field(default_factory=dict)
    erased: bool = False
    """Some or all of its text was erased. With no customer message left, it sleeps until the next."""
    not_again: list[str] = Field(default_factory=list)
    """Outside writes that stay barred, because what kept them from being repeated was erased."""
    undated: bool = False
    """After a restore it got an event that states no time, and that may be an old one sent again."""
    found_unmade: list[str] = Field(default_factory=list)
    """Writes that were in doubt after a restore, and turned out not to have been made."""

    @property
    def key(self) -> str:
        return key_of(self.source, self.subject)

    @property
    def is_blank(self) -> bool:
        """Nothing has been taken in for it."""
        return self.latest == NEVER and not self.ancestors

    @property
    def newest_is_unreadable(self) -> bool:
        return self.message is not None and self.unreadable == self.message.stamp

    @property
    def reported_status(self) -> str | None:
        """What the events say, whatever the agent has written since."""
        return self.reported["status"][1] if "status" in self.reported else None

    def waiting_steps(self) -> list[str]:
        unapproved = (name for name, approval in self.approvals.items() if not approval.granted_by)
        held = (name for name, hold in self.holds.items() if not hold.called and name != EVERY_STEP)
        return [*self.agenda.waits, *unapproved, *held, *self.missions]

    @property
    def agendas(self) -> list[AgentState]:
        """What a customer or a person does holds both in a simulation and after it."""
        return [self.agenda, self.before_simulation] if self.before_simulation else [self.agenda]

    @property
    def real_agenda(self) -> AgentState:
        return self.before_simulation if self.before_simulation and self.shadowed is not None else self.agenda

    @property
    def is_inactive(self) -> bool:
        """The agent plans nothing for it."""
        return self.cancelled or self.backlog or self.merged is not None

    @property
    def ended_async_step(self) -> AsyncStep | None:
        """Its step is still to be settled, even if the agent has stopped."""
        return next((async_step for async_step in self.missions.values() if async_step.ending), None)

    @property
    def has_draft(self) -> bool:
        return self.agenda.drafted == self.heard and not self.taken_over

    @property
    def is_solved(self) -> bool:
        return self.fields(real=True)["status"] in ("solved", "closed")

    @property
    def has_open_write(self) -> bool:
        calling = self.intent is not None and self.intent.open and self.intent.edit is None
        return calling or any(async_step.writes for async_step in self.missions.values())

    @property
    def solved_by_others(self) -> bool:
        """It holds until the customer writes again or, if it was reopened meanwhile, until it is handed back."""
        said = self.message.stamp if self.message else NEVER
        if self.is_solved:
            if self.reported_status not in ("solved", "closed"):
                return False
        elif not (self.message and any(at >= said and at[0] > self.handed_back for at in self.solved_at)):
            return False
        # A helpdesk reports the agent's own solving back, and the agent's plan may go on from there.
        is_own = any(at >= said for at in self.real_agenda.solved_at)
        return not is_own or self.belongs_to_a_person("status")

    @property
    def sending(self) -> dict[str, Any]:
        """The fields that are on their way to the helpdesk."""
        return self.intent.edit["fields"] if self.intent and self.intent.edit else {}

    @property
    def holder(self) -> str | None:
        """Whose load it counts towards. An assignment counts from when it is on its way to the helpdesk."""
        assignee = self.sending.get("assignee") or self.fields(real=True).get("assignee")
        return assignee.strip().lower()[:500] if assignee and not (self.merged or self.is_solved) else None

    @property
    def asking(self) -> bool:
        """A person is being waited for."""
        return bool(self.questions) or any(not approval.granted_by for approval in self.approvals.values())

    @property
    def alarm(self) -> datetime | None:
        """When time alone next changes something."""
        if self.merged or self.backlog:
            return None
        if not (self.agenda.waits or self.approvals or self.missions):
            return self.clocks_change_at
        ends = [one.until for waiting in (self.agenda.waits, self.approvals) for one in waiting.values()]
        ends += [moment for async_step in self.missions.values() for moment in async_step.alarms]
        return min(filter(None, (self.clocks_change_at, *ends)), default=None)

    def fields(self, *, real: bool = False) -> dict[str, Any]:
        """The fields as they stand now. With `real`, without what the agent wrote in shadow."""
        stamped = dict(self.reported)
        for name, write in (self.real_agenda if real else self.agenda).written.items():
            if name not in stamped or write[0] >= stamped[name][0]:
                stamped[name] = write
        values = {"status": "new", "priority": "normal", "tags": []} | {name: w[1] for name, w in stamped.items()}
        # Derived rather than stored, so that it does not depend on which event arrived first.
        if values["status"] in ("pending", "solved") and self.message and self.message.stamp > stamped["status"][0]:
            values["status"] = "open"
        return values

    def belongs_to_a_person(self, field: str) -> bool:
        if field not in self.claimed:
            return False
        # A status describes one turn of the conversation; the customer's next message begins another.
        return field != "status" or self.message is None or self.claimed[field] > self.message.stamp

    def write(self, field: str, value: Any) -> None:
        """Change a field in the agent's name."""
        self.agenda.written[field] = (self.latest, value)
        if field == "status":
            self.note_status(value, self.latest, own=True)

    def note_answer(self) -> None:
        """The agent has answered. What it does in shadow reaches nobody, and a text that is unread is not answered."""
        if self.shadowed is None and not self.unread:
            self.unanswered_since = None

    def note_status(self, status: str, stamp: Stamp, *, own: bool = False) -> None:
        """The agent's own stand in its state, so that a simulated one is forgotten with the simulation."""
        keeper = self.agenda if own else self
        if status in ("solved", "closed"):
            keeper.solved_at = sorted({*keeper.solved_at, stamp})[-8:]

    @property
    def solvings(self) -> list[Stamp]:
        return [*self.solved_at, *self.agenda.solved_at]

    @property
    def standing(self) -> TicketState:
        if self.parked:
            return "parked"
        if self.work or any(async_step.is_busy for async_step in self.missions.values()):
            return "working"
        if self.merged:
            return "done"
        if self.agenda.handed_off or self.taken_over or self.is_inactive:
            return "handed_off"
        awaited = self.asking or self.agenda.waits or self.holds or self.has_draft or self.missions
        waiting = self.created is None or awaited or self.fields()["status"] == "pending"
        return "waiting" if waiting else "done"
