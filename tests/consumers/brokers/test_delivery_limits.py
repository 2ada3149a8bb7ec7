"""On real RabbitMQ 3.13 and 4, whose quorum queues drop a message that has come back too often."""

from contextlib import suppress
from types import SimpleNamespace

import pika
import pytest

from tests.support import servers
from tests.support.waiting import wait_until
from ticketplan.consumers.brokers import rabbitmq
from ticketplan.consumers.brokers.delivery_limits import LULL

EVENTS = [b"%d" % number for number in range(200)]
QUEUES = {
    "made by us": None,
    "made by the first release": {"x-queue-type": "quorum", "x-delivery-limit": -1},
    "with the default limit": {"x-queue-type": "quorum"},
    "with a limit of its own": {"x-queue-type": "quorum", "x-delivery-limit": 1},
    "classic": {"x-queue-type": "classic"},
}


@pytest.fixture(scope="module")
def rabbitmq_3():
    with servers.rabbitmq("3.13") as server:
        yield server


def producer(server):
    return pika.BlockingConnection(pika.URLParameters(server.url.removesuffix("/")))


def declare(server, broker, tenant, arguments):
    if arguments is None:
        broker.declare(tenant)
        return
    with producer(server) as connection:
        connection.channel().queue_declare(broker.config.events_queue(tenant), durable=True, arguments=arguments)


def take_all(broker, tenant, count, stops=0):
    """As workers would that acknowledge one batch, and then stop again and again with their hands full."""
    got = []

    def take():
        got.extend(one.raw for one in broker.receive_events([tenant], 0.1))
        broker.acknowledge()
        return got

    wait_until(take)
    for _ in range(stops):
        broker.close()
        wait_until(lambda: broker.receive_events([tenant], 0.1), 10, "the events to come again")
    broker.close()
    wait_until(lambda: len(set(take())) >= count, 20, "every event")
    return got


@pytest.mark.parametrize("queue", QUEUES)
@pytest.mark.parametrize("server", ["rabbitmq_3", "rabbitmq"], indirect=True)
def test_no_event_is_lost_however_often_workers_stop(server, connect, queue):
    broker = connect(server.url)
    declare(server, broker, "t", QUEUES[queue])
    broker.send_events("t", EVENTS)

    assert set(take_all(broker, "t", 200, stops=23)) == set(EVENTS)
    assert bool(broker.risks(["t"])) == queue.startswith("with")


def test_the_first_releases_queue_is_declared_anew_once_its_producer_pauses(rabbitmq_3, connect, monkeypatch):
    broker, got, clock = connect(rabbitmq_3.url), [], SimpleNamespace(now=0)
    monkeypatch.setattr(rabbitmq, "time", SimpleNamespace(monotonic=lambda: clock.now))
    declare(rabbitmq_3, broker, "t", QUEUES["made by the first release"])

    def take():
        got.extend(one.raw for one in broker.receive_events(["t"], 0.01))
        broker.acknowledge()
        return got

    def is_unlimited():
        with producer(rabbitmq_3) as connection, suppress(pika.exceptions.ChannelClosedByBroker):
            arguments = {"x-queue-type": "quorum", "x-delivery-limit": 2**31 - 1}
            return connection.channel().queue_declare(
                broker.config.events_queue("t"), durable=True, arguments=arguments
            )

    for body in EVENTS[:5]:
        broker.send_events("t", [body])
        wait_until(lambda body=body: body in take())
        clock.now += LULL - 1
        take()
        assert not is_unlimited()

    clock.now += 2
    wait_until(lambda: take() and is_unlimited())
    broker.send_events("t", EVENTS[5:])
    wait_until(lambda: len(take()) >= len(EVENTS))
    assert got == EVENTS


def test_no_event_is_lost_after_an_upgrade_from_3_to_4(rabbitmq_3, connect):
    """The last test on this server."""
    broker, tenants = connect(rabbitmq_3.url), dict(zip("abcde", QUEUES.values(), strict=True))
    for tenant, arguments in tenants.items():
        declare(rabbitmq_3, broker, tenant, arguments)
        broker.send_events(tenant, EVENTS)
    broker.close()

    rabbitmq_3.upgrade("4")

    for tenant in tenants:
        assert set(take_all(broker, tenant, 200, stops=23)) == set(EVENTS)
        broker.close()
