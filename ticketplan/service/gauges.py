"""The gauges, read from Postgres and the broker at each scrape. They are sums over all tenants."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import get_args, get_type_hints

import psycopg
import structlog
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ticketplan.connectors.base import Helpdesk
from ticketplan.consumers.brokers.base import Broker
from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import Queue
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.service.backlog import in_broker, sources
from ticketplan.service.eval_gauges import eval_gauges
from ticketplan.store import evaluations, tenants, wait_queues
from ticketplan.store.backlog import EVENTS, PILES, Pile, backlog, forgotten
from ticketplan.store.database import Database

log = structlog.get_logger()

_LINES = get_args(get_type_hints(WaitQueue)["reason"])


class Gauges(Collector):
    def __init__(self, database: Database, broker: Broker, helpdesks: Iterable[Helpdesk]) -> None:
        """It needs a broker connection of its own."""
        self._database, self._broker, self._helpdesks = database, broker, list(helpdesks)
        # Each scrape comes on a new thread, and each thread would keep a database connection.
        self._thread = ThreadPoolExecutor(1, "gauges")
        self._events_since: dict[str, float] = {}

    def collect(self) -> list[GaugeMetricFamily]:
        return self._thread.submit(lambda: list(self._read())).result()

    def _read(self) -> Iterator[GaugeMetricFamily]:
        reachable = {"database": False, "broker": False}
        with suppress(OutageError):
            self._broker.depth(Queue.DECIDE)
            reachable["broker"] = True
        try:
            # With no figures rather than with zeros, which would end the alerts.
            yield from list(self._of_all_tenants(with_broker=reachable["broker"]))
            reachable["database"] = True
        except (OutageError, psycopg.Error) as error:
            log.warning("gauges_not_read", error=describe(error))
        yield _gauge("reachable", "1 if the clock can reach it.", reachable, "server")

    def _of_all_tenants(self, *, with_broker: bool) -> Iterator[GaugeMetricFamily]:
        queues = dict.fromkeys((EVENTS, *Queue), Pile())
        others: dict[str, Pile] = defaultdict(Pile)
        lines, troubles = Counter(dict.fromkeys(_LINES, 0)), Counter(silent=0, poll_failing=0)
        nights, unseen = [], 0
        for tenant in (schedule.tenant for schedule in tenants.schedules(self._database)):
            with self._database.transaction(tenant) as transaction:
                found = backlog(transaction)
                unseen += forgotten(transaction)
                nights += evaluations.last_nights(transaction)
                for row in wait_queues.summary(transaction):
                    lines[row.queue.reason] += row.tickets
                for source in sources(transaction, self._helpdesks):
                    troubles.update(silent=source.silent, poll_failing=source.poll_failure is not None)
            queues = {name: pile.plus(found.queues[name]) for name, pile in queues.items()}
            for name in PILES:
                others[name] = others[name].plus(getattr(found, name))
            if with_broker:
                with suppress(OutageError):
                    queues[EVENTS] = queues[EVENTS].plus(self._events(tenant))
        yield _gauge("backlog", "Work that is due.", {name: pile.waiting for name, pile in queues.items()}, "queue")
        ages = {name: pile.seconds or 0 for name, pile in queues.items()}
        yield _gauge("backlog_age_seconds", "How long the oldest has been due.", ages, "queue")
        parked = {"ticket": others["parked"].waiting, "event": others["quarantined"].waiting}
        yield _gauge("parked", "Parked tickets and quarantined events.", parked, "kind")
        yield _gauge("in_line", "Tickets that wait for room.", lines, "reason")
        yield _gauge("sources_in_trouble", "Helpdesks that are silent, or cannot be polled.", troubles, "trouble")
        approvals = others["approvals"]
        yield GaugeMetricFamily("ticketplan_approvals", "Approvals that wait for a person.", approvals.waiting)
        yield GaugeMetricFamily("ticketplan_approval_age_seconds", "Of the oldest.", approvals.seconds or 0)
        waiting = others["unanswered"]
        yield GaugeMetricFamily("ticketplan_unanswered", "Tickets whose customer waits for a person.", waiting.waiting)
        yield GaugeMetricFamily("ticketplan_unanswered_age_seconds", "Of the oldest.", waiting.seconds or 0)
        yield GaugeMetricFamily("ticketplan_forgotten", "Unanswered, and neither being worked nor on a list.", unseen)
        yield from eval_gauges(nights)

    def _events(self, tenant: str) -> Pile:
        """RabbitMQ does not tell a message's age. There it is the time for which no scrape found the queue empty."""
        pile, now = in_broker(self._broker, tenant), time.monotonic()
        if not pile.waiting:
            self._events_since.pop(tenant, None)
        elif pile.seconds is None:
            return Pile(pile.waiting, now - self._events_since.setdefault(tenant, now))
        return pile


def _gauge(name: str, meaning: str, values: Mapping[str, float], label: str) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"ticketplan_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([str(key)], float(value))
    return gauge
