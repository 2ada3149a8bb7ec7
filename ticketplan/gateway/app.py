"""Puts the routes together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from ticketplan.gateway import agents, problems
from ticketplan.gateway.console.site import PAGES, front_door
from ticketplan.gateway.metrics import Metered
from ticketplan.gateway.routes import (
    approvals,
    audit,
    controls,
    events,
    explanations,
    health,
    interventions,
    parked,
    policies,
    schema,
    sign_in,
    stream,
    tickets,
    webhooks,
)
from ticketplan.gateway.services import Services, Wiring

# The busiest come first, since routes are tried in order.
ROUTES = (
    events,
    webhooks,
    health,
    sign_in,
    stream,
    tickets,
    explanations,
    approvals,
    interventions,
    parked,
    audit,
    policies,
    controls,
    schema,
)


def create_app(wiring: Wiring) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        services = app.state.services = Services(wiring)
        try:
            yield
        finally:
            services.close()

    app = FastAPI(
        title="Ticketplan",
        version=version("ticketplan"),
        lifespan=lifespan,
        # The framework's own schema route takes no credential, and its pages load scripts from elsewhere.
        openapi_url=None,
        redirect_slashes=False,
        responses={"default": schema.PROBLEM},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: problems.answer, Exception: problems.answer},
        # Those records would hold the input that failed validation.
        telemetry={"logs": False},
    )
    for module in ROUTES:
        app.include_router(module.routes)
    # Their protocols describe them.
    app.include_router(agents.routes, include_in_schema=False)
    app.router.routes += [*PAGES, front_door]
    app.add_middleware(_PathAsSent)
    app.add_middleware(Metered)
    return app


class _PathAsSent:
    """A server decodes %2F before routing, which would cut a ticket id such as `shop/web#1` in two."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if raw := scope.get("raw_path"):
            scope["path"] = raw.decode(errors="replace")
        await self._app(scope, receive, send)
