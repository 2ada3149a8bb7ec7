"""Runs an exchange of several requests, and tells a failure before the one that counts from a failure after it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from helpdesks.calling import outcome_of_status
from tickets.outcomes import Outcome

# The SDKs log addresses, and quote what they could not parse.
for _name in ("mcp.client", "mcp.shared", "mcp.os", "client", "a2a.client", "httpx", "httpx2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


@dataclass
class Exchange:
    is_sent: bool = False
    outcome: Outcome | None = None
    """Once it is set, trouble with hanging up changes nothing."""
    http_failure: Outcome | None = None

    async def note_status(self, response: Any) -> None:
        """A hook for the HTTP client, since the SDKs hide the status."""
        if response.request.method != "DELETE" and (response.request.method == "POST" or not self.is_sent):
            failure = outcome_of_status(response.status_code, response.headers, writes=self.is_sent)
            self.http_failure = None if response.is_success else failure


def converse(
    talk: Callable[[Exchange], Awaitable[None]], seconds: float, judge: Callable[[BaseException], Outcome | None]
) -> Outcome:
    """`talk` sets the exchange's outcome. `judge` knows the protocol's own errors."""
    exchange = Exchange()

    async def in_time() -> None:
        async with asyncio.timeout(seconds):
            await talk(exchange)

    try:
        asyncio.run(in_time())
    except Exception as group:
        errors = list(_leaves(group))
        judged = next(filter(None, map(judge, errors)), None)
        exchange.outcome = exchange.outcome or _failure(exchange, errors[0], seconds, judged)
    assert exchange.outcome is not None
    return exchange.outcome


def _failure(exchange: Exchange, error: BaseException, seconds: float, judged: Outcome | None) -> Outcome:
    # An error's own words may hold the address, and with it a secret.
    cause = f"no answer within {seconds:g} s" if isinstance(error, TimeoutError) else type(error).__name__
    lost = Outcome.unknown(f"no whole answer came ({cause})" if exchange.is_sent else f"could not connect ({cause})")
    outcome = exchange.http_failure or judged or lost
    return Outcome.retry(outcome.reason) if outcome.status == "unknown" and not exchange.is_sent else outcome


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
