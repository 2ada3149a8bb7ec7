"""Stands before every route: the credential, the scope and the rate first, and only then the body.

A route that does not say who may use it cannot be declared.
"""

import inspect
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute

from ticketplan.engine.context import Playbook
from ticketplan.gateway import problems
from ticketplan.gateway.access.scopes import Caller, Scope
from ticketplan.gateway.bodies import json_of
from ticketplan.gateway.inputs import Inputs
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.services import Services
from ticketplan.service.controller import Controller
from ticketplan.store import policies
from ticketplan.store.database import Transaction

T = TypeVar("T")

ACCESS = "x-access"

PUBLIC: dict[str, Any] = {ACCESS: "public", "security": []}
ANY_INPUT: dict[str, Any] = {"x-any-input": True}
"""For a route whose callers are others' programs, which add what they like. Any other refuses what it would ignore."""
SIGNED: dict[str, Any] = {ACCESS: "signature", "security": []} | ANY_INPUT


def needs(*any_of: Scope) -> dict[str, Any]:
    """For a route's `openapi_extra`, so that the schema says what is enforced. With none, any credential will do."""
    return {ACCESS: [scope.value for scope in any_of], "security": [{"bearer": []}]}


@dataclass(frozen=True)
class Visit:
    services: Services
    caller: Caller
    traceparent: str | None = None

    def reading(self) -> AbstractContextManager[Transaction]:
        return self.services.database.transaction(self.caller.tenant, snapshot=True)

    def writing(self) -> AbstractContextManager[Transaction]:
        return self.services.database.transaction(self.caller.tenant)

    async def query(self, read: Callable[[Transaction], T]) -> T:
        """For the event loop, which must not wait for the database."""

        def work() -> T:
            with self.reading() as transaction:
                return read(transaction)

        return await self.services.quick.run(work, repeatable=True)

    def playbook(self, transaction: Transaction, policy: str | None = None) -> Playbook:
        """By default, the one in force."""
        return self.services.uow_factory().playbook(transaction, policy or policies.in_force(transaction).hash)

    def controller(self, note: str | None) -> Controller:
        self.services.uow_factory().register_helpdesks(self.caller.tenant)
        return Controller(self.services.database, self.caller.tenant, self.caller.name, note)


def services_of(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _visit(request: Request) -> Visit:
    return Visit(services_of(request), request.state.caller, request.headers.get("traceparent"))


Visiting = Annotated[Visit, Depends(_visit)]


def router(tag: str) -> APIRouter:
    return APIRouter(route_class=Guarded, tags=[tag])


def slow(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    """For a route whose work grows with the log or the policy."""

    @wraps(endpoint)
    async def run(visit: Visit, **arguments: Any) -> Any:
        return await visit.services.slow.run(partial(endpoint, visit, **arguments), repeatable=True)

    return run


class _Read(Request):
    """A request whose body has been read, within the limits."""

    content = b""
    document: Any = None

    async def body(self) -> bytes:
        return self.content

    async def json(self) -> Any:
        return self.document


class Guarded(APIRoute):
    """An endpoint that is not `async` takes a `visit`, and runs on the gateway's own threads."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self.access: str | list[str] = (options.get("openapi_extra") or {})[ACCESS]
        repeatable = set(options.get("methods") or ()) == {"GET"}

        @wraps(endpoint)
        async def on_a_thread(visit: Visit, **arguments: Any) -> Any:
            return await visit.services.quick.run(partial(endpoint, visit, **arguments), repeatable=repeatable)

        super().__init__(path, endpoint if inspect.iscoroutinefunction(endpoint) else on_a_thread, **options)
        is_strict = not ANY_INPUT.keys() & (self.openapi_extra or {}).keys()
        self._inputs = Inputs.of(self) if is_strict else None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                response = await self._admit(request, handle)
            except Exception as error:
                response = await problems.answer(request, error)
            response.headers.update({"cache-control": "no-store", "x-content-type-options": "nosniff"})
            return response

        return guarded

    async def _admit(self, request: Request, handle: Callable[[Request], Coroutine[Any, Any, Response]]) -> Response:
        services = services_of(request)
        if isinstance(self.access, list):
            request.state.caller = await entitled(services, request, self.access)
            allowance = services.api_bodies
        else:
            allowance = services.webhook_bodies if self.access == SIGNED[ACCESS] else services.sign_in_bodies
        # The application routes by the path as it was sent, so that an id may hold a slash.
        request.scope["path_params"] = {name: unquote(value) for name, value in request.path_params.items()}
        if b"%00" in request.scope["query_string"] or "%00" in request.scope["path"]:
            raise Problem(422, "The address holds a NUL character.")
        async with allowance.body(request) as content:
            if self._inputs:
                self._inputs.require_known(request.query_params, content)
            read = _Read(request.scope, request.receive)
            read.content = content
            if self.body_field and content:
                read.document = json_of(content, services.config.gateway_max_depth)
                # `curl -d` says that it sends a form. No cookie is a credential, so another site gains nothing.
                others = [header for header in read.scope["headers"] if header[0] != b"content-type"]
                read.scope["headers"] = [*others, (b"content-type", b"application/json")]
            return await handle(read)


async def entitled(services: Services, request: Request, any_of: list[str]) -> Caller:
    # A look-up for each event would cost more than the event.
    caller = await admitted(services, request.headers.get("authorization"), may_be_stale=any_of == [Scope.EVENTS])
    require(caller, any_of)
    return caller


async def admitted(services: Services, authorization: str | None, *, may_be_stale: bool = False) -> Caller:
    caller = await services.gate.caller(authorization, may_be_stale=may_be_stale)
    if wait := services.rates.take((caller.tenant, caller.key or caller.name)):
        limit = f"{services.config.gateway_rate:g}"
        raise Problem(429, f"A credential may make {limit} requests a second. Wait, or send lists.", retry_after=wait)
    return caller


def require(caller: Caller, any_of: Sequence[str]) -> None:
    if any_of and caller.scopes.isdisjoint(any_of):
        has = ", ".join(sorted(caller.scopes)) or "none"
        raise Problem(403, f"This needs the scope {' or '.join(any_of)}, and the credential has {has}.")
