"""Pending work, and the messages that deliver it between roles."""

import uuid
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, Field

from ticketplan.domain.async_steps import Question, SpecialistTurn
from ticketplan.domain.drafts import Brief, Draft
from ticketplan.domain.extraction import Extraction, Questions, Usage
from ticketplan.domain.keys import key_of
from ticketplan.domain.similarity import Embedding

TENANT_NAME = r"^[a-z0-9][a-z0-9_-]{0,62}$"
KEY = r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"

HEARTBEAT = 1.5
"""Seconds between the NLP service's notices that it is still reading."""


class Queue(StrEnum):
    NLP = "nlp"
    DECIDE = "decide"
    ACTIONS = "actions"
    EFFECTS = "effects"


@dataclass(frozen=True)
class Job:
    """The one thing that a ticket waits for. Newer work replaces it, and its message then counts for nothing."""

    queue: Queue
    payload: dict[str, Any] = field(default_factory=dict)
    due: datetime | None = None
    held_until: datetime | None = None
    """Set while a worker is making the call. If it has not reported by then, the work is delivered again."""
    id: str = field(default_factory=lambda: str(uuid.uuid4()))


class Outgoing(NamedTuple):
    """A message to publish once the transaction has committed."""

    queue: Queue
    body: dict[str, Any]


class Delivery(BaseModel):
    """Points to a work row. Postgres holds the work; the message only says that its turn has come."""

    tenant: str = Field(pattern=TENANT_NAME)
    ticket: str = Field(pattern=KEY)
    work: str = Field(pattern=KEY)
    sent: AwareDatetime
    again: bool = False
    """An earlier copy was lost or failed. This work may be what killed a worker, so it is counted before it runs."""
    trace: str | None = None
    """The `traceparent` of the event that set the ticket moving."""
    began: float | None = None
    """When that was, in seconds since the epoch."""
    side: str | None = Field(None, max_length=200)
    """Set for an asynchronous step's work: the specialist's run, or the action whose remote task is followed."""

    @property
    def row(self) -> str:
        """The key of its work row."""
        return side_row(self.ticket, self.side) if self.side else self.ticket


def side_row(ticket: str, side: str) -> str:
    return key_of("beside", ticket, side)


class Allowance(BaseModel):
    """A tenant's token budget, as it stood when a request was sent."""

    day: date
    limit: int
    spent: int


class NlpRequest(Delivery):
    """Carries all that it is about, because the NLP service has no database."""

    allowance: Allowance | None = None
    trial: bool = False
    """Someone is trying a text out. `work` is the row that awaits the answer, and there is no ticket."""


class StepRequest(NlpRequest):
    """From a step: a query to embed, or a reply to draft."""

    ask: str | Brief


class TurnRequest(NlpRequest):
    turn: Question


class ReadRequest(NlpRequest):
    questions_hash: str
    texts: list[str]
    times: list[datetime] = []
    """When each text was written. With none, its dates count from `sent`."""
    embed: bool = False
    questions: Questions | None = None
    missed: bool = False
    """The service has once said that it does not know these questions."""


class ReadReply(Delivery):
    status: Literal["read", "advised", "started", "working", "unknown_questions", "unreadable", "outage", "failed"]
    extractions: list[Extraction] = []
    embedding: Embedding | None = None
    draft: Draft | None = None
    turn: SpecialistTurn | None = None
    spent: Usage | None = None
    """At endpoints, whatever came of it."""
    retry_after: float = Field(0, ge=0, le=86_400)
    over_budget: bool = False
    reason: str = ""
    missed: bool = False
    trial: bool = False
    written: str = ""
    """With `working`: the draft so far."""
    answered: AwareDatetime
