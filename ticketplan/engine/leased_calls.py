"""A call that a worker makes between two transactions."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from ticketplan.actions.kinds import Call, CallContext
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.policy.model import Action

# Time for a worker whose call ran to its limit to commit the outcome.
LEASE_MARGIN = timedelta(seconds=2)
WORKER_STOPPED = "the worker stopped during the call"


@dataclass(frozen=True)
class LeasedCall:
    """A call whose intent is recorded. Make it once that has committed, then settle it."""

    action: Action
    kind: Call
    arguments: Any
    key: str
    unknown: bool
    timeout: timedelta
    lease: str
    """The id of the work row that holds the lease. An outcome counts only while that row stands."""
    instead: Callable[[CallContext], Outcome] | None = None
    """In place of the kind's own `send`."""


def call_job(timeout: timedelta, due: datetime | None = None, held_until: datetime | None = None) -> Job:
    """The message names the time limit, so that Celery can end a worker that overruns it."""
    return Job(Queue.EFFECTS, {"timeout": timeout.total_seconds()}, due, held_until)
