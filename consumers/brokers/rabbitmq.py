"""RabbitMQ: a quorum queue for each tenant's events, and classic queues for the work, which Postgres holds anyway."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import amqp
from amqp.exceptions import AMQPError, PreconditionFailed

from ticketplan.consumers.brokers import delivery_limits
from ticketplan.consumers.brokers.amqp_connection import Connection, Subscription, body_of
from ticketplan.consumers.brokers.base import MOST_READ, RUN_QUEUES_LAST, Broker, IncomingEvent, Refused, as_task
from ticketplan.consumers.brokers.delivery_limits import CLASSIC, Limit, limit_of, look_at
from ticketplan.consumers.brokers.tls import address_of
from ticketplan.consumers.config import ConsumerConfig
from ticketplan.domain.jobs import Outgoing, Queue

# Explicit, so that a default type set on the broker cannot make our declaration differ from Celery's.
_RUN_HEADER = "x-ticketplan-run"


def work_queue_arguments(config: ConsumerConfig) -> dict[str, object]:
    return {**CLASSIC, **({"x-expires": RUN_QUEUES_LAST * 1000} if config.run else {})}


class RabbitBroker(Broker):
    def __init__(self, config: ConsumerConfig) -> None:
        super().__init__(config)
        self._address = address_of(config.broker_url.get_secret_value())
        self._owner_exchange = f"{config.queue_prefix}.owner"
        self._connection: Connection | None = None
        self._subscription: Subscription | None = None
        self._declared: set[str] = set()
        self._limits: dict[str, Limit] = {}
        self._quiet_since: dict[str, float] = {}
        """For each tenant whose events are being read."""

    @contextmanager
    def _reaching(self, *, checked: bool = True) -> Iterator[Connection]:
        try:
            if checked:
                self._check_owner()
            self._connection = self._connection or Connection(self._address)
            yield self._connection
        except Refused:
            self.close()
            raise
        except (OSError, AMQPError) as error:
            self.close(politely=False)
            raise self.outage(error) from None

    def claim(self) -> None:
        with self._reaching(checked=False) as connection:
            connection.channel.exchange_delete(self._owner_exchange)
        self._next_check = 0.0
        self._check_owner()

    def _may_use(self) -> bool:
        """The mark is an exchange that routes nothing. Declaring it fails if it is there with another's id."""
        if self.config.installation_id is None:
            return True
        mark = {"alternate-exchange": f"{self._owner_exchange}.{self.config.installation_id}"}
        with self._reaching(checked=False) as connection, suppress(PreconditionFailed):
            connection.channel.exchange_declare(
                self._owner_exchange, "fanout", durable=True, auto_delete=False, arguments=mark
            )
            return True
        return False

    def _moved_queue(self, tenant: str) -> str:
        return f"{self.config.queue_prefix}.moved.{tenant}"

    def declare(self, tenant: str) -> None:
        with self._reaching() as connection:
            # A queue that the operator declared is left as it is.
            if look_at(connection, self.config.events_queue(tenant)) is None:
                delivery_limits.declare(connection, self.config.events_queue(tenant))

    def events_waiting(self, tenant: str) -> int:
        with self._reaching() as connection:
            found = [
                look_at(connection, name) for name in (self.config.events_queue(tenant), self._moved_queue(tenant))
            ]
        return sum(queue.message_count for queue in found if queue)

    def keep_last_write(self, note: bytes) -> None:
        with self._reaching() as connection:
            message = amqp.Message(note, delivery_mode=2)
            connection.channel.basic_publish(message, routing_key=self._last_write_queue(connection))

    def last_write(self) -> bytes | None:
        # Closing the channel puts the note back.
        with self._reaching() as connection, connection.new_channel() as channel:
            message = channel.basic_get(self._last_write_queue(connection))
        return body_of(message) if message else None

    def _last_write_queue(self, connection: Connection) -> str:
        if (name := f"{self.config.queue_prefix}.last-write") not in self._declared:
            arguments = CLASSIC | {"x-max-length": 1}
            connection.channel.queue_declare(name, durable=True, auto_delete=False, arguments=arguments)
            self._declared.add(name)
        return name

    def risks(self, tenants: Sequence[str]) -> list[str]:
        with self._reaching() as connection:
            return [
                f"The queue {name} may have a delivery limit, so its events take a slower way, through a queue with "
                "none. Declare it with only `x-queue-type: quorum` and `x-delivery-limit: 2147483647`."
                for name in map(self.config.events_queue, tenants)
                if look_at(connection, name) and limit_of(connection, name) is Limit.UNKNOWN
            ]

    def send_events(self, tenant: str, raws: Sequence[bytes], run: str | None = None) -> None:
        self.declare(tenant)
        how = {"content_type": "application/json", "delivery_mode": 2}
        messages = [amqp.Message(raw, application_headers={_RUN_HEADER: run} if run else {}, **how) for raw in raws]
        with self._reaching() as connection:
            delivery_limits.publish_confirmed(connection, self.config.events_queue(tenant), messages)

    def receive_events(self, tenants: Sequence[str], wait: float) -> list[IncomingEvent]:
        if not tenants:
            time.sleep(wait)
            return []
        with self._reaching() as connection:
            subscription = self._subscribed()
            moved = [self._bring(connection, subscription, tenant) for tenant in tenants]
            taken = subscription.take(min(wait, 0.01) if any(moved) else wait, self.config.batch_size * len(tenants))
        tenant_of = {name(one): one for one in self._limits for name in (self.config.events_queue, self._moved_queue)}
        events = []
        for queue, body, message in taken:
            run, again = (message.headers or {}).get(_RUN_HEADER), message.delivery_info["redelivered"]
            events.append(
                IncomingEvent(tenant_of[queue], body[:MOST_READ], run if isinstance(run, str) else None, again)
            )
        return events

    def _bring(self, connection: Connection, subscription: Subscription, tenant: str) -> bool:
        """See to it that the tenant's events reach the subscription. True if some had to be moved for that."""
        own, moved = self.config.events_queue(tenant), self._moved_queue(tenant)
        if own in subscription.queues:
            return False
        if tenant not in self._limits:
            self.declare(tenant)
            self._limits[tenant], self._quiet_since[tenant] = limit_of(connection, own), time.monotonic()
            if self._limits[tenant] is not Limit.NONE:
                delivery_limits.declare(connection, moved)
            if look_at(connection, moved):
                subscription.add(moved)
        # Newer events must not overtake those that were moved.
        if self._limits[tenant] is Limit.NONE and not getattr(look_at(connection, moved), "message_count", 0):
            subscription.add(own)
            return False
        if connection.channel.queue_declare(own, passive=True).message_count:
            delivery_limits.move(connection, own, moved, self.config.batch_size)
            self._quiet_since[tenant] = time.monotonic()
            return True
        if self._limits[tenant] is Limit.ZERO and time.monotonic() - self._quiet_since[tenant] > delivery_limits.LULL:
            delivery_limits.replace(connection, own, moved)
            self._limits[tenant] = limit_of(connection, own)
        return False

    def publish(self, messages: Sequence[Outgoing]) -> None:
        for queue in {message.queue for message in messages} - self._declared:
            self.depth(queue)
        if self._subscription:
            self._subscription.keep()
        # Neither persistent nor confirmed: the sweeper sends again whatever the broker loses.
        with self._reaching() as connection, connection.together():
            # A write alone would not show that the broker has hung up.
            with suppress(TimeoutError):
                connection.amqp.drain_events(timeout=0)
            for message in messages:
                headers, body = as_task(message)
                task = amqp.Message(
                    body,
                    content_type="application/json",
                    content_encoding="utf-8",
                    application_headers=headers,
                )
                connection.channel.basic_publish(task, routing_key=self.config.queue_name(message.queue))

    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        with self._reaching():
            subscription = self._subscribed()
            if self.config.queue_name(queue) not in subscription.queues:
                self.depth(queue)
                subscription.add(self.config.queue_name(queue))
            taken = subscription.take(wait, self.config.batch_size)
            subscription.acknowledge()
        return [one.body for one in taken]

    def depth(self, queue: Queue) -> int:
        with self._reaching() as connection:
            declared = connection.channel.queue_declare(
                self.config.queue_name(queue),
                durable=True,
                auto_delete=False,
                arguments=work_queue_arguments(self.config),
            )
        self._declared.add(queue)
        return int(declared.message_count)

    def drop_work_queues(self) -> None:
        with self._reaching() as connection:
            for queue in Queue:
                connection.channel.queue_delete(self.config.queue_name(queue))
        self._declared.clear()

    def acknowledge(self) -> None:
        if subscription := self._subscription:
            with self._reaching(checked=False):
                subscription.acknowledge()

    def close(self, *, politely: bool = True) -> None:
        for one in (self._subscription, self._connection):
            if one:
                one.close(politely=politely)
        self._connection = self._subscription = None
        self._declared.clear()
        self._limits.clear()

    def _subscribed(self) -> Subscription:
        self._subscription = self._subscription or Subscription(self._address, self.config.batch_size * 2)
        return self._subscription
