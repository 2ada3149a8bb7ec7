import time
import tracemalloc
import uuid

import pytest

from tests.support import shop
from tests.support.waiting import wait_until
from ticketplan.consumers.brokers import amqp_connection
from ticketplan.consumers.brokers.base import MOST_READ
from ticketplan.consumers.config import BATCH_BYTES
from ticketplan.domain.jobs import Outgoing, Queue
from ticketplan.store import tickets

BOTH = pytest.mark.parametrize("server", ["redis", "rabbitmq"], indirect=True)
MB = 1_000_000


def batches_of(count, receive):
    """Their sizes, and the most memory that was held at once."""
    sizes = []
    tracemalloc.start()
    try:
        wait_until(lambda: sizes.append(list(map(len, receive()))) or sum(map(len, sizes)) >= count)
        return list(map(sum, sizes)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@BOTH
def test_long_events_come_a_few_at_a_time_and_nothing_is_read_ahead(server, connect):
    broker, tenants = connect(server.url), ["a", "b", "c", "d"]
    for tenant in tenants:
        broker.send_events(tenant, [b"x" * MB] * 10)

    def receive():
        events = broker.receive_events(tenants, 0.1)
        broker.depth(Queue.NLP)
        broker.acknowledge()
        return [one.raw for one in events]

    sizes, memory = batches_of(40, receive)

    assert (sum(sizes), max(sizes) <= BATCH_BYTES + MB, memory < 15 * MB) == (40 * MB, True, True)


@BOTH
def test_long_messages_come_a_few_at_a_time(server, connect):
    broker = connect(server.url)
    broker.publish([Outgoing(Queue.NLP, {"texts": ["x" * MB]})] * 30)

    sizes, memory = batches_of(30, lambda: broker.receive(Queue.NLP, 0.1))

    assert (max(sizes) < BATCH_BYTES + 2 * MB, memory < 20 * MB) == (True, True)


def test_on_redis_a_tenant_with_long_events_leaves_room_for_the_others(redis, connect):
    broker = connect(redis.url)
    broker.send_events("long", [b"x" * 3 * MB] * 4)
    broker.send_events("short", [b"x"])

    assert "short" in {one.tenant for _ in range(2) for one in broker.receive_events(["long", "short"], 0.1)}


def test_of_a_huge_event_only_the_beginning_is_read_and_quarantined(bench):
    bench.ingest(b"x" * 20 * MB, shop.created("T", "Hello"))

    [(size, reason)] = bench.sql("SELECT length(raw), reason FROM quarantine")
    assert (size, "bytes or more" in reason, bench.count("tickets")) == (MOST_READ, True, 1)


def test_short_events_and_messages_open_only_a_few_long_tickets_at_once(bench, monkeypatch):
    names, opened, lock = [f"T{number}" for number in range(8)], [], tickets.lock
    bench.work(*(shop.created(name, "Hello", fields={"log": "x" * 900_000}) for name in names))

    def locked(*arguments):
        opened.append(len(found := lock(*arguments)))
        return found

    monkeypatch.setattr(tickets, "lock", locked)
    bench.work(*(shop.message(name, "Hello again") for name in names))

    assert (max(opened), sum(opened) >= 2 * len(names)) == (3, True)


@BOTH
def test_a_runs_work_queues_are_its_own_and_go_with_it(server, connect):
    deployment, run = connect(server.url), connect(server.url, run=str(uuid.uuid4()))
    run.publish([Outgoing(Queue.DECIDE, {})])

    wait_until(lambda: (run.depth(Queue.DECIDE), deployment.depth(Queue.DECIDE)) == (1, 0))
    run.drop_work_queues()
    assert run.depth(Queue.DECIDE) == 0


def test_on_rabbitmq_a_slow_worker_keeps_its_events_and_a_stuck_one_loses_them(rabbitmq, connect, monkeypatch):
    monkeypatch.setattr(amqp_connection, "_LONGEST_HOLD", 5)
    worker, status = connect(rabbitmq.url), connect(rabbitmq.url)
    worker.send_events("t", [b"1"])
    wait_until(lambda: worker.receive_events(["t"], 0.1))
    taken = time.monotonic()

    wait_until(lambda: status.events_waiting("t"))

    assert time.monotonic() - taken > 7
