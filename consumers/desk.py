"""Opens tickets for work. Their state, audit records and next work commit together; messages follow the commit."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, partial

import structlog

from actions.kinds import Kind
from audit.records import append
from consumers.brokers.base import Broker
from consumers.controlling import register
from consumers.engine.case import Case, Playbook
from consumers.engine.routing import tell_duplicates
from consumers.watching import Watch
from helpdesks.connectors.base import Helpdesk
from store import policies, spending, terms, tickets, work
from store.commons import StoredCommons
from store.database import Database, Transaction
from store.keys import StoredKeys
from tickets.errors import Outage
from tickets.work import Outgoing, Queue

log = structlog.get_logger()

_PLAYBOOKS_KEPT = 256
_NOTE_HEARD_EVERY = 10.0
_NEW_BUDGET_WITHIN = 2.0


class Desk:
    def __init__(
        self, database: Database, broker: Broker, kinds: Mapping[str, type[Kind]], helpdesks: Iterable[Helpdesk] = ()
    ) -> None:
        """A desk at which events are accepted must be given the helpdesks."""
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
    def session(self, tenant: str, freed: Queue | None = None) -> Iterator["Session"]:
        """`freed` is the queue whose work this finishes: waiting work takes the places under the tenant's cap."""
        watch = Watch(tenant, freed)
        with self.database.transaction(tenant, by_key=True) as transaction:
            session = Session(self, transaction, watch)
            yield session
            messages = session.save(work.Places(self.config.tenant_cap, freed, self.config.run))
        self.publish(messages)
        if session.changed:
            watch.committed(session.changed)

    def note_heard(self, tenant: str, sources: set[str]) -> None:
        """For telling a helpdesk that has fallen silent. Every worker writes the same row, so not often."""
        now = time.monotonic()
        if due := [name for name in sources if now >= self._next_heard.get((tenant, name), now)]:
            with suppress(Outage), self.database.transaction(tenant) as transaction:
                transaction.rows("backlog.heard", names=due)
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
        except Outage as outage:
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
            last_erased = transaction.row("examples.last_erased").number
        key = transaction.tenant, policy_hash, last_erased
        if key not in self._playbooks:
            if len(self._playbooks) >= _PLAYBOOKS_KEPT:
                del self._playbooks[next(iter(self._playbooks))]
            self._playbooks[key] = Playbook(policies.load(transaction, policy_hash), self._kinds)
        return self._playbooks[key]


class Session:
    """One transaction on one tenant's tickets."""

    def __init__(self, desk: Desk, transaction: Transaction, watch: Watch) -> None:
        self.transaction = transaction
        self.watch = watch
        self.changed: list[Case] = []
        self._desk = desk
        self._opened: list[tuple[tickets.Locked, Case]] = []

    def open(self, ids: Iterable[str], *, with_requesters: bool = True) -> dict[str, Case]:
        """Lock the tickets. Call it once: a second set of locks could deadlock."""
        locked = tickets.lock(self.transaction, ids)
        # Read after the locks are held, so that the policy, the records and the time are not from before the wait.
        read = terms.read(self.transaction, [one.ticket for one in locked] if with_requesters else ())
        now, requesters = read.now + self._desk.ahead, read.requesters or [{} for _ in locked]
        commons = StoredCommons(self.transaction, now, any_bounce=read.any_bounce)
        keys, tenant = StoredKeys(self.transaction), self.transaction.tenant
        playbooks = cache(partial(self._desk.playbook, self.transaction, last_erased=read.last_erased))
        self._opened = [
            (one, Case(one.ticket, requester, now, read.policy, playbooks, keys, commons, read.controls, tenant))
            for one, requester in zip(locked, requesters, strict=True)
        ]
        for one, case in self._opened:
            case.behind = one.key in read.behind
        return {one.key: case for one, case in self._opened}

    def save(self, places: work.Places) -> list[Outgoing]:
        """Gives the messages to publish after the commit."""
        changed = []
        for locked, case in self._opened:
            if case.touched:
                tell_duplicates(case)
                for entry in case.entries:
                    append(locked, self.transaction.tenant, entry, case.now)
                self.watch.pass_on(case)
                self.changed.append(case)
                locked.ticket, locked.work, locked.beside = case.ticket, case.work, case.beside
                changed.append(locked)
        if changed:
            return tickets.save(self.transaction, changed, places)
        return work.release(self.transaction, [places.freed], places.cap, places.run) if places.freed else []
