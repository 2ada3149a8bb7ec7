"""The clock's polling. It has threads of its own, so that a slow helpdesk holds up no timer and no other helpdesk."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from queue import SimpleQueue

import structlog

from ticketplan.connectors.base import Helpdesk, TwoWay
from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import TicketplanError
from ticketplan.service.poll import LEASE, PollResult, poll, take_turn
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import polling, tenants
from ticketplan.store.database import Database

log = structlog.get_logger()

AT_ONCE = 8
_TICK = 0.25
_AFTER_FAILURE = 2.0
_TIME_TO_STOP = 5.0
# After this long, the lease of a poll that hangs is left to run out, so that another clock can take over.
_LONGEST_POLL = 900.0


class Pollers:
    def __init__(
        self, database: Database, open_uow_factory: Callable[[], UnitOfWorkFactory], helpdesks: Iterable[Helpdesk]
    ) -> None:
        """`open_factory` gives a new factory that accepts events. Each thread has one."""
        self._database = database
        self._open_uow_factory = open_uow_factory
        self._helpdesks: dict[str, list[TwoWay]] = defaultdict(list)
        for helpdesk in helpdesks:
            if isinstance(helpdesk, TwoWay) and helpdesk.polls:
                self._helpdesks[helpdesk.tenant].append(helpdesk)
        self._known: set[str] = set()
        self._due: SimpleQueue[TwoWay | None] = SimpleQueue()
        self._busy: set[str] = set()
        self._turns: dict[str, tuple[PollResult, float]] = {}
        self._stop = threading.Event()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        count = min(AT_ONCE, sum(map(len, self._helpdesks.values())))
        if not count:
            yield
            return
        for _ in range(count):
            threading.Thread(target=self._work, args=(self._open_uow_factory(),), name="poller", daemon=True).start()
        watch = threading.Thread(target=self._watch, name="polls", daemon=True)
        watch.start()
        try:
            yield
        finally:
            self._stop.set()
            for _ in range(count):
                self._due.put(None)
            watch.join(_TIME_TO_STOP)

    def _watch(self) -> None:
        renew_at = 0.0
        while not self._stop.is_set():
            with self._surviving():
                if time.monotonic() >= renew_at:
                    self._extend_leases(LEASE)
                    renew_at = time.monotonic() + LEASE / 3
                self._hand_out()
            self._stop.wait(_TICK)
        # Nobody waits for a poll that is under way. The next clock may repeat it at once.
        with self._surviving():
            self._extend_leases(0)

    def _hand_out(self) -> None:
        for tenant, helpdesks in self._helpdesks.items():
            if tenant not in self._known and not tenants.exists(self._database, tenant):
                continue
            self._known.add(tenant)
            with self._database.transaction(tenant) as transaction:
                waiting = polling.waiting(transaction)
            for helpdesk in helpdesks:
                if helpdesk.name not in waiting and helpdesk.name not in self._busy:
                    self._busy.add(helpdesk.name)
                    self._due.put(helpdesk)

    def _extend_leases(self, seconds: float) -> None:
        for turn, began in self._turns.copy().values():
            if time.monotonic() < began + _LONGEST_POLL:
                with self._database.transaction(turn.helpdesk.tenant) as transaction:
                    polling.renew(transaction, turn.claim, seconds)

    def _work(self, uow_factory: UnitOfWorkFactory) -> None:
        with closing(uow_factory.broker):
            while (helpdesk := self._due.get()) and not self._stop.is_set():
                with self._surviving():
                    if turn := take_turn(uow_factory, helpdesk):
                        self._turns[helpdesk.name] = turn, time.monotonic()
                        poll(uow_factory, turn)
                self._turns.pop(helpdesk.name, None)
                self._busy.discard(helpdesk.name)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            log.error("polling_failed", reason=str(error) if isinstance(error, TicketplanError) else describe(error))
            self._stop.wait(_AFTER_FAILURE)
