"""An asynchronous step goes on after its call has returned: specialists at work, or another agent's task."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.extraction import Usage
from ticketplan.domain.stored import Stored

Status = Literal[
    "running", "done", "out_of_turns", "out_of_tokens", "out_of_time", "misbehaved", "failed", "cancelled", "withdrawn"
]

STATUS_WORDS = {
    "running": "is at work",
    "done": "is done",
    "out_of_turns": "has used all its turns",
    "out_of_tokens": "has used all its tokens",
    "out_of_time": "has run out of time",
    "misbehaved": "was stopped, as its turns were refused again and again",
    "failed": "has failed",
    "cancelled": "was cancelled",
    "withdrawn": "was stopped, as its result is no longer needed",
}


class Subtask(Stored):
    name: str
    state: Literal["todo", "active", "done", "abandoned"] = "todo"
    note: str = ""
    """Its outcome, or why it was abandoned."""


class Recollection(Stored):
    """One earlier turn, as the model is shown it."""

    tool: str | None = None
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: Any = None
    error: str | None = None


class Lookup(Stored):
    """A tool call that has no result yet."""

    tool: str
    arguments: dict[str, Any]
    key: str
    request: Any = None
    """The tool's templates, filled in."""
    tries: int = 0
    is_out: bool = False
    until: datetime | None = None
    """For a search, which waits for the NLP service and so has no worker to time it."""


class SpecialistRun(Stored):
    """One specialist at one task."""

    id: str
    specialist: str
    task: Any
    parent: str | None = None
    depth: int
    """How many levels of specialists it may have below it."""
    until: datetime
    allowed_tokens: int
    status: Status = "running"
    turns: int = 0
    tokens: int = 0
    """With those of the specialists that it called."""
    refusals: int = 0
    """In a row."""
    memory: list[Recollection] = Field(default_factory=list)
    subtasks: list[Subtask] = Field(default_factory=list)
    lookup: Lookup | None = None
    children: list[str] = Field(default_factory=list)
    """The runs that it waits for."""
    report: dict[str, Any] | None = None
    """What it gave back, once it has ended."""


class Question(Stored):
    """What the NLP service needs for a specialist's turn."""

    model: str | None = None
    instructions: str
    situation: dict[str, Any]
    """The task, and all else that a customer, a tool or the model itself has written."""
    tools: dict[str, dict[str, Any]]
    """Those that it may call now, each with its parameters' schemas."""


class SpecialistTurn(Stored):
    """The model's answer. It is only well-formed; the engine judges whether it is allowed."""

    tool: str | None = None
    arguments: dict[str, Any] = Field(default_factory=dict)
    why: str = ""
    model: str | None = None
    usage: Usage = Field(default_factory=Usage)
    problem: str | None = None
    """Why there is no tool. It quotes nobody."""
    is_hopeless: bool = False
    """Asking again would not help."""


class Thread(Stored):
    """A ticket's conversation with one remote agent."""

    context: str
    task: str | None = None
    """The one that waits for our answer."""


class TaskReport(Stored):
    """How a remote agent says that its task stands."""

    task: str
    context: str
    state: str
    text: str = ""
    data: Any = None
    news: list[str] = Field(default_factory=list)


class RemoteTask(Stored):
    id: str
    began: datetime
    until: datetime
    state: str = ""
    seen: list[str] = Field(default_factory=list)
    """Digests of the messages that are on record."""
    failures: int = 0
    is_long: bool = False
    stopping: Literal["withdrawn", "timed_out", "asks"] | None = None
    """Why it is being cancelled."""
    question: str = ""


class Ending(Stored):
    status: Literal["done", "refused", "retry", "unknown"]
    """As of a call's last try."""
    result: Any = None
    reason: str = ""


class AsyncStep(Stored):
    intent: PendingCall
    writes: bool = False
    approval: dict[str, str] = Field(default_factory=dict)
    """What the step's audit record says of the approval that it used up."""
    runs: dict[str, SpecialistRun] = Field(default_factory=dict)
    remote: RemoteTask | None = None
    ending: Ending | None = None
    """Set until the ticket's own work has settled the step."""

    @property
    def running(self) -> list[SpecialistRun]:
        return [run for run in self.runs.values() if run.status == "running"]

    @property
    def is_busy(self) -> bool:
        """Otherwise the ticket counts as waiting."""
        return self.ending is None and (self.remote is None or not self.remote.is_long)

    @property
    def alarms(self) -> Iterator[datetime]:
        for run in self.running:
            yield run.until
            if run.lookup and run.lookup.until:
                yield run.lookup.until
        if self.remote and not (self.remote.stopping or self.ending):
            yield self.remote.until
