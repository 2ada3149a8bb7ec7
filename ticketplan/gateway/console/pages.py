"""Stands before every page: the session, the scope and the form's token first. A page must say who may see it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, wraps
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import parse_qsl, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.routing import Route

from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.sanitiser import clean_text
from ticketplan.gateway.access.scopes import Caller, Scope
from ticketplan.gateway.console import renderer, sessions
from ticketplan.gateway.guard import Visit, services_of
from ticketplan.gateway.problems import Problem, problem_of
from ticketplan.gateway.services import Services

ANYONE = None

_MOST_FIELDS = 5000
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types page",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class PageView:
    request: Request
    services: Services
    signed_in: Caller | None
    given: dict[str, str]
    """The query, or else the form."""

    @property
    def caller(self) -> Caller:
        assert self.signed_in is not None
        return self.signed_in

    def __getitem__(self, name: str) -> str:
        return self.given.get(name, "").strip()

    def number(self, name: str, default: int = 0) -> int:
        if not (written := self[name]):
            return default
        if not (written.isascii() and written.isdigit() and len(written) < 10):
            raise Problem(422, f"{name} must be a whole number.")
        return int(written)

    def may(self, scope: str) -> bool:
        return self.signed_in is not None and scope in self.signed_in.scopes

    @property
    def visit(self) -> Visit:
        return Visit(self.services, self.caller)

    @property
    def here(self) -> str:
        """This page's place within the console."""
        query = urlencode(self.given) if self.request.method == "GET" else ""
        return str(self.request.scope["path"]).removeprefix("/console") + f"?{query}" * bool(query)

    def page(self, template: str, status: int = 200, /, **context: Any) -> Response:
        request = self.request
        can_sign = self.services.config.token_secret is not None
        is_refresh = request.headers.get("x-ticketplan-refresh") is not None
        frame = {"view": self, "base": sessions.base_of(request), "csrf": can_sign and sessions.csrf_token(request)}
        frame["viewer"] = self.signed_in and sessions.viewer_of(self.signed_in)
        frame["notice"] = None if is_refresh else sessions.notice_of(request)
        return HTMLResponse(renderer.render(template, frame | context), status)

    def go(self, place: str, notice: str | None = None, tone: Literal["good", "bad"] = "good") -> Response:
        response = RedirectResponse(sessions.inside(self.request, place), 303)
        if notice:
            sessions.notify(self.request, response, notice, tone)
        return response


Handler = Callable[[PageView], Any]


class ConsolePage(Route):
    def __init__(self, method: str, path: str, handler: Handler, needs: tuple[Scope, ...] | None, slow: bool) -> None:
        self.needs, self._handler, self._is_slow = needs, handler, slow
        super().__init__(f"/console{path}", self._serve, methods=[method], name=handler.__name__)
        # A program that only looks a link over must not use it up.
        self.methods = {method}

    async def _serve(self, request: Request) -> Response:
        view = PageView(request, services_of(request), None, {})
        try:
            if self.needs is not ANYONE:
                view = PageView(request, view.services, await signed_in(request), {})
            response = await self._answer(view)
        except Exception as error:
            response = _trouble(view, problem_of(error))
        sessions.finish(request, response)
        response.headers.update(_HEADERS)
        response.headers.setdefault("cache-control", "no-store")
        return response

    async def _answer(self, view: PageView) -> Response:
        request, services = view.request, view.services
        if self.needs is not ANYONE:
            sessions.require_same_viewer(request, view.caller)
            if wait := services.rates.take((view.caller.tenant, view.caller.name)):
                raise Problem(429, "That was too many requests. Wait a moment.", retry_after=wait)
            if self.needs and view.caller.scopes.isdisjoint(self.needs):
                raise Problem(403, f"Your roles do not allow this: it needs the scope {' or '.join(self.needs)}.")
        if request.method == "POST":
            async with (services.api_bodies if view.signed_in else services.sign_in_bodies).body(request) as content:
                view.given.update(_fields(content))
            sessions.require_own_form(request, view["csrf"])
        else:
            view.given.update(_fields(request.scope["query_string"]))
        executor, handle = services.slow if self._is_slow else services.quick, partial(self._handler, view)
        is_async = inspect.iscoroutinefunction(self._handler)
        response: Response = await (handle() if is_async else executor.run(handle, repeatable=request.method == "GET"))
        return response


class Pages(list[ConsolePage]):
    """`needs` are the scopes of which one is needed; with none, any user will do."""

    def get(self, path: str, needs: tuple[Scope, ...] | None, *, slow: bool = False) -> Callable[[Handler], None]:
        return lambda handler: self.append(ConsolePage("GET", path, handler, needs, slow))

    def post(self, path: str, needs: tuple[Scope, ...] | None, *, slow: bool = False) -> Callable[[Handler], None]:
        return lambda handler: self.append(ConsolePage("POST", path, handler, needs, slow))


def act(do: Callable[[PageView], str]) -> Handler:
    """For a button. It goes back to the form's page, with what `do` says or with why it could not be done."""

    @wraps(do)
    def handler(view: PageView) -> Response:
        try:
            return view.go(view["back"], do(view))
        except (CheckError, UsageError) as error:
            return view.go(view["back"], str(error), "bad")

    return handler


async def signed_in(request: Request) -> Caller:
    services, token = services_of(request), request.cookies.get(sessions.SESSION)
    look_up = partial(services.gate.tokens.caller_of, services.database, token or "")
    if not token or (caller := await services.quick.run(look_up, repeatable=True)) is None:
        raise Problem(401, "Your session has ended. Sign in again.")
    return caller


def _fields(encoded: bytes) -> dict[str, str]:
    try:
        pairs = parse_qsl(encoded.decode(errors="replace"), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise Problem(413, f"A form has up to {_MOST_FIELDS:,} fields.") from None
    return {clean_text(name): clean_text(value) for name, value in pairs}


def _trouble(view: PageView, problem: Problem) -> Response:
    request = view.request
    if problem.status == 401 and "text/event-stream" not in request.headers.get("accept", ""):
        query = request.scope["query_string"].decode(errors="replace")
        back = view.here + f"?{query}" * bool(query) if request.method == "GET" else "/"
        return view.go("/sign-in" + f"?{urlencode({'next': back})}" * (back != "/"))
    response = view.page("trouble.html", problem.status, title=HTTPStatus(problem.status).phrase, problem=problem)
    response.headers.update(problem.headers)
    return response
