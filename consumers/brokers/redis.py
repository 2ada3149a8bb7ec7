"""Redis: a stream for each tenant's events, and lists in kombu's format for the work.

kombu's own transport takes several round trips for each message and cannot read plain JSON, so this speaks to Redis
directly. The lists have no acknowledgement: Postgres holds the work, and the sweeper sends again what a crash lost.
"""

import base64
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import redis
import structlog
from pydantic_core import from_json, to_json
from redis.backoff import NoBackoff
from redis.retry import Retry

from consumers.brokers.base import Broker, IncomingEvent, as_task
from consumers.config import ConsumerConfig
from tickets.work import Outgoing, Queue

log = structlog.get_logger()

_GROUP = "ticketplan"
# All ingest workers share one name, so dead ones leave nothing behind. Idle time alone decides what is taken over.
_CONSUMER = "ingest"
_ABANDONED_AFTER_MS = 5000


class RedisBroker(Broker):
    def __init__(self, config: ConsumerConfig) -> None:
        super().__init__(config)
        url = config.broker_url.get_secret_value().replace("redis+socket://", "unix://").replace("virtual_host=", "db=")
        self._redis: Any = redis.Redis.from_url(
            url, protocol=2, socket_timeout=10, socket_connect_timeout=5, retry=Retry(NoBackoff(), 1)
        )
        self._declared: set[str] = set()
        self._unacknowledged: dict[str, list[bytes]] = defaultdict(list)
        self._next_takeover = 0.0

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            # A wiped Redis has lost the consumer groups too.
            self._declared.clear()
            self._unacknowledged.clear()
            raise self.outage(error) from None

    def declare(self, tenant: str) -> None:
        with self._reaching():
            try:
                self._redis.xgroup_create(self.config.events_queue(tenant), _GROUP, id="0", mkstream=True)
            except redis.ResponseError as error:
                if "WRONGTYPE" in str(error):
                    # Left out until it is mended, so that the other tenants go on.
                    log.error("events_queue_is_not_a_stream", tenant=tenant, fix="delete the key and publish with XADD")
                    return
                if "BUSYGROUP" not in str(error):
                    raise
        self._declared.add(tenant)

    def keep_last_write(self, note: bytes) -> None:
        with self._reaching():
            self._redis.set(f"{self.config.queue_prefix}.last-write", note)

    def last_write(self) -> bytes | None:
        with self._reaching():
            note: bytes | None = self._redis.get(f"{self.config.queue_prefix}.last-write")
        return note

    def send_events(self, tenant: str, raws: Sequence[bytes], run: str | None = None) -> None:
        with self._reaching(), self._redis.pipeline() as together:
            for raw in raws:
                together.xadd(self.config.events_queue(tenant), {"event": raw} | ({"run": run} if run else {}))
            together.execute()

    def receive_events(self, tenants: Sequence[str], wait: float) -> list[IncomingEvent]:
        for tenant in set(tenants) - self._declared:
            self.declare(tenant)
        streams = {self.config.events_queue(tenant): tenant for tenant in tenants if tenant in self._declared}
        if not streams:
            time.sleep(wait)
            return []
        with self._reaching():
            found = self._abandoned(streams) or self._redis.xreadgroup(
                _GROUP, _CONSUMER, dict.fromkeys(streams, ">"), count=self.config.batch_size, block=int(wait * 1000)
            )
        events = []
        for stream, entries in found or ():
            for entry_id, fields in entries:
                self._unacknowledged[stream.decode()].append(entry_id)
                run = fields.pop(b"run", b"").decode(errors="replace") or None
                # Under another field's name it is still kept: accepted if it is alone, else quarantined.
                raw = fields.get(b"event") or b" ".join(
                    fields.values() if len(fields) == 1 else sum(fields.items(), ())
                )
                events.append(IncomingEvent(streams[stream.decode()], raw, run))
        return events

    def _abandoned(self, streams: dict[str, str]) -> list[tuple[bytes, Any]]:
        """Events that a worker took and never acknowledged."""
        if time.monotonic() < self._next_takeover:
            return []
        with self._redis.pipeline(transaction=False) as pipeline:
            for stream in streams:
                pipeline.xautoclaim(stream, _GROUP, _CONSUMER, _ABANDONED_AFTER_MS, count=self.config.batch_size)
            found = [(name.encode(), got[1]) for name, got in zip(streams, pipeline.execute(), strict=True) if got[1]]
        if not found:
            self._next_takeover = time.monotonic() + 1
        return found

    def acknowledge(self) -> None:
        with self._reaching(), self._redis.pipeline() as together:
            while self._unacknowledged:
                stream, ids = self._unacknowledged.popitem()
                together.xack(stream, _GROUP, *ids).xdel(stream, *ids)
            together.execute()

    def publish(self, messages: Sequence[Outgoing]) -> None:
        by_queue = defaultdict(list)
        for message in messages:
            name = self.config.queue_name(message.queue)
            by_queue[name].append(_envelope(message, name))
        with self._reaching():
            for name, envelopes in by_queue.items():
                self._redis.lpush(name, *envelopes)

    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        with self._reaching():
            popped = self._redis.blmpop(
                wait, 1, self.config.queue_name(queue), direction="RIGHT", count=self.config.batch_size
            )
        return [_body(envelope) for envelope in popped[1]] if popped else []

    def depth(self, queue: Queue) -> int:
        with self._reaching():
            return int(self._redis.llen(self.config.queue_name(queue)))

    def events_waiting(self, tenant: str) -> int:
        with self._reaching():
            return int(self._redis.xlen(self.config.events_queue(tenant)))

    def oldest_event(self, tenant: str) -> float | None:
        with self._reaching(), self._redis.pipeline(transaction=False) as pipeline:
            first, (seconds, micros) = pipeline.xrange(self.config.events_queue(tenant), count=1).time().execute()
        # An entry's id begins with the milliseconds at which it was added.
        return max(0.0, seconds + micros / 1e6 - int(first[0][0].partition(b"-")[0]) / 1000) if first else None

    def risks(self, tenants: Sequence[str]) -> list[str]:
        with self._reaching():
            # Not CONFIG GET, which hosted servers forbid.
            info = self._redis.info()
            types = {name: self._redis.type(name) for name in map(self.config.events_queue, tenants)}
        risks = [
            f"The key {name} is a {kind.decode()}, and is not read. Delete it, and publish with XADD."
            for name, kind in types.items()
            if kind not in (b"stream", b"none")
        ]
        if info.get("maxmemory") and info.get("maxmemory_policy", "").startswith("allkeys"):
            risks.append("Redis drops events when it is full. Set `maxmemory-policy noeviction`.")
        if not info.get("aof_enabled", True):
            risks.append("Redis forgets waiting events when it restarts. Set `appendonly yes`.")
        return risks

    def close(self) -> None:
        self._redis.close()


def _envelope(message: Outgoing, queue_name: str) -> bytes:
    headers, body = as_task(message)
    return to_json(
        {
            "body": base64.b64encode(body).decode(),
            "content-encoding": "utf-8",
            "content-type": "application/json",
            "headers": headers,
            "properties": {
                "body_encoding": "base64",
                "correlation_id": headers["id"],
                "delivery_tag": headers["id"],
                "delivery_info": {"exchange": "", "routing_key": queue_name},
            },
        }
    )


def _body(envelope: bytes) -> bytes:
    try:
        return base64.b64decode(from_json(envelope)["body"])
    except (ValueError, KeyError, TypeError):
        return envelope  # Not ours. The consumer says so and goes on.
