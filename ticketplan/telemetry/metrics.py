"""What the roles count. Every label takes its values from a list in the code, or from the installed action kinds.

The one exception is the name of a request, of which a process keeps only so many apart.
"""

from collections.abc import Iterable
from functools import cache
from typing import get_args

from ticketplan.domain.async_steps import STATUS_WORDS
from ticketplan.domain.conversation import RequestStatus
from ticketplan.domain.jobs import Queue
from ticketplan.domain.reasons import HAND_OFF_REASONS
from ticketplan.planner.policy.schedules import TARGETS
from ticketplan.planner.search.planner import Status
from ticketplan.telemetry.instruments import counter, histogram

QUEUES = tuple(queue.value for queue in Queue)
STAGES = ("ingest", *QUEUES, "wake")
SLA_ALARMS = ("warning", "breached")
REQUEST_ENDS = get_args(RequestStatus)[1:]
MOST_REQUEST_NAMES = 200
OTHER_REQUESTS = "(other)"
_COMMON_OUTCOMES = ("done", "retry", "unknown", "refused", "failed")


class Meters:
    def __init__(self) -> None:
        self.events = counter("events", "Events received.", outcome=("accepted", "duplicate", "quarantined"))
        self.queue_wait = histogram("queue_wait_seconds", "From a message's sending to its turn.", queue=QUEUES)
        self.stage = histogram("stage_seconds", "A stage's work on one batch, with its commit.", stage=STAGES)
        self.end_to_end = histogram("end_to_end_seconds", "From taking an event in until its ticket is at rest.")
        self.plans = counter("plans", "Recorded decisions.", status=get_args(Status))
        self.actions = counter("actions", "Tries of actions.", kind=(), outcome=())
        self.calls = histogram("call_seconds", "Calls to the outside.")
        self.hand_offs = counter("hand_offs", "Tickets handed to a person.", reason=tuple(HAND_OFF_REASONS))
        self._requests = counter(
            "requests", "Customers' requests that ended.", request=(OTHER_REQUESTS,), status=REQUEST_ENDS
        )
        self._request_names: set[str] = set()
        self.readings = counter("readings", "Texts read.", certainty=("sure", "unsure", "unreadable"))
        self.specialists = counter("specialist_runs", "Specialists that ended.", outcome=tuple(STATUS_WORDS)[1:])
        self.sla = counter("sla_alarms", "SLA warnings and breaches.", target=tuple(TARGETS), state=SLA_ALARMS)
        self.republished = counter("republished", "Lost messages that were sent again.", queue=QUEUES)
        self.failures = counter("work_failures", "Work that raised an unexpected error.", stage=STAGES)
        self.maintenance_task_failures = counter(
            "chore_failures", "Failed rounds of the clock's duties.", chore=("checkpoints", "retention")
        )

    def expect_actions(self, kinds: Iterable[str]) -> None:
        for kind in kinds:
            for outcome in _COMMON_OUTCOMES:
                self.actions.labels(kind, outcome)

    def count_request(self, name: str, event: str) -> None:
        """Its series begin at zero when it is first opened."""
        if name not in self._request_names and len(self._request_names) >= MOST_REQUEST_NAMES:
            name = OTHER_REQUESTS
        self._request_names.add(name)
        for status in REQUEST_ENDS:
            self._requests.labels(name, status).inc(status == event)

    def count_events(self, *, accepted: int = 0, duplicate: int = 0, quarantined: int = 0) -> None:
        for outcome, number in (("accepted", accepted), ("duplicate", duplicate), ("quarantined", quarantined)):
            self.events.labels(outcome).inc(number)


@cache
def meters() -> Meters:
    """Made on first use, by when the process knows where it keeps its counts."""
    return Meters()
