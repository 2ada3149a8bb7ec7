"""Counts requests by their kind of route, never by the address that was asked for."""

import time
from functools import cache

from prometheus_client import Counter, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ticketplan.telemetry.instruments import counter, histogram

_GROUPS = {
    "events": "/v1/events",
    "webhooks": "/v1/webhooks",
    "console": "/console",
    "mcp": "/mcp",
    "a2a": "/a2a",
    "api": "",
}
_STATUSES = ("2xx", "3xx", "401", "429", "4xx", "5xx")


@cache
def _meters() -> tuple[Counter, Histogram]:
    return (
        counter("http_requests", "Requests to the gateway.", route=tuple(_GROUPS), status=_STATUSES),
        histogram("http_seconds", "Until the gateway begins its answer.", route=tuple(_GROUPS)),
    )


class Metered:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests, self._seconds = _meters()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in ("/healthz", "/readyz"):
            await self._app(scope, receive, send)
            return
        route = next(name for name, start in _GROUPS.items() if scope["path"].startswith(start))
        started, status = time.monotonic(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self._seconds.labels(route).observe(time.monotonic() - started)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            self._requests.labels(route, str(status) if status in (401, 429) else f"{status // 100}xx").inc()
