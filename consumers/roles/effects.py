"""The effects role: runs the steps that call out. No transaction is open during a call."""

import time
from functools import partial
from pathlib import Path

import structlog

from actions.calling import perform, within
from actions.connections import Connection, Connections
from actions.kinds import Call, CallContext
from actions.notify import Notify
from actions.write_back import WriteBack
from consumers import tracing
from consumers.attempts import Attempts, current_cases
from consumers.desk import Desk
from consumers.engine import notices
from consumers.engine.calls import begin, take_answer
from consumers.engine.case import Case
from consumers.engine.errands import Errand
from consumers.engine.missions import delivering
from consumers.lifetime import Lifetime
from consumers.messages import validated
from consumers.metrics import meters
from consumers.restores import RestoreWatch
from helpdesks.connectors.base import TwoWay
from store import users
from tickets.errors import Outage
from tickets.outcomes import Outcome
from tickets.people import recipients
from tickets.ticket import Notice, Ticket
from tickets.work import Delivery, Queue

log = structlog.get_logger()


class Effects:
    def __init__(
        self, desk: Desk, lifetime: Lifetime, connections: Connections, checkpoints: Path | None = None
    ) -> None:
        self._restores = RestoreWatch(desk.broker, checkpoints)
        self._desk = desk
        self._lifetime = lifetime
        self._connections = connections
        self._attempts = Attempts(desk, lifetime, Queue.EFFECTS, self._call)

    def handle(self, argument: object) -> None:
        self._attempts.run(validated(Delivery, [argument]))

    def _call(self, tenant: str, deliveries: list[Delivery]) -> None:
        [delivery] = deliveries
        errand = notice = None
        with self._desk.session(tenant, Queue.EFFECTS) as session:
            self._restores.look(session.transaction)
            for case, _ in current_cases(session, deliveries):
                if delivery.side or not case.ticket.notifying:
                    ready = partial(self._connection_of, tenant)
                    errand = delivering.begin_call(case, delivery.side, ready) if delivery.side else begin(case, ready)
                    if errand:
                        context = self._context(delivery, case, errand)
                elif notice := notices.begin_notice(case):
                    to = recipients(users.everyone(session.transaction), notice, case.ticket, case.requester)
                    bounced = self._bounced(case, to, notice.connection)
        if notice:
            self._notify(delivery, case.ticket, notice, to, bounced)
        if errand is None:
            return
        if errand.kind.writes and case.entries:
            self._restores.announce(tenant, case)
        started = time.time_ns()
        if errand.instead:
            outcome = within(context.timeout, partial(errand.instead, context), errand.kind)
        else:
            outcome = perform(errand.kind, errand.arguments, context, unknown=errand.unknown)
        _tell_of_call(delivery, errand, outcome, started)
        leased = delivery.model_copy(update={"work": errand.lease})
        # The outcome exists only in this process, so it waits for the database rather than let go of it.
        self._lifetime.patiently(lambda: self._settle(leased, outcome))

    def _connection_of(self, tenant: str, kind: Call) -> Connection | None:
        """Raises Outage if this worker lacks it."""
        if isinstance(kind, WriteBack):
            if not isinstance(self._connections.helpdesk(tenant, str(kind.connection)), TwoWay):
                raise Outage(
                    f"Tenant {tenant} has no helpdesk named {kind.connection!r} to write to. "
                    "Add it to the file that TICKETPLAN_CONNECTIONS names, and start the workers again."
                )
            return None
        return self._connections.find(tenant, kind.connection, kind.connection_kinds) if kind.connection else None

    def _context(self, delivery: Delivery, case: Case, errand: Errand) -> CallContext:
        tenant, kind = delivery.tenant, errand.kind
        return CallContext(
            tenant,
            case.ticket.subject,
            errand.action.name,
            errand.key,
            errand.timeout.total_seconds(),
            self._connection_of(tenant, kind),
            self._connections.helpdesk(tenant, case.ticket.source),
            self._bounced(case, errand.arguments["to"], kind.connection) if isinstance(kind, Notify) else frozenset(),
            case.ticket.threads.get(kind.connection or ""),
            delivery.trace,
        )

    def _bounced(self, case: Case, to: list[str], name: str) -> frozenset[str]:
        connection = self._connections.connections.get(name)
        return frozenset(filter(case.commons.bounces, to or (connection.to if connection else ())))

    def _notify(
        self, delivery: Delivery, ticket: Ticket, notice: Notice, to: list[str], bounced: frozenset[str]
    ) -> None:
        title = f"Ticket {ticket.subject}: {notice.text}"
        kind = Notify(connection=notice.connection, text=title)
        arguments = {"text": title, "subject": title, "to": to}
        try:
            connection = self._connections.find(delivery.tenant, notice.connection, kind.connection_kinds)
        except Outage as missing:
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
            with self._desk.session(delivery.tenant, Queue.EFFECTS) as session:
                for case in session.open([ticket.key], with_requesters=False).values():
                    session.watch.delivery(case, delivery, queued=False)
                    notices.settle_notice(case, notice.id, outcome)

        self._lifetime.patiently(settle_it)

    def _settle(self, leased: Delivery, outcome: Outcome) -> None:
        with self._desk.session(leased.tenant, Queue.EFFECTS) as session:
            cases = current_cases(session, [leased], queued=False)
            for case, _ in cases:
                if leased.side:
                    delivering.settle_call(case, leased.side, outcome)
                else:
                    take_answer(case, outcome)
        # A mission's call is dropped whenever the mission is stopped.
        if not (cases or leased.side):
            log.warning(
                "outcome_after_lease", **tracing.ids(leased.tenant, leased.ticket, leased.trace), outcome=outcome.status
            )


def _tell_of_call(delivery: Delivery, errand: Errand, outcome: Outcome, started_ns: int) -> None:
    meters().calls.observe((time.time_ns() - started_ns) / 1e9)
    failure = None if outcome.status in ("done", "pending") else outcome.status
    about = {"ticketplan.action": errand.action.name, "ticketplan.connection": errand.kind.connection}
    tracing.record("call", delivery.trace, started_ns, tracing.about(delivery.tenant, delivery.ticket) | about, failure)
    if failure:
        ids = tracing.ids(delivery.tenant, delivery.ticket, delivery.trace)
        log.warning("call_not_done", **ids, action=errand.action.name, outcome=failure)
