"""What the agent has done on the ticket, and what it has under way. The engine keeps these fields."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from ticketplan.domain.agent_state import AgentState, Linked, PendingCall, RemainingPlan
from ticketplan.domain.async_steps import AsyncStep, Thread
from ticketplan.domain.drafts import Advice
from ticketplan.domain.extraction import Value
from ticketplan.domain.field_groups.base import WORKFLOW_FIELDS, ErasureScope, FieldGroup, PolicyOf
from ticketplan.domain.stored import Stored
from ticketplan.domain.wait_queues import WaitEntry
from ticketplan.planner.policy.model import Policy

if TYPE_CHECKING:
    from ticketplan.domain.ticket import Ticket


class ShadowResult(Stored):
    """What an action in shadow would have done, for `report` to hold against what people did."""

    fields: dict[str, Any] = Field(default_factory=dict)
    replied: bool = False

    def without_words(self) -> "ShadowResult":
        fields = {name: value for name, value in self.fields.items() if name in WORKFLOW_FIELDS}
        return ShadowResult(fields=fields, replied=self.replied)


class AgentFields(FieldGroup):
    """What the agent has done and learned, for real or in a simulation."""

    agenda: AgentState = Field(default_factory=AgentState)
    before_simulation: AgentState | None = None
    """The agent's state as it was when a dry run first held back a write. A live run goes on from there."""
    shadowed: int | None = None
    """Set while all that the agent does here is simulated: the last turn that it has worked so."""
    shadow: dict[str, ShadowResult] | None = None
    """By action. None if the ticket was never worked in shadow."""
    facts: dict[str, Value | None] = Field(default_factory=dict)
    not_again: list[str] = Field(default_factory=list)
    """Outside writes that stay barred, because what kept them from being repeated was erased."""
    found_unmade: list[str] = Field(default_factory=list)
    """Writes that were in doubt after a restore, and turned out not to have been made."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        return cls(
            agenda=_erased_state(ticket.agenda, ticket, scope),
            before_simulation=ticket.before_simulation and _erased_state(ticket.before_simulation, ticket, scope),
            shadowed=ticket.shadowed,
            shadow=ticket.shadow and {name: result.without_words() for name, result in ticket.shadow.items()},
            facts=ticket.facts,
            not_again=ticket.not_again,
        )

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """What was done for an order stays done, and so does what an original did for its incident, such as paging."""
        target.inherit_memory(ticket, policy_of(ticket))
        if ticket.is_original:
            target.agenda.link = Linked()

    def inherit_memory(self, merged: "Ticket", policy: Policy) -> None:
        """`policy` is the merged ticket's. This is done again when a write of its that was out has been settled."""
        for slot, value in (merged.before_simulation or merged.agenda).memory.items():
            fact = policy.facts.get(slot.partition("@")[0])
            if fact and not fact.reset and (merged.is_original or fact.per):
                for agenda in self.agendas:
                    agenda.memory.setdefault(slot, value)

    @property
    def agendas(self) -> list[AgentState]:
        """What a customer or a person does holds both in a simulation and after it."""
        return [self.agenda, self.before_simulation] if self.before_simulation else [self.agenda]

    @property
    def is_original(self) -> bool:
        """Other tickets may be linked to it as its duplicates."""
        return self.agenda.link is not None and self.agenda.link.original is None


class WorkFields(FieldGroup):
    """The plan, and the steps that are under way."""

    course: RemainingPlan | None = None
    steps_this_turn: int = 0
    work: str | None = None
    intent: PendingCall | None = None
    holds: dict[str, WaitEntry] = Field(default_factory=dict)
    advice: dict[str, Advice] = Field(default_factory=dict)
    """By action, until its step has ended."""
    missions: dict[str, AsyncStep] = Field(default_factory=dict)
    """By action."""
    beside: dict[str, str] = Field(default_factory=dict)
    """The asynchronous steps' work, which goes on beside the ticket's own: each row's key, with the work's id."""
    threads: dict[str, Thread] = Field(default_factory=dict)
    """By connection."""

    @classmethod
    def after_erasure(cls, ticket: "Ticket", scope: ErasureScope) -> Self:
        """All may quote the text and goes, apart from the bare fact of a write whose outcome is unknown."""
        return cls(intent=_without_words(ticket.intent) if ticket.intent and scope.call_in_doubt else None)

    @staticmethod
    def merge(ticket: "Ticket", target: "Ticket", policy_of: PolicyOf) -> None:
        """Nothing moves: the work is withdrawn, and a write that is out is settled where it began."""


def _erased_state(agenda: AgentState, ticket: "Ticket", scope: ErasureScope) -> AgentState:
    """Memory stays, as it is what stops a second refund. Its slots for an order are sealed elsewhere."""
    standing = {
        name: write
        for name, write in agenda.written.items()
        if name not in ticket.reported or write[0] >= ticket.reported[name][0]
    }
    # A write bears the newest stamp that the agent had seen, so an older one cannot quote what is erased.
    earlier = {name: write for name, write in standing.items() if write[0][0] < scope.since}
    return AgentState(
        memory={slot: value for slot, value in agenda.memory.items() if "@" not in slot},
        writes_this_turn=agenda.writes_this_turn,
        done=agenda.done,
        simulated=agenda.simulated,
        written=scope.wordless(standing) | earlier,
        moments=agenda.moments,
        waits={} if scope.is_whole else agenda.waits,
        conversation=agenda.conversation.after_erasure(),
        asked=agenda.asked,
        handed_off=agenda.handed_off,
        unclaimed=agenda.unclaimed,
        replied=agenda.replied,
        only_notified=agenda.only_notified,
        hand_offs=agenda.hand_offs,
        solved_at=[scope.blank(stamp) for stamp in agenda.solved_at],
        link=agenda.link,
        draft_number=agenda.draft_number,
    )


def _without_words(intent: PendingCall) -> PendingCall:
    """It cannot be sent again, but a person can still say whether it happened, and until then nothing else starts."""
    kept = intent.model_dump(include={"action", "policy", "key", "remember", "before", "heard", "tries"})
    kept |= intent.model_dump(include={"once", "also_once", "undoes", "alias", "after_restore"})
    edit = intent.edit and {"fields": {}, "hand_off": intent.edit.get("hand_off")}
    return PendingCall(**kept, fingerprint=None, arguments=None, edit=edit, unknown=True)
