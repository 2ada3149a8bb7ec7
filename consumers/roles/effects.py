"""The effects role: runs the steps that call out. No transaction is open during a call."""

import time
from functools import partial
from pathlib import Path

import structlog

from ticketplan.actions.call_runner import perform, within
from ticketplan.actions.connections import Connection, Connections
from ticketplan.actions.kinds import Call, CallContext
from ticketplan.actions.notify import Notify
from ticketplan.actions.write_back import WriteBack
from ticketplan.connectors.base import TwoWay
from ticketplan.consumers.attempts import Attempts, current_contexts
from ticketplan.consumers.messages import validated
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.errors import OutageError
from ticketplan.domain.field_groups.staff import Notice
from ticketplan.domain.jobs import Delivery, Queue
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.people import recipients
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import notices
from ticketplan.engine.async_steps import child_jobs
from ticketplan.engine.context import TicketContext
from ticketplan.engine.driver import begin_call, take_answer
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.service.restores import RestoreWatch
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import users
from ticketplan.telemetry import tracing
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()


class Effects:
    def __init__(
        self,
        uow_factory: UnitOfWorkFactory,
        worker_loop: WorkerLoop,
        connections: Connections,
        checkpoints: Path | None = None,
    ) -> None:
        self._restores = RestoreWatch(uow_factory.broker, checkpoints)
        self._uow_factory = uow_factory
        self._worker_loop = worker_loop
        self._connections = connections
        self._attempts = Attempts(uow_factory, worker_loop, Queue.EFFECTS, self._call)

    def handle(self, argument: object) -> None:
        self._attempts.run(validated(Delivery, [argument]))

    def _call(self, tenant: str, deliveries: list[Delivery]) -> None:
        [delivery] = deliveries
        leased_call = notice = None
        with self._uow_factory.begin(tenant, Queue.EFFECTS) as uow:
            self._restores.look(uow.transaction)
            for ctx, _ in current_contexts(uow, deliveries):
                if delivery.side or not ctx.ticket.notifying:
                    ready = partial(self._connection_of, tenant)
                    leased_call = (
                        child_jobs.begin_call(ctx, delivery.side, ready) if delivery.side else begin_call(ctx, ready)
                    )
                    if leased_call:
                        context = self._context(delivery, ctx, leased_call)
                elif notice := notices.begin_notice(ctx):
                    to = recipients(users.everyone(uow.transaction), notice, ctx.ticket, ctx.requester)
                    bounced = self._bounced(ctx, to, notice.connection)
        if notice:
            self._notify(delivery, ctx.ticket, notice, to, bounced)
        if leased_call is None:
            return
        if leased_call.kind.writes and ctx.entries:
            self._restores.announce(tenant, ctx)
        started = time.time_ns()
        if leased_call.instead:
            outcome = within(context.timeout, partial(leased_call.instead, context), leased_call.kind)
        else:
            outcome = perform(leased_call.kind, leased_call.arguments, context, unknown=leased_call.unknown)
        _tell_of_call(delivery, leased_call, outcome, started)
        leased = delivery.model_copy(update={"work": leased_call.lease})
        # The outcome exists only in this process, so it waits for the database rather than let go of it.
        self._worker_loop.retry_during_outage(lambda: self._settle(leased, outcome))

    def _connection_of(self, tenant: str, kind: Call) -> Connection | None:
        """Raises OutageError if this worker lacks it."""
        if isinstance(kind, WriteBack):
            if not isinstance(self._connections.helpdesk(tenant, str(kind.connection)), TwoWay):
                raise OutageError(
                    f"Tenant {tenant} has no helpdesk named {kind.connection!r} to write to. "
                    "Add it to the file that TICKETPLAN_CONNECTIONS names, and start the workers again."
                )
            return None
        return self._connections.find(tenant, kind.connection, kind.connection_kinds) if kind.connection else None

    def _context(self, delivery: Delivery, ctx: TicketContext, leased_call: LeasedCall) -> CallContext:
        tenant, kind = delivery.tenant, leased_call.kind
        return CallContext(
            tenant,
            ctx.ticket.subject,
            leased_call.action.name,
            leased_call.key,
            leased_call.timeout.total_seconds(),
            self._connection_of(tenant, kind),
            self._connections.helpdesk(tenant, ctx.ticket.source),
            self._bounced(ctx, leased_call.arguments["to"], kind.connection)
            if isinstance(kind, Notify)
            else frozenset(),
            ctx.ticket.threads.get(kind.connection or ""),
            delivery.trace,
        )

    def _bounced(self, ctx: TicketContext, to: list[str], name: str) -> frozenset[str]:
        connection = self._connections.connections.get(name)
        return frozenset(filter(ctx.tenant_state.bounces, to or (connection.to if connection else ())))

    def _notify(
        self, delivery: Delivery, ticket: Ticket, notice: Notice, to: list[str], bounced: frozenset[str]
    ) -> None:
        title = f"Ticket {ticket.subject}: {notice.text}"
        kind = Notify(connection=notice.connection, text=title)
        arguments = {"text": title, "subject": title, "to": to}
        try:
            connection = self._connections.find(delivery.tenant, notice.connection, kind.connection_kinds)
        except OutageError as missing:
            outcome = Outcome.refused(str(missing))
        else:
            context = CallContext(
                delivery.tenant, ticket.subject, notice.about, notice.id, notices.TIMEOUT, connection, bounced=bounced
            )
            outcome = perform(kind, arguments, context, unknown=False)
        if outcome.status != "done":
            log.warning(
                "notice_not_sent",
                **tracing.ids(delivery.tenant, delivery.ticket, delivery.trace),
                connection=notice.connection,
                outcome=outcome.status,
            )

        def settle_it() -> None:
            with self._uow_factory.begin(delivery.tenant, Queue.EFFECTS) as uow:
                for ctx in uow.open([ticket.key], with_requesters=False).values():
                    uow.watch.delivery(ctx, delivery, queued=False)
                    notices.settle_notice(ctx, notice.id, outcome)

        self._worker_loop.retry_during_outage(settle_it)

    def _settle(self, leased: Delivery, outcome: Outcome) -> None:
        with self._uow_factory.begin(leased.tenant, Queue.EFFECTS) as uow:
            contexts = current_contexts(uow, [leased], queued=False)
            for ctx, _ in contexts:
                if leased.side:
                    child_jobs.settle_call(ctx, leased.side, outcome)
                else:
                    take_answer(ctx, outcome)
        # An asynchronous step's call is dropped whenever the asynchronous step is stopped.
        if not (contexts or leased.side):
            log.warning(
                "outcome_after_lease", **tracing.ids(leased.tenant, leased.ticket, leased.trace), outcome=outcome.status
            )


def _tell_of_call(delivery: Delivery, leased_call: LeasedCall, outcome: Outcome, started_ns: int) -> None:
    meters().calls.observe((time.time_ns() - started_ns) / 1e9)
    failure = None if outcome.status in ("done", "pending") else outcome.status
    about = {"ticketplan.action": leased_call.action.name, "ticketplan.connection": leased_call.kind.connection}
    tracing.record("call", delivery.trace, started_ns, tracing.about(delivery.tenant, delivery.ticket) | about, failure)
    if failure:
        ids = tracing.ids(delivery.tenant, delivery.ticket, delivery.trace)
        log.warning("call_not_done", **ids, action=leased_call.action.name, outcome=failure)
