"""The ways in, used as docs/events.md and docs/api.md tell a producer to. Each raises NotKnown when in doubt."""

import http.client
import json
import time
from collections.abc import Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pika
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.chaos.evidence import LEAD, TENANTS
from tests.support.waiting import wait_until

_PATIENCE = 30


class NotKnown(Exception):
    """It may or may not have arrived."""


def events_queue(tenant: str) -> str:
    return f"ticketplan.events.{tenant}"


class RedisLane:
    def __init__(self, url: str) -> None:
        self._redis = redis.Redis.from_url(url, socket_timeout=_PATIENCE, retry=Retry(NoBackoff(), 0))

    def send(self, tenant: str, raws: list[bytes]) -> None:
        try:
            with self._redis.pipeline() as together:
                for raw in raws:
                    together.xadd(events_queue(tenant), {"event": raw})
                together.execute()
        except redis.RedisError as error:
            raise NotKnown from error

    def is_surely_empty(self) -> bool:
        """An event stays in its stream until it is acknowledged."""
        with suppress(redis.RedisError):
            return not any(self._redis.xlen(events_queue(tenant)) for tenant in TENANTS)
        return False

    def let_queues_age(self) -> None:
        """A stream outlasts a kill from its first moment."""

    def wipe(self) -> None:
        with suppress(redis.ConnectionError):
            self._redis.ping()  # The first command after a restart finds the old connection dead.
        self._redis.flushall()

    def close(self) -> None:
        self._redis.close()


class RabbitLane:
    def __init__(self, url: str) -> None:
        self._parameters = pika.URLParameters(f"{url.rstrip('/')}/?heartbeat=0")
        self._channel = None

    def send(self, tenant: str, raws: list[bytes]) -> None:
        try:
            if self._channel is None:
                self._channel = pika.BlockingConnection(self._parameters).channel()
                self._channel.confirm_delivery()
            persistent = pika.BasicProperties(delivery_mode=2)
            for raw in raws:
                self._channel.basic_publish("", events_queue(tenant), raw, persistent, mandatory=True)
        except (pika.exceptions.AMQPError, pika.adapters.utils.connection_workflow.AMQPConnectorException) as error:
            self.close()
            raise NotKnown from error

    def is_surely_empty(self) -> bool:
        """AMQP does not tell what a consumer has taken and not yet acknowledged."""
        return False

    def let_queues_age(self) -> None:
        """A quorum queue that is a moment old when RabbitMQ is killed comes back, but never answers again."""

        def declared() -> bool:
            with suppress(pika.exceptions.ChannelClosedByBroker), pika.BlockingConnection(self._parameters) as line:
                return all(line.channel().queue_declare(events_queue(tenant), passive=True) for tenant in TENANTS)
            return False

        wait_until(declared, 90, "ingest to declare its queues")
        time.sleep(2)

    def wipe(self) -> None:
        work = [f"ticketplan.{queue}" for queue in ("nlp", "decide", "actions", "effects")]
        with pika.BlockingConnection(self._parameters) as connection, connection.channel() as channel:
            for queue in [*work, *map(events_queue, TENANTS)]:
                channel.queue_delete(queue)

    def close(self) -> None:
        channel, self._channel = self._channel, None
        if channel:
            with suppress(pika.exceptions.AMQPError):
                channel.connection.close()


class GatewayLane:
    def __init__(self, address: Callable[[], str | None], keys: dict[tuple[str, str], str]) -> None:
        """There is a key for each tenant and user."""
        self._address, self._keys = address, keys

    def send(self, tenant: str, raws: list[bytes]) -> None:
        status, said = self.ask(tenant, LEAD, "events", b"[%s]" % b",".join(raws))
        if status != 202:
            raise RuntimeError(f"the gateway refused sound events with {status}: {str(said)[:300]}")

    def ask(self, tenant: str, user: str, path: str, body: bytes | None = None) -> tuple[int, dict]:
        """A POST if there is a body."""
        if (url := self._address()) is None:
            raise NotKnown
        headers = {"Authorization": f"Bearer {self._keys[tenant, user]}", "Content-Type": "application/json"}
        try:
            with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=_PATIENCE)) as connection:
                connection.request("GET" if body is None else "POST", f"/v1/{path}", body, headers)
                answer = connection.getresponse()
                said = answer.read()
        except (OSError, http.client.HTTPException) as error:
            raise NotKnown from error
        if answer.status == 429 or answer.status >= 500:
            raise NotKnown
        return answer.status, json.loads(said)
