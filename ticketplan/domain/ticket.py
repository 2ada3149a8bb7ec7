"""Everything that is known about one ticket. It is stored as one JSON document."""

from datetime import datetime
from typing import Any, Literal

from ticketplan.domain.agent_state import AgentState
from ticketplan.domain.async_steps import AsyncStep
from ticketplan.domain.events import Stamp
from ticketplan.domain.field_groups.agent import AgentFields, WorkFields
from ticketplan.domain.field_groups.base import FieldGroup
from ticketplan.domain.field_groups.helpdesk import NEVER, HelpdeskFields, MergeFields, ParticipantFields, TimeFields
from ticketplan.domain.field_groups.messages import MessageFields, ReadingFields
from ticketplan.domain.field_groups.staff import ControlFields, StaffFields
from ticketplan.domain.keys import key_of
from ticketplan.domain.wait_queues import EVERY_STEP

TicketState = Literal["working", "done", "waiting", "handed_off", "parked"]


class Ticket(
    HelpdeskFields,
    ParticipantFields,
    TimeFields,
    MergeFields,
    MessageFields,
    ReadingFields,
    ControlFields,
    StaffFields,
    AgentFields,
    WorkFields,
):
    """A new field goes in one of the groups, beside the rules for its erasure and for a merge."""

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
    def real_agenda(self) -> AgentState:
        return self.before_simulation if self.before_simulation and self.shadowed is not None else self.agenda

    @property
    def is_inactive(self) -> bool:
        """The agent plans nothing for it."""
        return self.cancelled or self.backlog or self.merged is not None

    @property
    def is_with_people(self) -> bool:
        return bool(self.agenda.handed_off) or self.taken_over or self.is_inactive or self.solved_by_others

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
    def is_resolved(self) -> bool:
        """The agent has settled it, and no person had a part. Routing or acknowledging it settles nothing."""
        agenda, talk = self.agenda, self.agenda.conversation
        if talk.with_staff or agenda.hand_offs or self.handed_back or self.corrections or self.is_with_people:
            return False
        if self.standing != "done" or self.shadowed is not None:
            return False
        if any(one.status in ("open", "handed_off") for one in talk.requests):
            return False
        return self.is_solved or (bool(talk.requests) and not talk.owed and self.unanswered_since is None)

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
        if not (self.agenda.waits or self.approvals or self.missions or self.agenda.conversation.question):
            return self.clocks_change_at
        ends = [one.until for waiting in (self.agenda.waits, self.approvals) for one in waiting.values()]
        ends += [question.until] if (question := self.agenda.conversation.question) else []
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
        is_asking = self.agenda.conversation.unclear or self.fields()["status"] == "pending"
        waiting = self.created is None or awaited or is_asking
        return "waiting" if waiting else "done"


FIELD_GROUPS = [group for group in Ticket.__bases__ if issubclass(group, FieldGroup)]
