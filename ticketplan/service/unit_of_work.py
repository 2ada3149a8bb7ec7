"""Opens tickets for work. Their state, audit records and next work commit together; messages follow the commit."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, partial

import structlog

from ticketplan.actions.kinds import Kind
from ticketplan.audit.records.entries import append
from ticketplan.connectors.base import Helpdesk
from ticketplan.consumers.brokers.base import Broker
from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import Outgoing, Queue
from ticketplan.engine.context import Playbook, TicketContext
from ticketplan.engine.duplicates import tell_duplicates
from ticketplan.service.controller import register
from ticketplan.service.observer import Observer
from ticketplan.store import backlog, examples, outbox, policies, spending, terms, tickets
from ticketplan.store.database import Database, Transaction
from ticketplan.store.keys import StoredKeys
from ticketplan.store.tenant_state import StoredTenantState

log = structlog.get_logger()

_PLAYBOOKS_KEPT = 256
_NOTE_HEARD_EVERY = 10.0
_NEW_BUDGET_WITHIN = 2.0


class UnitOfWorkFactory:
    def __init__(
        self, database: Database, broker: Broker, kinds: Mapping[str, type[Kind]], helpdesks: Iterable[Helpdesk] = ()
    ) -> None:
        """One that accepts events must be given the helpdesks."""
        self.database = database
        self.broker = broker
        self.config = broker.config
        self.ahead = timedelta()
        """How far the engine's clock runs ahead of the database's. Tests let time pass with it."""
        self._kinds = kinds
        self._unregistered = list(helpdesks)
        self._playbooks: dict[tuple[str, str, int | None], Playbook] = {}
        self._next_heard: dict[tuple[str, str], float] = {}
        self._unlimited_until: dict[str, float] = {}

    @contextmanager
    def begin(self, tenant: str, freed: Queue | None = None) -> Iterator["UnitOfWork"]:
        """`freed` is the queue whose work this finishes: waiting work takes the places under the tenant's cap."""
        watch = Observer(tenant, freed)
        with self.database.transaction(tenant, by_key=True) as transaction:
            uow = UnitOfWork(self, transaction, watch)
            yield uow
            messages = uow.save(outbox.InFlightLimit(self.config.tenant_cap, freed, self.config.run))
        self.publish(messages)
        if uow.changed:
            watch.committed(uow.changed)

    def note_heard(self, tenant: str, sources: set[str]) -> None:
        """For telling a helpdesk that has fallen silent. Every worker writes the same row, so not often."""
        now = time.monotonic()
        if due := [name for name in sources if now >= self._next_heard.get((tenant, name), now)]:
            with suppress(OutageError), self.database.transaction(tenant) as transaction:
                backlog.note_heard(transaction, due)
                self._next_heard |= {(tenant, name): now + _NOTE_HEARD_EVERY for name in due}

    def register_helpdesks(self, tenant: str) -> None:
        """Before its first event, so that no ticket of a new helpdesk is ever taken for live."""
        waiting = self._unregistered
        if new := [one for one in waiting if one.tenant == tenant]:
            register(self.database, new, only_new=self.config.run is not None)
            self._unregistered = [one for one in waiting if one.tenant != tenant]

    def publish(self, messages: Sequence[Outgoing]) -> None:
        """They are all of one tenant."""
        if not messages:
            return
        try:
            self.broker.publish(self._with_allowance(messages))
        except OutageError as outage:
            # The work is committed, and the sweeper will send it.
            log.warning("publish_failed", reason=str(outage))

    def _with_allowance(self, messages: Sequence[Outgoing]) -> Sequence[Outgoing]:
        """A request can wait long for its turn, so it is given the token budget only as it leaves."""
        tenant, now = messages[0].body["tenant"], time.monotonic()
        if now < self._unlimited_until.get(tenant, now) or all(one.queue != Queue.NLP for one in messages):
            return messages
        with self.database.transaction(tenant) as transaction:
            allowance = spending.allowance(transaction)
        if allowance is None:
            self._unlimited_until[tenant] = now + _NEW_BUDGET_WITHIN
            return messages
        given = {"allowance": allowance.model_dump(mode="json")}
        return [one._replace(body=one.body | given) if one.queue == Queue.NLP else one for one in messages]

    def playbook(self, transaction: Transaction, policy_hash: str, last_erased: int | None = None) -> Playbook:
        if last_erased is None:
            last_erased = examples.last_erased(transaction)
        key = transaction.tenant, policy_hash, last_erased
        if key not in self._playbooks:
            if len(self._playbooks) >= _PLAYBOOKS_KEPT:
                del self._playbooks[next(iter(self._playbooks))]
            self._playbooks[key] = Playbook(policies.load(transaction, policy_hash), self._kinds)
        return self._playbooks[key]


class UnitOfWork:
    """One transaction on one tenant's tickets."""

    def __init__(self, uow_factory: UnitOfWorkFactory, transaction: Transaction, watch: Observer) -> None:
        self.transaction = transaction
        self.watch = watch
        self.changed: list[TicketContext] = []
        self._uow_factory = uow_factory
        self._opened: list[tuple[tickets.Locked, TicketContext]] = []

    def open(self, ids: Iterable[str], *, with_requesters: bool = True) -> dict[str, TicketContext]:
        """Lock the tickets. Call it once: a second set of locks could deadlock."""
        locked = tickets.lock(self.transaction, ids)
        # Read after the locks are held, so that the policy, the records and the time are not from before the wait.
        read = terms.read(self.transaction, [one.ticket for one in locked] if with_requesters else ())
        now, requesters = read.now + self._uow_factory.ahead, read.requesters or [{} for _ in locked]
        tenant_state = StoredTenantState(self.transaction, now, any_bounce=read.any_bounce)
        keys, tenant = StoredKeys(self.transaction), self.transaction.tenant
        playbooks = cache(partial(self._uow_factory.playbook, self.transaction, last_erased=read.last_erased))
        self._opened = [
            (
                one,
                TicketContext(
                    one.ticket, requester, now, read.policy, playbooks, keys, tenant_state, read.controls, tenant
                ),
            )
            for one, requester in zip(locked, requesters, strict=True)
        ]
        for one, ctx in self._opened:
            ctx.behind = one.key in read.behind
        return {one.key: ctx for one, ctx in self._opened}

    def save(self, places: outbox.InFlightLimit) -> list[Outgoing]:
        """Gives the messages to publish after the commit."""
        changed = []
        for locked, ctx in self._opened:
            if ctx.touched:
                tell_duplicates(ctx)
                for entry in ctx.entries:
                    append(locked, self.transaction.tenant, entry, ctx.now)
                self.watch.pass_on(ctx)
                self.changed.append(ctx)
                locked.ticket, locked.work, locked.beside = ctx.ticket, ctx.work, ctx.beside
                changed.append(locked)
        if changed:
            return tickets.save(self.transaction, changed, places)
        return outbox.release(self.transaction, [places.freed], places.cap, places.run) if places.freed else []
