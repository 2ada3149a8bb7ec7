"""RabbitMQ: a quorum queue for each tenant's events, and classic queues for the work, which Postgres holds anyway."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import amqp
import kombu
from amqp.exceptions import AMQPError, NotFound
from amqp.method_framing import frame_writer

from consumers.brokers.base import Broker, IncomingEvent, as_task
from consumers.config import ConsumerConfig
from tickets.work import Outgoing, Queue

# Explicit, so that a default type set on the broker cannot make our declaration differ from Celery's.
WORK_QUEUE_ARGUMENTS = {"x-queue-type": "classic"}
# By default a quorum queue drops a message on its 21st delivery, and a worker's crash counts as one.
_EVENTS_QUEUE_ARGUMENTS = {"x-queue-type": "quorum", "x-delivery-limit": -1}
_RUN_HEADER = "x-ticketplan-run"
_PATIENCE = 30


class _Writer:
    """Lets many messages leave in one write. Each write wakes the broker, which costs more than the message."""

    _transport: Any
    _held: bytearray | None = None

    def attach(self, connection: Any, transport: Any) -> Any:
        self._transport = transport
        return frame_writer(connection, self)

    def write(self, frames: bytes) -> None:
        if self._held is None:
            self._transport.write(frames)
        else:
            self._held += frames

    @contextmanager
    def together(self) -> Iterator[None]:
        held = self._held = bytearray()
        try:
            yield
        finally:
            self._held = None
        self._transport.write(held)


class RabbitBroker(Broker):
    def __init__(self, config: ConsumerConfig) -> None:
        super().__init__(config)
        self._writer = _Writer()
        options = {"write_timeout": _PATIENCE, "frame_writer": self._writer.attach}
        self._settings = kombu.Connection(
            config.broker_url.get_secret_value(), connect_timeout=5, transport_options=options
        )
        self._connection: Any = None
        self._channel: Any = None
        self._declared: set[str] = set()
        self._consuming: set[str] = set()
        self._arrived: deque[tuple[str, Any]] = deque()
        self._last_taken: int | None = None

    @contextmanager
    def _reaching(self) -> Iterator[Any]:
        try:
            if self._connection is None:
                self._connection = self._settings.transport.establish_connection()
                # Otherwise the library looks for that notice before every message.
                self._connection.client_properties.get("capabilities", {}).pop("connection.blocked", None)
                self._channel = self._open_channel()
                self._channel.basic_qos(0, self.config.batch_size * 2, False)
            yield self._channel
        except (OSError, AMQPError) as error:
            self._forget()
            raise self.outage(error) from None

    def _open_channel(self) -> Any:
        channel = self._connection.channel()
        channel.auto_decode = False
        return channel

    def _forget(self) -> None:
        """What was not acknowledged goes back to its queue."""
        if self._connection is not None:
            with suppress(OSError, AMQPError):
                self._connection.collect()
        self._connection = self._channel = self._last_taken = None
        self._declared.clear()
        self._consuming.clear()
        self._arrived.clear()

    def declare(self, tenant: str) -> None:
        self.events_waiting(tenant)

    def events_waiting(self, tenant: str) -> int:
        name = self.config.events_queue(tenant)
        with self._reaching():
            # A queue that the operator declared is used as it is. Asking costs the channel if there is none.
            with self._open_channel() as channel, suppress(NotFound):
                return int(channel.queue_declare(name, passive=True).message_count)
            self._channel.queue_declare(name, durable=True, auto_delete=False, arguments=_EVENTS_QUEUE_ARGUMENTS)
            return 0

    def keep_last_write(self, note: bytes) -> None:
        with self._reaching() as channel:
            channel.basic_publish(amqp.Message(note, delivery_mode=2), routing_key=self._last_write_queue())

    def last_write(self) -> bytes | None:
        # Closing the channel puts the note back.
        with self._reaching(), self._open_channel() as channel:
            message = channel.basic_get(self._last_write_queue())
        return _bytes(message) if message else None

    def _last_write_queue(self) -> str:
        if (name := f"{self.config.queue_prefix}.last-write") not in self._declared:
            arguments = WORK_QUEUE_ARGUMENTS | {"x-max-length": 1}
            self._channel.queue_declare(name, durable=True, auto_delete=False, arguments=arguments)
            self._declared.add(name)
        return name

    def send_events(self, tenant: str, raws: Sequence[bytes], run: str | None = None) -> None:
        self.declare(tenant)
        with self._reaching(), self._open_channel() as channel:
            unconfirmed = set(range(1, len(raws) + 1))
            channel.confirm_select()
            channel.events["basic_ack"].add(
                lambda tag, multiple: unconfirmed.difference_update(range(1 if multiple else tag, tag + 1))
            )
            for raw in raws:
                headers = {_RUN_HEADER: run} if run else {}
                message = amqp.Message(
                    raw, content_type="application/json", delivery_mode=2, application_headers=headers
                )
                channel.basic_publish(message, routing_key=self.config.events_queue(tenant))
            while unconfirmed:
                self._connection.drain_events(timeout=_PATIENCE)

    def receive_events(self, tenants: Sequence[str], wait: float) -> list[IncomingEvent]:
        names = {self.config.events_queue(tenant): tenant for tenant in tenants}
        for name in names.keys() - self._consuming:
            self.declare(names[name])
            self._consume(name)
        events = []
        for name, message in self._take(wait, self.config.batch_size * len(names)):
            run = (message.headers or {}).get(_RUN_HEADER)
            events.append(IncomingEvent(names[name], _bytes(message), run if isinstance(run, str) else None))
        return events

    def publish(self, messages: Sequence[Outgoing]) -> None:
        for queue in {message.queue for message in messages} - self._declared:
            self.depth(queue)
        # Neither persistent nor confirmed: the sweeper sends again whatever the broker loses.
        with self._reaching() as channel, self._writer.together():
            # A write alone would not show that the broker has hung up.
            with suppress(TimeoutError):
                self._connection.drain_events(timeout=0)
            for message in messages:
                headers, body = as_task(message)
                task = amqp.Message(
                    body,
                    content_type="application/json",
                    content_encoding="utf-8",
                    application_headers=headers,
                )
                channel.basic_publish(task, routing_key=self.config.queue_name(message.queue))

    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        if self.config.queue_name(queue) not in self._consuming:
            self.depth(queue)
            self._consume(self.config.queue_name(queue))
        bodies = [_bytes(message) for _, message in self._take(wait, self.config.batch_size)]
        self.acknowledge()
        return bodies

    def depth(self, queue: Queue) -> int:
        with self._reaching() as channel:
            declared = channel.queue_declare(
                self.config.queue_name(queue), durable=True, auto_delete=False, arguments=WORK_QUEUE_ARGUMENTS
            )
        self._declared.add(queue)
        return int(declared.message_count)

    def acknowledge(self) -> None:
        if self._last_taken is not None:
            with self._reaching() as channel:
                channel.basic_ack(self._last_taken, multiple=True)
            self._last_taken = None

    def close(self) -> None:
        if self._connection is not None:
            with suppress(OSError, AMQPError):
                self._connection.close()
        self._forget()

    def _consume(self, name: str) -> None:
        with self._reaching() as channel:
            channel.basic_consume(name, callback=partial(self._on_message, name))
        self._consuming.add(name)

    def _on_message(self, name: str, message: Any) -> None:
        self._arrived.append((name, message))

    def _take(self, wait: float, limit: int) -> list[tuple[str, Any]]:
        if not self._consuming:
            time.sleep(wait)
        with self._reaching(), suppress(TimeoutError):
            while len(self._arrived) < limit:
                self._connection.drain_events(timeout=0 if self._arrived else wait)
        taken = [self._arrived.popleft() for _ in range(min(limit, len(self._arrived)))]
        if taken:
            self._last_taken = taken[-1][1].delivery_tag
        return taken


def _bytes(message: Any) -> bytes:
    return message.body.encode() if isinstance(message.body, str) else bytes(message.body)
