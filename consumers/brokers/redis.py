"""Redis: a stream for each tenant's events, and lists in kombu's format for the work.

kombu's own transport takes several round trips for each message and cannot read plain JSON, so this speaks to Redis
directly. The lists have no acknowledgement: Postgres holds the work, and the sweeper sends again what a crash lost.
"""

import base64
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import redis
import structlog
from pydantic_core import from_json, to_json
from redis.backoff import NoBackoff
from redis.retry import Retry

from ticketplan.consumers.brokers.base import MOST_READ, RUN_QUEUES_LAST, Broker, IncomingEvent, as_task
from ticketplan.consumers.brokers.tls import address_of
from ticketplan.consumers.config import BATCH_BYTES, ConsumerConfig
from ticketplan.domain.jobs import Outgoing, Queue

log = structlog.get_logger()

Entry = tuple[str, bytes, dict[bytes, bytes]]
"""Its stream, its id and its fields."""

_GROUP = "ticketplan"
# All ingest workers share one name, so dead ones leave nothing behind. Idle time alone decides what is taken over.
_CONSUMER = "ingest"
_ABANDONED_AFTER_MS = 5000

# Redis counts messages and not bytes, so these take them one by one, without a trip for each.
_POP = """
local count, room, taken = tonumber(ARGV[1]), tonumber(ARGV[2]), {}
while #taken < count and room > 0 do
    local message = redis.call('RPOP', KEYS[1])
    if not message then break end
    taken[#taken + 1], room = message, room - #message
end
return taken
"""
# The streams take turns, so that one tenant's long events do not fill every batch.
_READ = f"""
local count, room, abandoned = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3] == '1'
local taken, cursors = {{}}, {{}}
local function next_of(stream)
    if abandoned then
        return redis.call('XAUTOCLAIM', stream, '{_GROUP}', '{_CONSUMER}', {_ABANDONED_AFTER_MS},
            cursors[stream] or '0', 'COUNT', 1)
    end
    local read = redis.call('XREADGROUP', 'GROUP', '{_GROUP}', '{_CONSUMER}', 'COUNT', 1, 'STREAMS', stream, '>')
    return read and read[1] or {{'0-0', {{}}}}
end
for _ = 1, count do
    for _, stream in ipairs(KEYS) do
        while cursors[stream] ~= '0-0' do
            local read = next_of(stream)
            local entry = read[2][1]
            cursors[stream] = read[1]
            if entry then
                local fields, left = entry[2], {MOST_READ + 1000}
                for at, field in ipairs(fields) do
                    if #field > math.max(left, 100) then fields[at] = field:sub(1, math.max(left, 0)) end
                    left, room = left - #field, room - #field
                end
                taken[#taken + 1] = {{stream, entry[1], fields}}
                if room <= 0 then return taken end
                break
            end
        end
    end
end
return taken
"""


