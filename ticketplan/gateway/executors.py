"""The threads on which blocking work runs.

Each thread keeps a database connection, so there is a fixed number of them; the framework's own come and go.
"""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ticketplan.domain.errors import OutageError
from ticketplan.gateway.problems import Problem

T = TypeVar("T")

_AT_ONCE = 1.0


class BoundedExecutor:
    """One kind of work, which cannot hold up the others."""

    def __init__(self, name: str, threads: int, waiting: int) -> None:
        self._pool = ThreadPoolExecutor(threads, name)
        self._places = threads + waiting

    async def run(self, work: Callable[[], T], *, repeatable: bool = False) -> T:
        if not self._places:
            raise Problem(503, "The gateway is too busy. Send the request again.", retry_after=1)
        self._places -= 1
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._pool, (lambda: _reconnecting(work)) if repeatable else work)
        finally:
            self._places += 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _reconnecting(work: Callable[[], T]) -> T:
    """A connection that broke while it was idle fails at once, and the next one may be fine."""
    began = time.monotonic()
    try:
        return work()
    except OutageError:
        if time.monotonic() - began > _AT_ONCE:
            raise
    return work()
