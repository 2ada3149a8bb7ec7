"""The clock role: fires timers, moves wait queues, releases due work and sends lost work again. Several may run."""

import time
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

import structlog

from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.jobs import Outgoing, Queue
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.service.wait_queues import call_next
from ticketplan.service.wakeups import fire_due, wake_some
from ticketplan.store import outbox, tenants
from ticketplan.store.database import Transaction
from ticketplan.store.tenants import Schedule
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

TICK = 0.25
# Spares a query at each tick for a tenant whose work is just passing through.
_LATE = timedelta(seconds=0.5)

Marks = dict[Queue, datetime]
"""For each queue, a time before which every message sent has left it."""


class Clock:
    def __init__(self, uow_factory: UnitOfWorkFactory, worker_loop: WorkerLoop) -> None:
        self._uow_factory = uow_factory
        self._worker_loop = worker_loop
        self._run = uow_factory.config.run
        self._next_waking = 0.0
        self._seen: deque[tuple[datetime, Marks]] = deque()

    def turn(self) -> None:
        schedules = tenants.schedules(self._uow_factory.database)
        more, wakes = False, time.monotonic() >= self._next_waking
        # However fast the clock turns, a new policy must not crowd out the customers who write.
        self._next_waking = time.monotonic() + TICK if wakes else self._next_waking
        for schedule in schedules:
            if schedule.due_at and schedule.due_at <= schedule.now:
                more |= fire_due(self._uow_factory, schedule.tenant) | call_next(self._uow_factory, schedule.tenant)
                if wakes:
                    wake_some(self._uow_factory, schedule.tenant)
                with self._uow_factory.database.transaction(schedule.tenant) as transaction:
                    messages = outbox.release(transaction, Queue, self._uow_factory.config.tenant_cap, self._run)
                self._uow_factory.publish(messages)
        if published := [schedule for schedule in schedules if schedule.alive_at]:
            self._sweep(published)
        self._worker_loop.pause(0 if more else TICK)

    def _sweep(self, schedules: list[Schedule]) -> None:
        """Work that is merely waiting its turn is left alone; sending it again would multiply a backlog."""
        marks = self._settled_marks(schedules[0].now)
        for tenant, alive_at, now in ((one.tenant, one.alive_at or one.now, one.now) for one in schedules):
            if now - alive_at > _LATE:
                self._send_again(tenant, partial(outbox.republish_expired, run=self._run))
            for queue, before in marks.items():
                if alive_at < before:
                    self._send_again(tenant, partial(outbox.republish, queue=queue, before=before, run=self._run))

    def _send_again(self, tenant: str, lost: Callable[[Transaction], list[Outgoing]]) -> None:
        with self._uow_factory.database.transaction(tenant) as transaction:
            messages = lost(transaction)
        if messages:
            meters().republished.labels(queue := messages[0].queue).inc(len(messages))
            log.warning("work_republished", tenant=tenant, queue=queue, count=len(messages))
            self._uow_factory.publish(messages)

    def _settled_marks(self, now: datetime) -> Marks:
        """The marks of a while ago, so that whoever took a message has had time to show a sign of life."""
        self._seen.append((now, self._marks(now)))
        settled: Marks = {}
        while self._seen[0][0] <= now - self._uow_factory.config.sweep_after:
            settled = self._seen.popleft()[1]
        return settled

    def _marks(self, now: datetime) -> Marks:
        with self._uow_factory.database.transaction("") as transaction:
            overtaken = {} if self._run else outbox.progress(transaction)
        marks = {queue: overtaken[queue] for queue in Queue if queue in overtaken}
        empty = {queue for queue in Queue if self._uow_factory.broker.depth(queue) == 0}
        marks |= dict.fromkeys(empty - {Queue.NLP}, now)
        # A request has not left until its answer has come through the decide queue too.
        if Queue.NLP in empty and Queue.DECIDE in marks:
            marks[Queue.NLP] = max(marks[Queue.DECIDE], marks.get(Queue.NLP, marks[Queue.DECIDE]))
        return marks
