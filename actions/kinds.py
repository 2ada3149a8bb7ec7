"""The hooks of a kind of action, and the two bases for plug-ins: edits of the ticket, and calls to the outside.

A kind is a pydantic model. Its fields are what the policy writes under its name.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ticketplan.actions.connections import Connection
from ticketplan.actions.drafting import Drafting
from ticketplan.connectors.base import Helpdesk
from ticketplan.domain.async_steps import Thread
from ticketplan.domain.events import Changes
from ticketplan.domain.fold import changed_fields
from ticketplan.domain.guard_results import GuardResult
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.sanitiser import clean_json, clean_text
from ticketplan.planner.expressions.evaluator import TemplateError, render_tree

if TYPE_CHECKING:
    from ticketplan.engine.context import Step

Scope = Mapping[str, Any]


@dataclass(frozen=True)
class Change:
    fields: dict[str, Any] = field(default_factory=dict)
    """Ticket fields as a `ticket.updated` event would give them."""
    text: str | None = None
    """A reply if the kind speaks to the customer, and otherwise a private note."""


class Kind(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind_name: ClassVar[str] = ""
    """Its key under `do`. A plug-in's is the name of its entry point."""

    calls_out: ClassVar[bool] = False
    """It is a `Call`, and so runs between two transactions."""

    edits_ticket: ClassVar[bool] = False
    """Its change is written back to the helpdesk."""

    speaks_to_customer: ClassVar[bool] = False
    """Such a step is barred once a person has the ticket."""

    tells_staff: ClassVar[bool] = False

    @property
    def is_response(self) -> bool:
        """It stops the SLA's response clocks."""
        return False

    @property
    def only_reads(self) -> bool:
        """Such a step runs in shadow mode too, and outdates no correction."""
        return False

    @property
    def writes_outside(self) -> bool:
        return False

    @property
    def drafting(self) -> Drafting | None:
        """Set if a model writes its text."""
        return None

    @property
    def kept_parts(self) -> tuple[str, ...] | None:
        """The parts of its result that are stored, or None for all."""
        return None

    def goes_through(self, connection: str | None) -> bool:
        """A write through that connection may outdate what it has read."""
        return False

    def overrides_a_person(self, step: "Step") -> bool:
        """It would change a field that a person has set."""
        return False

    def check_step(self, step: "Step") -> GuardResult | None:
        """The kind's own guard. It changes nothing, and comes before any approval, since that is for the very text."""
        return None

    def preview_step(self, step: "Step") -> Any:
        """What an approver is shown."""
        return None

    def prepare_step(self, step: "Step") -> Change | GuardResult:
        """What the step changes on the ticket, once the guards have passed. It may reserve what it needs."""
        return Change()

    def apply_step(self, step: "Step") -> dict[str, Any] | None:
        """The effect of a kind that is neither an edit nor a call; for those two it is not sure to run.

        It gives what it has found, if anything. That goes into the audit record, and counts as real in shadow mode too.
        """
        return None


class Edit(Kind):
    """Runs inside the ticket's transaction, so it happens exactly once. It must do no I/O."""

    edits_ticket: ClassVar[bool] = True

    @abstractmethod
    def change(self, scope: Scope) -> Change:
        """`scope` is what templates see: ticket, requester, message, details, results and facts."""

    def overrides_a_person(self, step: "Step") -> bool:
        if not (ticket := step.ctx.ticket).claimed:
            return False
        try:
            changes, now = self.prepare_step(step).fields, ticket.fields()
        except TemplateError:
            return False
        return any(ticket.belongs_to_a_person(name) and now.get(name) != value for name, value in changes.items())

    def preview_step(self, step: "Step") -> Any:
        return asdict(self.prepare_step(step))

    def prepare_step(self, step: "Step") -> Change:
        """The change, checked as an event's would be: a template can put anything into a status."""
        change = self.change(step.view.scope)
        try:
            fields = changed_fields(Changes.model_validate(clean_json(change.fields)))
        except ValidationError as error:
            raise TemplateError(f"the new {error.errors()[0]['loc'][0]} is not valid") from None
        return Change(fields, change.text and clean_text(change.text))


@dataclass(frozen=True)
class CallContext:
    tenant: str
    ticket: str
    action: str
    key: str
    """The same for every try of this call. Give it to a remote that drops repeats."""
    timeout: float
    connection: Connection | None
    helpdesk: Helpdesk | None = None
    """The one that the ticket comes from."""
    bounced: frozenset[str] = frozenset()
    """Those of the call's mail addresses that must not be written to."""
    thread: Thread | None = None
    """The ticket's conversation so far with the agent behind the connection."""
    trace: str | None = None
    """The `traceparent` of the ticket's work."""


class Call(Kind):
    """Runs between two transactions, under a time limit. An exception counts as an unknown outcome."""

    calls_out: ClassVar[bool] = True
    connection_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of connection that it can use; none means any."""
    keeps_time: ClassVar[bool] = False
    """It ends by itself at the time limit. An event loop that a signal cuts off cannot clean up after itself."""
    goes_on: ClassVar[bool] = False
    """Its outcome may be pending. The engine knows how to see only `delegate` and `a2a` through."""

    connection: str | None = Field(default=None, description="The name of the connection to use, if it needs one.")
    idempotent: bool = Field(default=False, description="Sending it again is harmless.")
    keep: tuple[str, ...] | None = Field(
        default=None, description="The parts of the answer to store. By default, those that the policy names."
    )

    @property
    def writes(self) -> bool:
        """A write is held back in a dry run, and is never repeated on a guess."""
        return True

    @property
    def only_reads(self) -> bool:
        return not self.writes

    @property
    def writes_outside(self) -> bool:
        return self.writes

    @property
    def kept_parts(self) -> tuple[str, ...] | None:
        return self.keep

    def goes_through(self, connection: str | None) -> bool:
        return self.connection == connection

    def preview_step(self, step: "Step") -> Any:
        return self.arguments(step.view.scope)

    @property
    def can_read_back(self) -> bool:
        return False

    def arguments(self, scope: Scope) -> Any:
        """The call as JSON data, with its templates filled in. It is stored before the call, and reused on a retry."""
        return render_tree(self.model_dump(mode="json", exclude=set(Call.model_fields), exclude_none=True), scope)

    @abstractmethod
    def send(self, arguments: Any, context: CallContext) -> Outcome:
        """Make the call."""

    def read_back(self, arguments: Any, context: CallContext) -> Outcome:
        """After an unknown outcome: done if the write is there, absent if it is not, retry if there is no telling."""
        return Outcome.refused("this kind cannot read its writes back")
