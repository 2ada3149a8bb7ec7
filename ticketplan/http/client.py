"""One HTTP request, and what its failure says about whether it had an effect."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import httpx2

from ticketplan.domain.cleartext import is_local
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.headers import retry_after

_NOT_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)

# Reading the certificates costs twenty times as much as a call.
trusted = cache(httpx2.create_ssl_context)


class HttpResponse(NamedTuple):
    data: Any
    """Parsed if it is JSON, and otherwise the text."""
    headers: httpx2.Headers
    cut: bool = False
    """It was over the limit, and there is no data."""


class CallError(Exception):
    """`outcome` is refused, retry or unknown. `status` and `headers` are there if an answer came."""

    def __init__(self, outcome: Outcome, response: httpx2.Response | None = None) -> None:
        super().__init__(outcome.status)
        self.outcome = outcome
        self.status = response.status_code if response else None
        self.headers = response.headers if response else httpx2.Headers()


def call(method: str, url: str, headers: Mapping[str, str], body: Any, timeout: float, max_bytes: int) -> HttpResponse:
    """Raises CallError unless the answer is 2xx. Follows no redirect, since the headers hold secrets."""
    # Connecting gets only part of the time, so that "never sent" is told from "no answer".
    limits = httpx2.Timeout(timeout, connect=timeout / 2)
    try:
        # A new connection for each call: on a reused one, "closed while idle" looks like "closed after the write".
        # What is meant for this machine skips the environment's proxy, which would be shown the key.
        with httpx2.stream(
            method, url, headers=headers, json=body, timeout=limits, verify=trusted(), trust_env=not is_local(url)
        ) as response:
            if not response.is_success:
                raise CallError(_failure(response, writes=method != "GET"), response)
            content = _content(response, max_bytes)
    except _NOT_SENT as error:
        raise CallError(Outcome.retry(f"could not connect ({type(error).__name__})")) from None
    except (httpx2.InvalidURL, httpx2.LocalProtocolError) as error:
        raise CallError(Outcome.refused(f"the request is not valid HTTP ({type(error).__name__})")) from None
    except httpx2.HTTPError as error:
        raise CallError(Outcome.unknown(f"no whole answer came ({type(error).__name__})")) from None
    if len(content) > max_bytes:
        return HttpResponse(None, response.headers, cut=True)
    return HttpResponse(_parsed(content.decode(response.encoding or "utf-8", errors="replace")), response.headers)


def _failure(response: httpx2.Response, *, writes: bool) -> Outcome:
    outcome = outcome_of_status(response.status_code, response.headers, writes=writes)
    if outcome.status != "refused":
        return outcome
    return Outcome.refused(f"{outcome.reason} {_content(response, 300)[:300].decode(errors='replace')}".strip())


def outcome_of_status(status: int, headers: Mapping[str, str], *, writes: bool) -> Outcome:
    """For any status but 2xx."""
    reason = f"HTTP {status}"
    if status in (408, 425, 429) or (status == 503 and "retry-after" in headers):
        return Outcome.retry(reason, retry_after(headers))
    # A proxy's 5xx says nothing of what the server did, and a redirect often follows a write that worked.
    if status >= 500 or (writes and status in (301, 302, 303)):
        return Outcome.unknown(reason)
    return Outcome.refused(reason)


def _content(response: httpx2.Response, max_bytes: int) -> bytes:
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > max_bytes:
            break
    return bytes(content)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text or None
