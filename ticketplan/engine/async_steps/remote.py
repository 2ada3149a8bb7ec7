"""Follows another agent's task. Each look at it is a short piece of work, and between them no worker is held."""

from datetime import timedelta
from typing import Any, Literal

from ticketplan.actions.a2a import A2a
from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.async_steps import AsyncStep, Ending, RemoteTask, TaskReport, Thread
from ticketplan.domain.keys import digest, timestamp
from ticketplan.domain.outcomes import Outcome
from ticketplan.engine.context import TicketContext
from ticketplan.engine.leased_calls import LEASE_MARGIN, LeasedCall, call_job
from ticketplan.planner.policy.durations import format_duration
from ticketplan.planner.policy.model import Action

LONG_AFTER = timedelta(seconds=10)
"""Until then we listen to the task's stream. From then on the ticket counts as waiting, and the task is polled."""
LISTEN_FOR = 1.0
LONGEST_PAUSE = timedelta(minutes=1)
MOST_NEWS = 200

_SHORTEST_PAUSE = timedelta(seconds=0.2)
_LONGEST_NEWS = 2000
_ASKING = ("input_required", "auth_required")


class Remote:
    def __init__(self, ctx: TicketContext, async_step: AsyncStep) -> None:
        self._context, self._async_step = ctx, async_step
        action, kind = ctx.call_of(async_step.intent)
        assert isinstance(kind, A2a)
        self._action: Action = action
        self.kind = kind
        self.side = f"task of {action.name}"

    @property
    def _task(self) -> RemoteTask:
        assert self._async_step.remote is not None
        return self._async_step.remote

    def begin(self, report: TaskReport) -> None:
        now = self._context.now
        self._async_step.remote = RemoteTask(id=report.task, began=now, until=now + self.kind.within)
        self._record("began", {"until": timestamp(self._task.until)}, {"task": report.task, "context": report.context})
        if report.context:
            self._context.ticket.threads[self.kind.connection] = Thread(context=report.context)
        self._take(report)

    def begin_call(self) -> LeasedCall:
        task, timeout = self._task, self._action.timeout
        # A parked ticket makes no decision that would see this.
        if self._context.now >= task.until:
            self.stop("timed_out")
        lease = call_job(timeout, held_until=self._context.now + timeout + LEASE_MARGIN)
        self._context.schedule_beside(self.side, lease)
        listen_for = 0 if task.is_long else min(LISTEN_FOR, timeout.total_seconds() / 3)
        call = self.kind.cancelling(task.id) if task.stopping else self.kind.looking(task.id, listen_for)
        return LeasedCall(self._action, self.kind, None, self._async_step.intent.key, False, timeout, lease.id, call)

    def settle(self, outcome: Outcome) -> None:
        task = self._task
        if outcome.status == "pending":
            task.failures = task.failures if task.stopping else 0
            self._take(outcome.result)
        # An agent that is away is waited for, as long as the step allows.
        elif task.stopping or outcome.status == "refused":
            self._try_again(outcome.reason, outcome.retry_after)
        else:
            self._look_later(outcome.retry_after)

    def stop(self, why: Literal["withdrawn", "timed_out", "asks"]) -> None:
        """Pass the cancellation on. The step ends once the agent has answered, since it may have finished first."""
        task = self._task
        if task.stopping is None:
            task.failures = 0
            self._record("cancelling", {"why": why})
            self._context.schedule_beside(self.side, call_job(self._action.timeout))
        task.stopping = why if task.stopping is None or why == "withdrawn" else task.stopping

    def lose(self, reason: str) -> None:
        self._end(Ending(status="unknown", reason=reason))

    def _take(self, report: TaskReport) -> None:
        task, asks = self._task, report.state in _ASKING
        self._note(report)
        is_result = report.state == "completed" or (asks and self.kind.questions and not task.stopping)
        if asks and is_result:
            self._context.ticket.threads[self.kind.connection] = Thread(context=report.context, task=task.id)
        said = f": {report.text[:400]}" if report.text else ""
        if is_result:
            self._end(Ending(status="done", result=report.model_dump(exclude={"news"})))
        elif report.state == "failed":
            # It may have failed half way.
            self._end(Ending(status="unknown", reason=f"the agent's task failed{said}"))
        elif report.state in ("rejected", "canceled"):
            ours = {
                "timed_out": f"the agent had not finished within {format_duration(self.kind.within)}",
                "asks": f"the agent asked a question, and the step takes none: {task.question}",
            }
            reason = ours.get(str(task.stopping), f"the agent's task was {report.state}{said}")
            self._end(Ending(status="retry" if task.stopping else "refused", reason=reason))
        elif task.stopping:
            self._try_again("the agent did not cancel its task", 0)
        elif asks:
            task.question = report.text[:400]
            self.stop("asks")
        else:
            self._look_later(0)

    def _note(self, report: TaskReport) -> None:
        task = self._task
        for text in report.news:
            if (mark := digest(text)[:12]) not in task.seen and len(task.seen) < MOST_NEWS:
                task.seen.append(mark)
                self._record("progress", {}, {"text": text[:_LONGEST_NEWS]})
        if report.state != task.state:
            task.state = report.state
            self._record("state", {"state": report.state})

    def _look_later(self, asked_seconds: float) -> None:
        """A tenth of the task's age, so that we hear of its end at most that much late."""
        age = self._context.now - self._task.began
        self._task.is_long = age >= LONG_AFTER
        pause = min(age / 10, LONGEST_PAUSE) if self._task.is_long else _SHORTEST_PAUSE
        pause = max(pause, timedelta(seconds=min(asked_seconds, 3600)))
        self._context.schedule_beside(self.side, call_job(self._action.timeout, due=self._context.now + pause))

    def _try_again(self, reason: str, asked_seconds: float) -> None:
        task, retry = self._task, self._action.retry
        task.failures += 1
        if task.failures >= retry.attempts:
            self.lose(reason)
        else:
            due = self._context.now + retry.pause(task.failures, asked_seconds)
            self._context.schedule_beside(self.side, call_job(self._action.timeout, due=due))

    def _end(self, ending: Ending) -> None:
        self._context.drop_beside(self.side)
        self._async_step.ending = ending

    def _record(self, event: str, data: payloads.RemoteDetails, attached: dict[str, Any] | None = None) -> None:
        about: payloads.Remote = {
            "action": self._action.name,
            "connection": self.kind.connection,
            "event": event,
            **data,
        }
        self._context.record(Entry("remote", about, attached))
