"""The console's cookies. No route of the API takes them, so only the console needs to guard against other sites."""

import hmac
import re
import secrets
from typing import Literal
from urllib.parse import urlsplit

from fastapi import Request, Response

from gateway.guard import services_of
from gateway.problems import Problem
from store.credentials import Login

SESSION = "ticketplan_session"
_VISITOR = "ticketplan_visitor"
_NOTICE = "ticketplan_notice"


def base_of(request: Request) -> str:
    """The console's path as the browser sees it, behind a proxy too."""
    return urlsplit(services_of(request).config.public_url or "").path.rstrip("/") + "/console"


def inside(request: Request, wanted: str) -> str:
    """A place to go next, which is never outside the console."""
    is_ours = re.fullmatch(r"(/[\w-]+)+(\?[\w%&=+.~-]*)?(#[\w-]+)?", wanted, re.ASCII)
    return base_of(request) + (wanted if is_ours else "/")


def begin(request: Request, response: Response, tenant: str, login: Login) -> None:
    tokens = services_of(request).gate.tokens
    _set(request, response, SESSION, tokens.issue(tenant, login), tokens.seconds)


def end(request: Request, response: Response) -> None:
    _set(request, response, SESSION, "", 0)


def csrf_token(request: Request) -> str:
    """Bound to the session or, before there is one, to a cookie that `finish` gives the browser."""
    visitor = request.cookies.get(SESSION) or request.cookies.get(_VISITOR) or _new_visitor(request)
    secret = services_of(request).gate.tokens.require_secret()
    return hmac.new(secret.encode(), f"csrf {visitor}".encode(errors="replace"), "sha256").hexdigest()


def require_own_form(request: Request, token: str) -> None:
    # Cookies do not tell ports apart, so another program on this host is a stranger too.
    is_foreign = request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none")
    if is_foreign or not hmac.compare_digest(csrf_token(request).encode(), token.encode(errors="replace")):
        raise Problem(403, "This form is from another site or an earlier session, so nothing was done. Load it again.")


def notify(request: Request, response: Response, text: str, tone: Literal["good", "bad"] = "good") -> None:
    """For the page that comes next."""
    sealed = services_of(request).gate.tokens.seal(_NOTICE, {"text": text[:400], "tone": tone}, 30)
    _set(request, response, _NOTICE, sealed, 30)


def notice_of(request: Request) -> dict[str, str] | None:
    request.state.noticed = _NOTICE in request.cookies
    return services_of(request).gate.tokens.unseal(_NOTICE, request.cookies.get(_NOTICE, ""))


def finish(request: Request, response: Response) -> None:
    if getattr(request.state, "noticed", False):
        _set(request, response, _NOTICE, "", 0)
    if visitor := getattr(request.state, "visitor", None):
        _set(request, response, _VISITOR, visitor, None)


def _new_visitor(request: Request) -> str:
    visitor: str = getattr(request.state, "visitor", None) or secrets.token_urlsafe(24)
    request.state.visitor = visitor
    return visitor


def _set(request: Request, response: Response, name: str, value: str, seconds: int | None) -> None:
    secure = request.url.scheme == "https" or (services_of(request).config.public_url or "").startswith("https")
    response.set_cookie(name, value, seconds, path=base_of(request), secure=secure, httponly=True, samesite="lax")
