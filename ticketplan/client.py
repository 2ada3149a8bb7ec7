"""A Python client for the gateway."""

import json
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, Self
from urllib.parse import quote

import httpx2

from ticketplan.domain.cleartext import is_local, refuse_cleartext
from ticketplan.domain.errors import TicketplanError, UsageError

Json = dict[str, Any]

_PAUSE = 0.5
# The gateway pings an idle stream several times in these many seconds.
_SILENCE = 60


class GatewayError(TicketplanError):
    """The gateway refused a request, or gave no answer."""

    def __init__(self, message: str, status: int | None = None, problem: Json | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None if no answer came."""
        self.problem = problem or {}
        """The gateway's problem+json body, if it sent one."""


class Client:
    """Calls the gateway at `url` with an API key. Tickets, approvals and events are the API's JSON, as dictionaries.

    Every call may raise GatewayError. `source` is needed only if several sources have a ticket with that id.
    """

    def __init__(self, url: str, key: str, *, timeout: float = 30, allow_http: bool = False) -> None:
        url, key = url.strip(), key.strip()
        if not (key and key.isascii() and key.isprintable()):
            raise UsageError("The key is empty or damaged. `ticketplan key create` makes one.")
        try:
            if httpx2.URL(url).scheme not in ("http", "https"):
                raise ValueError("it should look like https://ticketplan.example.com")
            if not allow_http:
                refuse_cleartext(url, "allow_http=True")
        except (ValueError, httpx2.InvalidURL) as error:
            raise UsageError(f"The gateway's URL cannot be used: {error}.") from None
        self._timeout = timeout
        # What is meant for this machine skips the environment's proxy, which would be shown the key.
        self._http = httpx2.Client(
            base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=timeout, trust_env=not is_local(url)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def send(self, events: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> Json:
        """Send one event or many, and return the receipt once they are committed. Sending one again is safe."""
        body = dict(events) if isinstance(events, Mapping) else list(map(dict, events))
        return self._call("POST", "/v1/events", json=body)

    def ticket(self, ticket: str, *, source: str | None = None) -> Json:
        """One ticket's outcome, facts, fields and plan."""
        return self._call("GET", _path(ticket), params=_given(source=source))

    def conversation(self, ticket: str, *, source: str | None = None, public: bool = False) -> Iterator[Json]:
        """A ticket's messages, oldest first. With `public`, only those that the customer may see."""
        return self._items(_path(ticket, "conversation"), source=source, public=public)

    def tickets(self, **filters: str | int | bool | None) -> Iterator[Json]:
        """The tickets that match the query parameters of `GET /v1/tickets`, newest first."""
        return self._items("/v1/tickets", **filters)

    def search(self, words: str, **filters: str | int | None) -> Iterator[Json]:
        """Short entries for the tickets that hold all the words, newest first, as the console's search finds them."""
        arguments, deadline = _given(query=words, **filters), time.monotonic() + self._timeout
        while True:
            # Only the MCP tool searches by words. It needs no session, so one request is a whole call.
            call = {"method": "tools/call", "params": {"name": "search_tickets", "arguments": arguments}}
            accept = {"Accept": "application/json, text/event-stream"}
            result = self._call("POST", "/mcp", json={"jsonrpc": "2.0", "id": 1} | call, headers=accept)["result"]
            if result.get("isError"):
                raise GatewayError(detail := result["content"][0]["text"], 422, {"detail": detail})
            page = result["structuredContent"]
            if page["indexed"] or "cursor" in arguments:
                yield from page["items"]
                if page["next"] is None:
                    return
                arguments["cursor"] = page["next"]
            elif time.monotonic() > deadline:
                raise GatewayError("The gateway is still indexing its tickets. Search again in a moment.", 503)

    def approvals(self, *, mine: bool = False) -> Iterator[Json]:
        """The calls that wait for approval. With `mine`, only those that the key's user may answer."""
        return self._items("/v1/approvals", mine=mine)

    def approve(
        self, ticket: str, approval: str, *, source: str | None = None, note: str | None = None, user: str | None = None
    ) -> Json:
        """Let that one call be made. `user` names who approves, and needs a key with the scope act-as."""
        return self._act(_path(ticket, "approvals", approval, "approve"), source, note, user)

    def deny(
        self, ticket: str, approval: str, *, source: str | None = None, note: str | None = None, user: str | None = None
    ) -> Json:
        """Refuse that call for good."""
        return self._act(_path(ticket, "approvals", approval, "deny"), source, note, user)

    def questions(self) -> Iterator[Json]:
        """The unsure facts on which a plan depends."""
        return self._items("/v1/questions")

    def answer(
        self,
        ticket: str,
        facts: Mapping[str, bool | int | str | None],
        *,
        source: str | None = None,
        note: str | None = None,
        user: str | None = None,
        overrule: bool = False,
    ) -> Json:
        """Answer questions, or correct facts, and return the ticket. None withdraws an earlier correction."""
        return self._act(_path(ticket, "corrections"), source, note, user, facts=dict(facts), overrule=overrule)

    def stream(
        self,
        ticket: str | None = None,
        *,
        source: str | None = None,
        after: str | None = None,
        follow: bool = True,
        changes: bool = False,
    ) -> Generator[Json, None, None]:
        """One ticket's events from its start, or the tenant's from now on. `after` takes an earlier event's `id`.

        A stream that breaks is resumed, for up to the client's timeout. Without `follow`, it ends once caught up.
        """
        asked = _given(ticket=ticket, source=source, follow=follow, changes=changes)
        deadline, timeout = 0.0, httpx2.Timeout(self._timeout, read=_SILENCE)
        while True:
            try:
                with self._http.sse("/v1/stream", params=asked | _given(after=after), timeout=timeout) as frames:
                    _check(frames.response)
                    try:
                        for frame in frames:
                            after = frame.id or after
                            if frame.data:
                                yield json.loads(frame.data) | {"id": frame.id}
                            # A bare id is the gateway's word that nothing is left.
                            elif not follow and frame.retry is None:
                                return
                    finally:
                        deadline = time.monotonic() + self._timeout
            except httpx2.HTTPError as error:
                if isinstance(error, httpx2.SSEError) or time.monotonic() > deadline:
                    raise _no_answer(error) from error
            except GatewayError as error:
                if error.status not in (429, 502, 503, 504) or time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE)

    def _act(self, path: str, source: str | None, note: str | None, user: str | None, **more: object) -> Json:
        return self._call("POST", path, params=_given(source=source), json={"note": note, "as": user} | more)

    def _items(self, path: str, **query: object) -> Iterator[Json]:
        while True:
            page = self._call("GET", path, params=_given(**query))
            yield from page["items"]
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def _call(self, method: str, path: str, **request: Any) -> Json:
        try:
            response = self._http.request(method, path, **request)
        except httpx2.HTTPError as error:
            raise _no_answer(error) from error
        _check(response, "application/json")
        return dict(response.json())


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def _path(*parts: str) -> str:
    # Dots too, or an id such as ".." would be taken for a step in the path.
    return "/v1/tickets/" + "/".join(quote(str(part), safe="").replace(".", "%2E") for part in parts)


def _check(response: httpx2.Response, expected: str = "text/event-stream") -> None:
    status, media_type = response.status_code, response.headers.get("content-type", "")
    if media_type.startswith("application/problem+json"):
        problem = json.loads(response.read())
        raise GatewayError(f"{status}: {problem.get('detail')}", status, problem)
    if not (response.is_success and media_type.startswith(expected)):
        raise GatewayError(f"{status}: this is not a gateway's answer. Check the URL, and any proxy before it.", status)


def _no_answer(error: httpx2.HTTPError) -> GatewayError:
    return GatewayError(f"The gateway gave no answer ({type(error).__name__}). Check the URL and that it is running.")
