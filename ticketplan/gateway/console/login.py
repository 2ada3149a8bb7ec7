"""Signing in and out, the stream, and the files that pages load."""

from functools import partial

import structlog
from fastapi import Response
from fastapi.responses import RedirectResponse

from ticketplan.gateway.access import links, passwords
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console import renderer, sessions
from ticketplan.gateway.console.pages import ANYONE, Pages, PageView, signed_in
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.sign_in import send_to_provider
from ticketplan.gateway.stream.reader import Wish, open_stream
from ticketplan.store import credentials
from ticketplan.store.credentials import Login
from ticketplan.store.tenants import DEFAULT_TENANT

log = structlog.get_logger()

pages = Pages()


@pages.get("/sign-in", ANYONE)
async def sign_in_form(view: PageView) -> Response:
    return _form(view)


@pages.post("/sign-in", ANYONE)
async def sign_in(view: PageView) -> Response:
    tenant = view["tenant"].lower()[:100] or DEFAULT_TENANT
    address = view.request.client.host if view.request.client else ""
    password = view.given.get("password", "")[: passwords.LONGEST + 1]
    try:
        login = await view.services.gate.sign_in(tenant, view["user"][:500], password, address)
    except Problem as problem:
        log.warning("sign_in_refused", address=address, status=problem.status)
        return _form(view, problem)
    return _enter(view, tenant, login)


@pages.get("/sign-in/sso", ANYONE)
async def single_sign_on(view: PageView) -> Response:
    return await send_to_provider(view.request, then=view["next"][:500] or "/")


@pages.get(links.PATH.removeprefix("/console"), ANYONE)
async def enter(view: PageView) -> Response:
    services = view.services
    services.gate.tokens.require_secret()
    if found := await services.quick.run(partial(links.redeem, services.database, view["code"])):
        return _enter(view, *found)
    try:
        await signed_in(view.request)
    except Problem:
        return _form(
            view, Problem(401, "That link has been used or has expired. `ticketplan user link` makes another.")
        )
    return view.go("/")


@pages.post("/sign-out", ())
def sign_out(view: PageView) -> Response:
    assert view.caller.user is not None
    with view.visit.writing() as transaction:
        credentials.end_sessions(transaction, view.caller.user)
    sessions.end(view.request, response := view.go("/sign-in", "You are signed out."))
    return response


@pages.get("/stream", (Scope.READ,))
async def stream(view: PageView) -> Response:
    async def still_allowed() -> None:
        if Scope.READ not in (await signed_in(view.request)).scopes:
            raise Problem(403, "Your roles have changed.")

    ticket, source = view.given.get("ticket"), view.given.get("source")
    wish = Wish(view.caller.tenant, ticket, source, changes=True, follow=view["follow"] != "false")
    last_id = view.request.headers.get("last-event-id") or view["after"]
    return await open_stream(view.services, wish, last_id, still_allowed)


@pages.get("/static/{name}", ANYONE)
async def static(view: PageView) -> Response:
    if (name := view.request.path_params["name"]) not in renderer.ASSETS:
        raise Problem(404, "There is no such file.")
    # While replicas roll, one may be asked for another's version, and its own must not be kept in that one's place.
    is_ours = renderer.versioned(name).endswith(f"={view['v']}")
    lasting = {"cache-control": "public, max-age=31536000, immutable" if is_ours else "no-store"}
    return Response(renderer.asset(name), headers=lasting, media_type=renderer.ASSETS[name])


@pages.get("", ANYONE)
async def home(view: PageView) -> Response:
    return RedirectResponse(sessions.inside(view.request, "/"), 303)


def _form(view: PageView, problem: Problem | None = None) -> Response:
    config = view.services.config
    about = {"has_sso": bool(config.oidc_issuer), "is_on": config.token_secret is not None}
    return view.page("sign_in.html", problem.status if problem else 200, problem=problem, **about)


def _enter(view: PageView, tenant: str, login: Login) -> Response:
    log.info("signed_in", tenant=tenant, user=login.user.name)
    tokens, response = view.services.gate.tokens, view.go(view["next"])
    sessions.begin(view.request, response, tokens.issue(tenant, login, tokens.seconds), tokens.seconds)
    return response