class RedisBroker(Broker):
    def __init__(self, config: ConsumerConfig) -> None:
        super().__init__(config)
        address = address_of(config.broker_url.get_secret_value())
        url = address.url.replace("redis+socket://", "unix://").replace("virtual_host=", "db=")
        self._redis: Any = redis.Redis.from_url(
            url, protocol=2, socket_timeout=10, socket_connect_timeout=5, retry=Retry(NoBackoff(), 1), **address.tls
        )
        self._owner_key = f"{config.queue_prefix}.owner"
        self._turns = 0
        self._declared: set[str] = set()
        self._unacknowledged: dict[str, list[bytes]] = defaultdict(list)
        self._next_takeover = 0.0

    @contextmanager
    def _reaching(self, *, checked: bool = True) -> Iterator[None]:
        if checked:
            self._check_owner()
        try:
            yield
        except redis.RedisError as error:
            # A server that was demoted keeps its connections, and only a new one finds its successor.
            self._redis.connection_pool.disconnect()
            # A wiped Redis has lost the consumer groups too.
            self._declared.clear()
            self._unacknowledged.clear()
            raise self.outage(error) from None

    def claim(self) -> None:
        with self._reaching(checked=False):
            self._redis.set(self._owner_key, self.config.installation_id)

    def _may_use(self) -> bool:
        with self._reaching(checked=False):
            # A replica answers reads as if nothing had happened. This write works even when the memory is full.
            self._redis.delete(f"{self._owner_key}.nobody")
            if (own := self.config.installation_id) is None:
                return True
            owner = self._redis.get(self._owner_key) or self._redis.set(self._owner_key, own, nx=True, get=True)
        return owner in (None, own.encode())

    def declare(self, tenant: str) -> None:
        name = self.config.events_queue(tenant)
        with self._reaching():
            try:
                self._redis.xgroup_create(name, _GROUP, id="0", mkstream=True)
            except redis.OutOfMemoryError:
                # Only reading makes room, and that needs no more than a group that is there.
                if not (self._redis.exists(name) and self._redis.xinfo_groups(name)):
                    return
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
        # Each is first in its turn, since a batch can be full before the last is reached.
        self._turns += 1
        names, first = list(streams), self._turns % len(streams)
        names = names[first:] + names[:first]
        with self._reaching():
            abandoned = self._abandoned(names)
            found = abandoned or self._read(names, self.config.batch_size) or self._await_events(names, wait)
        events = []
        for stream, entry_id, fields in found:
            self._unacknowledged[stream].append(entry_id)
            run = fields.pop(b"run", b"").decode(errors="replace") or None
            # Under another field's name it is still kept: accepted if it is alone, else quarantined.
            raw = fields.get(b"event") or b" ".join(fields.values() if len(fields) == 1 else chain(*fields.items()))
            events.append(IncomingEvent(streams[stream], raw[:MOST_READ], run, again=bool(abandoned)))
        return events

    def _read(self, streams: list[str], count: int, room: int = BATCH_BYTES, *, abandoned: bool = False) -> list[Entry]:
        found = self._redis.eval(_READ, len(streams), *streams, count, room, int(abandoned))
        return [
            (stream.decode(), entry_id, dict(zip(flat[::2], flat[1::2], strict=True)))
            for stream, entry_id, flat in found
        ]

    def _await_events(self, streams: list[str], wait: float) -> list[Entry]:
        """A script cannot wait. Should the first event be too large to receive, it comes back as abandoned, and cut."""
        woken = self._redis.xreadgroup(_GROUP, _CONSUMER, dict.fromkeys(streams, ">"), count=1, block=int(wait * 1000))
        found = [(stream.decode(), *entries[0]) for stream, entries in woken or ()]
        room = BATCH_BYTES - sum(len(value) for *_, fields in found for value in fields.values())
        return found + self._read(streams, self.config.batch_size - 1, room) if found and room > 0 else found

    def _abandoned(self, streams: list[str]) -> list[Entry]:
        """Events that a worker took and never acknowledged."""
        if time.monotonic() < self._next_takeover:
            return []
        if not (found := self._read(streams, self.config.batch_size, abandoned=True)):
            self._next_takeover = time.monotonic() + 1
        return found

    def acknowledge(self) -> None:
        # A Redis that is full refuses a transaction. An entry that is deleted and not acknowledged is soon forgotten.
        with self._reaching(), self._redis.pipeline(transaction=False) as together:
            while self._unacknowledged:
                stream, ids = self._unacknowledged.popitem()
                together.xdel(stream, *ids).xack(stream, _GROUP, *ids)
            together.execute()

    def publish(self, messages: Sequence[Outgoing]) -> None:
        by_queue = defaultdict(list)
        for message in messages:
            name = self.config.queue_name(message.queue)
            by_queue[name].append(_envelope(message, name))
        with self._reaching():
            for name, envelopes in by_queue.items():
                self._redis.lpush(name, *envelopes)
                if self.config.run:
                    self._redis.expire(name, RUN_QUEUES_LAST)

    def receive(self, queue: Queue, wait: float) -> list[bytes]:
        name = self.config.queue_name(queue)
        with self._reaching(), self._redis.pipeline(transaction=False) as pipeline:
            pipeline.brpop([name], wait).eval(_POP, 1, name, self.config.batch_size - 1, BATCH_BYTES)
            first, rest = pipeline.execute()
        return [_body(envelope) for envelope in (*(first or ())[1:], *rest)]

    def depth(self, queue: Queue) -> int:
        with self._reaching():
            return int(self._redis.llen(self.config.queue_name(queue)))

    def drop_work_queues(self) -> None:
        with self._reaching():
            self._redis.delete(*map(self.config.queue_name, Queue))

    def events_waiting(self, tenant: str) -> int:
        with self._reaching():
            return int(self._redis.xlen(self.config.events_queue(tenant)))

    def oldest_event(self, tenant: str) -> float | None:
        with self._reaching(), self._redis.pipeline(transaction=False) as pipeline:
            first, (seconds, micros) = pipeline.xrange(self.config.events_queue(tenant), count=1).time().execute()
        # An entry's id begins with the milliseconds at which it was added.
        return max(0.0, seconds + micros / 1e6 - int(first[0][0].partition(b"-")[0]) / 1000) if first else None

    def losses(self) -> list[str]:
        info, settings = {}, {}
        with self._reaching():
            with suppress(redis.ResponseError):
                info = self._redis.info()
            # Hosted servers forbid CONFIG, and INFO has all but this.
            with suppress(redis.ResponseError):
                settings = self._redis.config_get("appendfsync")
        losses = []
        # The `volatile` policies drop only keys that expire, and ours never do.
        if info.get("maxmemory") and info.get("maxmemory_policy", "").startswith("allkeys"):
            losses.append("Redis drops events when it is full. Set `maxmemory-policy noeviction`.")
        if "aof_enabled" not in info:
            losses.append("Redis does not tell whether it keeps events when it restarts. Allow this user INFO.")
        elif not info["aof_enabled"]:
            losses.append("Redis forgets waiting events when it restarts. Set `appendonly yes`.")
        elif settings.get("appendfsync") == "no":
            losses.append("Redis forgets waiting events in a power cut. Set `appendfsync everysec`, or `always`.")
        return losses

    def risks(self, tenants: Sequence[str]) -> list[str]:
        with self._reaching():
            types = {name: self._redis.type(name) for name in map(self.config.events_queue, tenants)}
        return [
            f"The key {name} is a {kind.decode()}, and is not read. Delete it, and publish with XADD."
            for name, kind in types.items()
            if kind not in (b"stream", b"none")
        ]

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
