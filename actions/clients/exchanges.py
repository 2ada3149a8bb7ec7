"""Runs an exchange of several requests, and tells a failure before the one that counts from a failure after it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ticketplan.actions.call_runner import MAX_ANSWER_BYTES
from ticketplan.domain.cleartext import is_local
from ticketplan.domain.http_limits import ACCEPTED, count_as_read
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import outcome_of_status, trusted

# The SDKs log addresses, and quote what they could not parse.
for _name in ("mcp.client", "mcp.shared", "mcp.os", "client", "a2a.client", "httpx", "httpx2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _TooLarge(Exception):
    """Ends the reading."""


@dataclass
class Exchange:
    deadline: asyncio.Timeout | None = None
    is_sent: bool = False
    outcome: Outcome | None = None
    """Once it is set, trouble with hanging up changes nothing."""
    http_failure: Outcome | None = None
    is_too_large: bool = False
    _read_before: int = 0

    def http_options(self, url: str, headers: dict[str, str]) -> dict[str, Any]:
        """For either SDK's HTTP client. A proxy would be shown the key of a server on this machine."""
        return {
            "headers": ACCEPTED | headers,
            "timeout": None,
            "verify": trusted(),
            "trust_env": not is_local(url),
            "event_hooks": {"response": [self._note_status, self._bound]},
        }

    def count(self, size: int, of_this_answer: int) -> None:
        """Raises at the limit. What comes before the request that counts, such as pages of tools, shares one."""
        self._read_before += 0 if self.is_sent else size
        if max(of_this_answer, self._read_before) > MAX_ANSWER_BYTES:
            self._give_up()

    def _give_up(self) -> None:
        # The SDKs would take an error for a broken line, and ask for the rest or wait for it.
        if self.deadline and not (self.is_too_large or self.deadline.expired()):
            self.deadline.reschedule(0)
        self.is_too_large = True
        raise _TooLarge

    async def _bound(self, response: Any) -> None:
        count_as_read(response, self.count)

    async def _note_status(self, response: Any) -> None:
        """The SDKs hide the status."""
        if response.request.method != "DELETE" and (response.request.method == "POST" or not self.is_sent):
            failure = outcome_of_status(response.status_code, response.headers, writes=self.is_sent)
            self.http_failure = None if response.is_success else failure


def converse(
    talk: Callable[[Exchange], Awaitable[None]],
    seconds: float,
    judge: Callable[[BaseException], Outcome | None],
    *,
    writes: bool = False,
) -> Outcome:
    """`talk` sets the exchange's outcome. `judge` knows the protocol's own errors."""
    exchange = Exchange()

    async def in_time() -> None:
        async with asyncio.timeout(seconds) as exchange.deadline:
            await talk(exchange)

    try:
        asyncio.run(in_time())
    except Exception as group:
        errors = list(_leaves(group))
        judged = next(filter(None, map(judge, errors)), None)
        if exchange.is_too_large:
            # Whether a write worked is in the part that was not read.
            verdict = Outcome.unknown if writes and exchange.is_sent else Outcome.refused
            judged = verdict(f"the answer is over {MAX_ANSWER_BYTES:,} bytes")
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
