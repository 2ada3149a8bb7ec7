"""One open stream: it catches up from its cursor by itself, and then follows the hub."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import structlog
from sse_starlette import EventSourceResponse
from sse_starlette.sse import SendTimeoutError
from starlette.types import Receive, Scope, Send

from ticketplan.gateway.problems import PASSING, Problem
from ticketplan.gateway.services import Services
from ticketplan.gateway.stream import spans
from ticketplan.gateway.stream.spans import Cursor, Frame, Span
from ticketplan.store import feed, tickets
from ticketplan.store.database import Transaction
from ticketplan.store.feed import Horizon

log = structlog.get_logger()

MOST_BEHIND = 20_000
"""Events by which a reader may lag."""
STALLED_AFTER = 10.0
RECHECK_EVERY = 15.0
_RETRY_MS = 1000


@dataclass(frozen=True)
class Wish:
    tenant: str
    ticket: str | None = None
    source: str | None = None
    changes: bool = False
    follow: bool = True


class _Response(EventSourceResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        except* SendTimeoutError:
            log.info("slow_reader_dropped", reason="it took nothing")


async def open_stream(
    services: Services, wish: Wish, last_id: str | None, still_allowed: Callable[[], Awaitable[object]]
) -> EventSourceResponse:
    """`still_allowed` raises Problem once the credential has ended."""
    if services.streams.readers >= services.config.gateway_max_streams or services.streams.is_stopping:
        raise Problem(503, "This gateway has no room for another stream. Connect again.", retry_after=5)
    reader = _Reader(services, wish)
    now = await services.quick.run(partial(reader.within, feed.now), repeatable=True)
    # A ticket's own story is short, and whoever has just sent it in wants it from the start.
    cursor = Cursor.parse(last_id.strip()) if last_id else Cursor(feed.START if wish.ticket else now)
    if (cursor.until or cursor.since).below > now.below:
        raise Problem(410, "Last-Event-ID is from another database, or from before a restore. Connect without it.")
    return _Response(reader.chunks(cursor, now, still_allowed), send_timeout=STALLED_AFTER, sep="\n")


class _Reader:
    def __init__(self, services: Services, wish: Wish) -> None:
        self._services, self._wish, self._hub = services, wish, services.streams

    def within(self, read: Callable[[Transaction], Horizon]) -> Horizon:
        with self._services.database.transaction(self._wish.tenant) as transaction:
            return read(transaction)

    async def chunks(
        self, cursor: Cursor, now: Horizon, still_allowed: Callable[[], Awaitable[object]]
    ) -> AsyncIterator[bytes]:
        # An id with no event, so that a reader who is cut off before the first misses none.
        yield f"retry: {_RETRY_MS}\n{'' if cursor.until else f'id: {cursor.since}'}\n\n".encode()
        # Ending is enough: the reader comes back with its last id, and then hears what is wrong.
        with suppress(Problem, *PASSING), self._hub.channel(self._wish.tenant) as channel:
            async for chunk in self._catch_up(cursor, now):
                yield chunk
            if not self._wish.follow:
                yield f"id: {now}\n\n".encode()
                return
            joined, link = await channel.join()
            async for chunk in self._catch_up(Cursor(now), joined):
                yield chunk
            checked = time.monotonic()
            while not self._hub.is_stopping:
                if not link.following.done():
                    await asyncio.wait([link.following], timeout=RECHECK_EVERY)
                if time.monotonic() - checked >= RECHECK_EVERY:
                    with suppress(*PASSING):
                        await still_allowed()
                    checked = time.monotonic()
                if channel.newest.sent - link.sent > MOST_BEHIND:
                    log.info("slow_reader_dropped", reason="it fell behind")
                    return
                if link.following.done() and (step := link.following.result()):
                    span, link = step
                    for chunk in self._wanted(span):
                        yield chunk

    async def _catch_up(self, cursor: Cursor, goal: Horizon) -> AsyncIterator[bytes]:
        while (cursor.until or cursor.since != goal) and not self._hub.is_stopping:
            span = await self._hub.past.run(partial(self._read, cursor, goal), repeatable=True)
            for chunk in self._wanted(span, cursor.place):
                yield chunk
            cursor = Cursor(span.until)

    def _read(self, cursor: Cursor, goal: Horizon) -> Span:
        wish, since = self._wish, cursor.since
        with self._services.database.transaction(wish.tenant) as transaction:
            if wish.ticket is None:
                until = cursor.until or feed.toward(transaction, since, goal, spans.RECORDS_AT_ONCE)
                return spans.read(transaction, since, until)
            keys = [row.id for row in tickets.by_subject(transaction, wish.ticket)]
            return spans.read(transaction, since, cursor.until or goal, keys)

    def _wanted(self, span: Span, after: spans.Place | None = None) -> Iterable[bytes]:
        wish = self._wish
        frames: list[Frame] = span.frames if wish.ticket is None else span.by_ticket.get(wish.ticket, [])
        contents = [
            frame.content
            for frame in frames
            if (wish.changes or not frame.is_change) and wish.source in (None, frame.source)
            if after is None or frame.place > after
        ]
        # In pieces, so that the time limit on a send tells a stalled reader from a slow line.
        return (b"".join(contents[at : at + 100]) for at in range(0, len(contents), 100))
