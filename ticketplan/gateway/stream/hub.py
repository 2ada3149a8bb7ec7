"""Reads each tenant's new events once, however many are watching, and hands them on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import structlog

from ticketplan.consumers.worker_loop import describe
from ticketplan.gateway.executors import BoundedExecutor
from ticketplan.gateway.stream import spans
from ticketplan.gateway.stream.spans import Span
from ticketplan.store import feed
from ticketplan.store.database import Database
from ticketplan.store.feed import Horizon

log = structlog.get_logger()

LOOK_EVERY = 0.1
_AFTER_FAILURE = 1.0


@dataclass
class Link:
    """One of a chain. Each reader walks it at its own pace, and what all have passed is freed."""

    sent: int = 0
    """How many events there have been up to here."""
    following: "asyncio.Future[tuple[Span, Link] | None]" = field(default_factory=asyncio.Future)
    """None once the gateway is stopping."""


class Channel:
    def __init__(self, tenant: str, database: Database, executor: BoundedExecutor) -> None:
        self.readers = 0
        self.newest = Link()
        self._tenant, self._database, self._executor = tenant, database, executor
        self._joining: list[asyncio.Future[tuple[Horizon, Link]]] = []
        self._task = asyncio.create_task(self._follow())

    async def join(self) -> tuple[Horizon, Link]:
        """The horizon is from after this call, and so beyond any that another replica has handed out."""
        self._joining.append(asyncio.Future())
        return await self._joining[-1]

    def close(self) -> None:
        self._task.cancel()
        if not self.newest.following.done():
            self.newest.following.set_result(None)

    async def _follow(self) -> None:
        horizon = None
        while True:
            joining = list(self._joining)
            try:
                span, is_all = await self._executor.run(partial(self._read, horizon), repeatable=True)
            except Exception as error:
                # The readers stay, and miss nothing once the database is back.
                log.warning("stream_not_read", tenant=self._tenant, error=describe(error))
                await asyncio.sleep(_AFTER_FAILURE)
                continue
            horizon = span.until
            if span.frames:
                before, self.newest = self.newest, Link(self.newest.sent + len(span.frames))
                before.following.set_result((span, self.newest))
            if is_all:
                for joined in (one for one in joining if not one.done()):
                    joined.set_result((horizon, self.newest))
                del self._joining[: len(joining)]
                await asyncio.sleep(0 if self._joining else LOOK_EVERY)

    def _read(self, since: Horizon | None) -> tuple[Span, bool]:
        with self._database.transaction(self._tenant) as transaction:
            now = feed.now(transaction)
            # After a failover to a replica that lagged, ids are given out a second time.
            if since is None or since == now or since.below > now.below:
                return Span(now, {}, []), True
            until = feed.toward(transaction, since, now, spans.RECORDS_AT_ONCE)
            return spans.read(transaction, since, until), until == now


class Hub:
    """For the event loop's thread alone."""

    def __init__(self, database: Database) -> None:
        self.is_stopping = False
        self.readers = 0
        # Apart, so that those who catch up on a month do not hold up those who watch.
        self._live, self.past = (
            BoundedExecutor("stream", 1, waiting=100_000),
            BoundedExecutor("stream-past", 1, waiting=100_000),
        )
        self._database = database
        self._channels: dict[str, Channel] = {}

    @contextmanager
    def channel(self, tenant: str) -> Iterator[Channel]:
        if tenant not in self._channels:
            self._channels[tenant] = Channel(tenant, self._database, self._live)
        channel = self._channels[tenant]
        channel.readers, self.readers = channel.readers + 1, self.readers + 1
        try:
            yield channel
        finally:
            channel.readers, self.readers = channel.readers - 1, self.readers - 1
            if not channel.readers:
                self._channels.pop(tenant).close()

    def stop(self) -> None:
        """Ends every stream, so that its reader goes to another replica."""
        self.is_stopping = True
        for channel in self._channels.values():
            channel.close()

    def close(self) -> None:
        self._live.close()
        self.past.close()
