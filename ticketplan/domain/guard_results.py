"""What a guard or a kind of action may answer instead of letting a step proceed. The driver carries it out."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ticketplan.domain.drafts import Brief
from ticketplan.domain.wait_queues import WaitQueue


class ReachedCap(NamedTuple):
    counter: str
    alert: str


@dataclass
class Replan:
    outdated: tuple[str, ...] = ()
    """The actions whose results to forget first."""


class Postpone:
    """Something is under way that the step must see."""


@dataclass
class WaitInQueue:
    queue: WaitQueue
    cap: ReachedCap | None = None


@dataclass
class WaitForApproval:
    """The driver asks for it, unless it has been asked for."""

    arguments: Any
    """What the approver is shown."""
    person: str | None
    call: str | None
    """The fingerprint of exactly what is to be approved."""
    is_asked: bool


@dataclass
class WaitForModel:
    about: str
    """The fingerprint under which the answer is kept."""
    question: str | Brief


@dataclass
class ReadFirst:
    """A read that the step rests on is outdated, and goes to the front of the plan."""

    action: str
    expire: bool


class AlreadyDone:
    """Another ticket has made this very write."""


@dataclass
class Withhold:
    """The action is in shadow among live ones. It is barred, so that no live step builds on what did not happen."""

    preview: Any


@dataclass
class Fail:
    """The step had no effect. It is barred, so that the planner looks for another way."""

    outcome: str
    error: str | None = None
    rules: tuple[str, ...] = ()
    cap: ReachedCap | None = None
    held_draft: str | None = None
    """The note for the hand-off, if a draft did not pass its check."""


GuardResult = (
    Replan | Postpone | WaitInQueue | WaitForApproval | WaitForModel | ReadFirst | AlreadyDone | Withhold | Fail
)
