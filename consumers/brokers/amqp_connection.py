"""Connections to RabbitMQ: one kind to ask and publish on, and one to receive on."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import kombu
from amqp.exceptions import AMQPError
from amqp.method_framing import frame_writer

from ticketplan.consumers.brokers.tls import Address
from ticketplan.consumers.config import BATCH_BYTES

PATIENCE = 30
CLOSE_TIMEOUT = 2
# The broker takes back what a worker holds after two or three of these seconds without a sign.
_HEARTBEAT = 2
# A worker that is alive, and has asked for nothing in this long, is stuck.
_LONGEST_HOLD = 20


class Received(NamedTuple):
    queue: str
    body: bytes
    message: Any


class Connection:
    def __init__(self, address: Address, heartbeat: int = 0) -> None:
        self._held: bytearray | None = None
        options = {"write_timeout": PATIENCE, "frame_writer": self._attach}
        settings = kombu.Connection(
            address.url, ssl=address.tls, connect_timeout=5, heartbeat=heartbeat, transport_options=options
        )
        self.amqp: Any = settings.transport.establish_connection()
        # The library would wait for good for an answer from a broker that has gone silent.
        self._transport.sock.settimeout(PATIENCE)
        # Otherwise the library looks for that notice before every message.
        self.amqp.client_properties.get("capabilities", {}).pop("connection.blocked", None)
        self.channel = self.new_channel()

    def new_channel(self) -> Any:
        channel = self.amqp.channel()
        channel.auto_decode = False
        return channel

    def _attach(self, connection: Any, transport: Any) -> Any:
        self._transport = transport
        return frame_writer(connection, self)

    def write(self, frames: bytes) -> None:
        if self._held is None:
            self._transport.write(frames)
        else:
            self._held += frames

    @contextmanager
    def together(self) -> Iterator[None]:
        """Lets many messages leave in one write. Each write wakes the broker, which costs more than the message."""
        held = self._held = bytearray()
        try:
            yield
        finally:
            self._held = None
        self._transport.write(held)

    def close(self, *, politely: bool) -> None:
        if politely and self._transport.sock:
            with suppress(OSError, AMQPError):
                self._transport.sock.settimeout(CLOSE_TIMEOUT)
                self.amqp.close()
        with suppress(OSError, AMQPError):
            self.amqp.collect()


class Subscription:
    """RabbitMQ bounds what it sends ahead by number only. So nothing else uses this connection, and what does not fit
    in a batch stays unread in the socket.
    """

    def __init__(self, address: Address, prefetch: int) -> None:
        self._connection = Connection(address, _HEARTBEAT)
        self._connection.channel.basic_qos(0, prefetch, False)
        self.queues: set[str] = set()
        self._arrived: deque[Received] = deque()
        self._last_taken: int | None = None
        self._alive_at = time.monotonic()
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()

    def add(self, queue: str) -> None:
        # Waiting for the answer would read all that other queues have sent ahead.
        with self._lock:
            self._connection.channel.basic_consume(
                queue, consumer_tag=queue, nowait=True, callback=partial(self._on_message, queue)
            )
        self.queues.add(queue)

    def take(self, wait: float, count: int) -> list[Received]:
        taken: list[Received] = []
        size, amqp = 0, self._connection.amqp
        with self._lock:
            with suppress(TimeoutError):
                while len(taken) < count and size < BATCH_BYTES:
                    if self._arrived:
                        taken.append(self._arrived.popleft())
                        size += len(taken[-1].body)
                    else:
                        amqp.drain_events(timeout=0 if taken else wait)
            # It sends ours if one is due, and raises if the broker's have stopped.
            amqp.heartbeat_tick()
        if taken:
            self._last_taken = taken[-1].message.delivery_tag
        self.keep()
        return taken

    def keep(self) -> None:
        """The worker is not stuck."""
        self._alive_at = time.monotonic()

    def acknowledge(self) -> None:
        if self._last_taken is not None:
            with self._lock:
                self._connection.channel.basic_ack(self._last_taken, multiple=True)
            self._last_taken = None

    def close(self, *, politely: bool) -> None:
        """What was not acknowledged goes back to its queue."""
        self._closed.set()
        self._arrived = deque(maxlen=0)
        with self._lock:
            self._connection.close(politely=politely)

    def _on_message(self, queue: str, message: Any) -> None:
        self._arrived.append(Received(queue, body_of(message), message))

    def _beat(self) -> None:
        while not self._closed.wait(_HEARTBEAT / 4):
            # The next read finds out that the connection has broken.
            with self._lock, suppress(OSError, AMQPError):
                if not self._closed.is_set() and time.monotonic() < self._alive_at + _LONGEST_HOLD:
                    self._connection.amqp.send_heartbeat()


def body_of(message: Any) -> bytes:
    return message.body.encode() if isinstance(message.body, str) else bytes(message.body)
