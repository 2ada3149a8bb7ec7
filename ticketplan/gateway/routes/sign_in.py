"""Signing in, by password or through the identity provider, and out."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

import structlog
from fastapi import Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, ConfigDict, Field

from ticketplan.domain.errors import OutageError
from ticketplan.domain.jobs import TENANT_NAME
from ticketplan.gateway.access.gate import FLOW_SECONDS
from ticketplan.gateway.access.passwords import LONGEST
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console import sessions
from ticketplan.gateway.guard import ANY_INPUT, PUBLIC, Visiting, needs, router, services_of
from ticketplan.gateway.problems import Problem, problem_of
from ticketplan.store import credentials

log = structlog.get_logger()

_COOKIE = "ticketplan_sign_on"
_AWAY = "A service that signing in needs is away, and nothing was changed. Try again in a moment."

routes = router("access")


class SignIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tenant: Annotated[str, Field(pattern=TENANT_NAME, description="The user's tenant.")] = "default"
    user: Annotated[str, Field(max_length=500, description="A name or an address.")]
    password: Annotated[str, Field(max_length=LONGEST, description="The user's password.")]


class Token(BaseModel):
    access_token: str
    token_type: Literal["Bearer"] = "Bearer"
    expires_in: int
    tenant: str
    user: str


class Me(BaseModel):
    tenant: str
    user: str | None
    key: str | None
    roles: list[str]
    scopes: list[Scope]


@routes.post("/v1/sign-in", openapi_extra=PUBLIC)
async def sign_in(given: SignIn, request: Request) -> Token:
    address = request.client.host if request.client else ""
    try:
        login = await services_of(request).gate.sign_in(given.tenant, given.user, given.password, address)
    except Problem as problem:
        # Without the name, into which people type their password.
        log.warning("sign_in_refused", tenant=given.tenant, address=address, status=problem.status)
        raise
    return _token(request, given.tenant, login, services_of(request).gate.tokens.seconds)


@routes.get("/v1/sign-in/sso", status_code=302, response_class=RedirectResponse, openapi_extra=PUBLIC)
async def begin_single_sign_on(request: Request) -> Response:
    """Open it in a browser."""
    return await send_to_provider(request)


async def send_to_provider(request: Request, then: str | None = None) -> Response:
    """With `then`, the sign-in ends on that page of the console, and not with a token."""
    gate = services_of(request).gate
    address, kept = await gate.begin_sign_on(then)
    back = urlsplit(gate.provider().callback)
    response = RedirectResponse(address, 302)
    response.set_cookie(_COOKIE, kept, FLOW_SECONDS, path=back.path, secure=back.scheme == "https", httponly=True)
    return response


@routes.get("/v1/sign-in/sso/callback", response_model=Token, openapi_extra=PUBLIC | ANY_INPUT)
async def finish_single_sign_on(
    request: Request,
    response: Response,
    state: Annotated[str, Query(description="What the provider was given.")] = "",
    code: Annotated[str, Query(description="The provider's authorization code.")] = "",
    error: Annotated[str, Query(description="Why the provider refused.")] = "",
) -> Token | Response:
    """Where the identity provider sends the browser back."""
    gate, kept = services_of(request).gate, request.cookies.get(_COOKIE, "")
    if then := gate.page_after(kept):
        response = RedirectResponse(sessions.inside(request, then), 303)
    response.delete_cookie(_COOKIE, urlsplit(gate.provider().callback).path)
    try:
        if error or not code:
            raise Problem(401, f"The identity provider did not sign you in ({error[:100] or 'it sent no code'}).")
        tenant, login = await gate.finish_sign_on(kept, state, code)
    except (Problem, OutageError) as trouble:
        if not then:
            raise
        problem = problem_of(trouble)
        response.headers["location"] = sessions.inside(request, "/sign-in")
        sessions.notify(request, response, _AWAY if problem.status == 503 else problem.detail, "bad")
        return response
    token = _token(request, tenant, login, gate.tokens.sign_on_seconds)
    if then:
        sessions.begin(request, response, token.access_token, token.expires_in)
    return response if then else token


@routes.post("/v1/sign-out", status_code=204, openapi_extra=needs())
def sign_out(visit: Visiting) -> None:
    """Ends every token that Ticketplan has issued to the user."""
    if visit.caller.user is None or visit.caller.key:
        raise Problem(409, "An API key has no session. End it with `ticketplan key revoke`.")
    with visit.writing() as transaction:
        credentials.end_sessions(transaction, visit.caller.user)


@routes.get("/v1/me", openapi_extra=needs())
async def me(visit: Visiting) -> Me:
    """Whose credential this is, and what it may do."""
    caller, user = visit.caller, visit.caller.user
    name, roles = (user.name, list(user.roles)) if user else (None, [])
    return Me(tenant=caller.tenant, user=name, key=caller.key, roles=roles, scopes=sorted(caller.scopes))


def _token(request: Request, tenant: str, login: credentials.Login, seconds: int) -> Token:
    tokens = services_of(request).gate.tokens
    log.info("signed_in", tenant=tenant, user=login.user.name)
    return Token(
        access_token=tokens.issue(tenant, login, seconds), expires_in=seconds, tenant=tenant, user=login.user.name
    )
