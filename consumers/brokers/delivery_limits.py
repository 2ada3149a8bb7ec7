"""A quorum queue drops a message that has come back too often, and each stop of a worker sends back all that it held.

Nobody can change a queue's limit or ask for it. So events are read only from queues that are known to have none. From
any other they are moved at once, one by one, to a queue that has none.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any

import amqp
import structlog
from amqp.exceptions import AccessRefused, NotFound, PreconditionFailed, ResourceLocked

from ticketplan.consumers.brokers.amqp_connection import PATIENCE, Connection, body_of
from ticketplan.consumers.config import BATCH_BYTES

log = structlog.get_logger()

# No limit at all would become 20 with RabbitMQ 4, and -1 means none only from 4 on. Before, it means 0.
_UNLIMITED = {"x-queue-type": "quorum", "x-delivery-limit": 2**31 - 1}
_MINUS_ONE = {"x-queue-type": "quorum", "x-delivery-limit": -1}
CLASSIC = {"x-queue-type": "classic"}

LULL = 5.0
"""Seconds with no event before a queue is replaced. RabbitMQ confirms and drops what is on its way to a deleted one."""


class Limit(Enum):
    NONE = auto()
    ZERO = auto()
    """As Ticketplan's first release declared it, on RabbitMQ 3."""
    UNKNOWN = auto()


def declare(connection: Connection, queue: str) -> None:
    connection.channel.queue_declare(queue, durable=True, auto_delete=False, arguments=_UNLIMITED)


def look_at(connection: Connection, queue: str) -> Any:
    """Its `message_count` and `consumer_count`, or None if there is no such queue."""
    with connection.new_channel() as channel, suppress(NotFound):
        return channel.queue_declare(queue, passive=True)
    return None


def limit_of(connection: Connection, queue: str) -> Limit:
    """A declaration succeeds only if its arguments are the queue's."""
    before_4 = str(connection.amqp.server_properties.get("version")).startswith("3.")
    known = [(_UNLIMITED, Limit.NONE), (_MINUS_ONE, Limit.ZERO if before_4 else Limit.NONE), (CLASSIC, Limit.NONE)]
    for arguments, limit in known:
        with connection.new_channel() as channel, suppress(PreconditionFailed, AccessRefused):
            channel.queue_declare(queue, durable=True, auto_delete=False, arguments=arguments)
            return limit
    return Limit.UNKNOWN


def publish_confirmed(connection: Connection, queue: str, messages: Sequence[Any]) -> None:
    with _confirming(connection) as publish:
        for message in messages:
            publish(queue, message)


def move(connection: Connection, source: str, target: str, most: int) -> int:
    """Gives their number. Only the few that are on their way are ever held."""
    count, size, last = 0, 0, None
    with _confirming(connection) as publish:
        while count < most and size < BATCH_BYTES and (message := connection.channel.basic_get(source)):
            publish(target, _copy(message))
            count, size, last = count + 1, size + len(message.body), message
    if last:
        connection.channel.basic_ack(last.delivery_tag, multiple=True)
    return count


def replace(connection: Connection, queue: str, target: str) -> None:
    """Declare a queue with the limit zero anew, unless someone reads it. What is still in it goes to `target`."""
    with connection.new_channel() as channel, suppress(ResourceLocked):
        # One worker at a time, or the second would delete the new queue.
        lock = channel.queue_declare(f"{target}.lock", exclusive=True).queue
        if not channel.queue_declare(queue, passive=True).consumer_count and limit_of(connection, queue) is Limit.ZERO:
            # A quorum queue cannot be deleted only if it is empty. But a consumer gets all that came before the end.
            last: list[Any] = []
            ended: list[str] = []
            channel.basic_consume(queue, callback=last.append, on_cancel=ended.append)
            connection.channel.queue_delete(queue)
            declare(connection, queue)
            with suppress(TimeoutError):
                while not ended:
                    connection.amqp.drain_events(timeout=5)
            publish_confirmed(connection, target, [_copy(message) for message in last])
            log.warning("events_queue_declared_anew", queue=queue, fix="if an exchange was bound to it, bind it again")
        connection.channel.queue_delete(lock)


def _copy(message: Any) -> Any:
    headers = {name: value for name, value in (message.headers or {}).items() if name.startswith("x-ticketplan")}
    return amqp.Message(body_of(message), delivery_mode=2, application_headers=headers)


@contextmanager
def _confirming(connection: Connection) -> Iterator[Any]:
    """Gives a function that publishes. The block ends when the queue has confirmed every message."""
    unconfirmed: set[int] = set()
    sent = 0

    def publish(queue: str, message: Any) -> None:
        nonlocal sent
        unconfirmed.add(sent := sent + 1)
        channel.basic_publish(message, routing_key=queue, mandatory=True)

    def confirm(tag: int, multiple: bool) -> None:
        unconfirmed.difference_update([one for one in unconfirmed if one <= tag] if multiple else [tag])

    with connection.new_channel() as channel:
        channel.confirm_select()
        channel.events["basic_ack"].add(confirm)
        yield publish
        while unconfirmed:
            connection.amqp.drain_events(timeout=PATIENCE)
