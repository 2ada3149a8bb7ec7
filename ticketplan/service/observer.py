"""What a transaction tells the operator: metrics, spans and log lines. It says nothing unless it commits."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import structlog

from ticketplan.audit.records.entries import Entry
from ticketplan.domain.events import Event
from ticketplan.domain.jobs import Delivery, Queue
from ticketplan.domain.keys import key_of
from ticketplan.engine.context import TicketContext
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.clusters import unnumbered
from ticketplan.telemetry import tracing
from ticketplan.telemetry.metrics import SLA_ALARMS, meters

if TYPE_CHECKING:
    from opentelemetry.trace import Span

log = structlog.get_logger()

# What spans repeat of audit records. None of it is a customer's text.
_ON_SPANS = {
    "decision": {"status": "plan.status", "steps": "plan.steps", "stop": "plan.stop"},
    "intent": {"action": "action", "do": "action.kind", "try": "action.try"},
    "action": {"action": "action", "do": "action.kind", "outcome": "action.outcome"},
    "specialist": {key: f"specialist.{key}" for key in ("run", "event", "outcome")} | {"specialist": "specialist"},
    "remote": {"action": "action", "event": "remote.event", "state": "remote.state"},
}


class _Cause(NamedTuple):
    trace: str
    began: float


class Observer:
    def __init__(self, tenant: str, queue: Queue | None) -> None:
        self._tenant = tenant
        self._queue = queue
        self._stage = stage_of(queue)
        self._started_ns = time.time_ns()
        self._causes: dict[str, _Cause] = {}
        self._waits: list[float] = []
        self._roots: list[tuple[Span, dict[str, Any]]] = []

    def event(self, ctx: TicketContext, event: Event) -> None:
        """Of several events for one ticket, the work belongs to the trace of the last."""
        self._stage = "ingest"
        about = {"cloudevents.event_type": event.type, "ticketplan.event": key_of(event.source, event.id)}
        self._begin(ctx, event.traceparent, about)

    def delivery(self, ctx: TicketContext, delivery: Delivery, *, queued: bool = True) -> None:
        if delivery.trace and delivery.began:
            self._causes[ctx.ticket.key] = _Cause(delivery.trace, delivery.began)
        if queued:
            self._waits.append((ctx.now - delivery.sent).total_seconds())

    def pass_on(self, ctx: TicketContext) -> None:
        """Work that no event caused, as after a timer or an approval, begins a trace of its own."""
        for work in filter(None, (ctx.work, *ctx.beside.values())):
            cause = self._causes.get(ctx.ticket.key) or self._begin(ctx, None, {})
            work.payload.update(trace=cause.trace, began=cause.began)

    def committed(self, contexts: Iterable[TicketContext]) -> None:
        seconds = (time.time_ns() - self._started_ns) / 1e9
        meters().stage.labels(self._stage).observe(seconds)
        if self._waits:
            waits = meters().queue_wait.labels(self._queue)
            for wait in self._waits:
                waits.observe(max(wait, 0))
        for span, attributes in self._roots:
            tracing.end(span, attributes)
        for ctx in contexts:
            cause = self._causes.get(ctx.ticket.key)
            for entry in ctx.entries:
                _count(entry)
                if entry.kind in ("alert", "parked"):
                    log.warning(entry.kind, **self._ids(ctx, cause), **entry.data)
            if cause and self._queue:
                self._tell_of_step(ctx, cause, seconds)

    def _begin(self, ctx: TicketContext, parent: object, attributes: dict[str, Any]) -> _Cause:
        trace, span = tracing.begin(self._stage, parent, self._started_ns)
        if span:
            self._roots.append((span, tracing.about(self._tenant, ctx.ticket.key) | attributes))
        cause = self._causes[ctx.ticket.key] = _Cause(trace, ctx.now.timestamp())
        return cause

    def _tell_of_step(self, ctx: TicketContext, cause: _Cause, seconds: float) -> None:
        if tracing.is_exporting():
            attributes = tracing.about(self._tenant, ctx.ticket.key)
            for entry in ctx.entries:
                names = _ON_SPANS.get(entry.kind, {})
                attributes |= {f"ticketplan.{name}": entry.data.get(key) for key, name in names.items()}
            tracing.record(self._stage, cause.trace, self._started_ns, attributes)
        if ctx.ticket.work is None and not ctx.ticket.missions:
            took = max(ctx.now.timestamp() - cause.began, 0) + seconds
            meters().end_to_end.observe(took)
            log.info("ticket_at_rest", **self._ids(ctx, cause), standing=ctx.ticket.standing, seconds=round(took, 3))

    def _ids(self, ctx: TicketContext, cause: _Cause | None) -> dict[str, str | None]:
        return tracing.ids(self._tenant, ctx.ticket.key, cause.trace if cause else None)


def stage_of(queue: Queue | None) -> str:
    """The answers to the NLP queue's work are taken by decide."""
    return "wake" if queue is None else Queue.DECIDE.value if queue == Queue.NLP else queue.value


def _count(entry: Entry) -> None:
    data = entry.data
    if entry.kind == "action":
        if data["action"] == HAND_OFF and "reason" in data:
            meters().hand_offs.labels(data["reason"]).inc()
        else:
            meters().actions.labels(data["do"] or "none", data["outcome"]).inc()
    elif entry.kind == "specialist" and data["event"] == "ended":
        meters().specialists.labels(data["outcome"]).inc()
    elif entry.kind == "request":
        meters().count_request(unnumbered(data["request"])[0], data["event"])
    elif entry.kind == "decision":
        meters().plans.labels(data["status"]).inc()
    elif entry.kind == "extraction":
        unsure = any(len(fact["plausible"]) > 1 for fact in data.get("facts", {}).values())
        meters().readings.labels("unreadable" if "unreadable" in data else "unsure" if unsure else "sure").inc()
    elif entry.kind == "clocks":
        for name, state in data["after"].items():
            if name.startswith("sla.") and state in SLA_ALARMS and data["before"].get(name) != state:
                meters().sla.labels(name.removeprefix("sla."), state).inc()
