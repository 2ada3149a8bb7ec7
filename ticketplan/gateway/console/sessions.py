"""The console's cookies. No route of the API takes them, so only the console needs to guard against other sites."""

import hmac
import re
import secrets
from typing import Literal
from urllib.parse import quote, urlsplit

from fastapi import Request, Response

from ticketplan.domain.cleartext import is_local
from ticketplan.gateway.access.scopes import Caller
from ticketplan.gateway.guard import services_of
from ticketplan.gateway.problems import Problem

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


def begin(request: Request, response: Response, token: str, seconds: int) -> None:
    _set(request, response, SESSION, token, seconds)


def end(request: Request, response: Response) -> None:
    _set(request, response, SESSION, "", 0)


def viewer_of(caller: Caller) -> str:
    """Whom a page was made for."""
    return quote(f"{caller.tenant}/{caller.name}")


def require_same_viewer(request: Request, caller: Caller) -> None:
    """A browser's tabs share one cookie, so an open page says whom it was made for when it asks for news."""
    named = request.headers.get("x-ticketplan-viewer") or request.query_params.get("viewer")
    if named and named != viewer_of(caller):
        raise Problem(412, "This browser has signed in as someone else since the page was loaded. Load it again.")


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


def _is_over_tls(request: Request) -> bool:
    """As the browser sees it. Any proxy is believed, since a false yes only keeps the sender's own cookie back."""
    headers = request.headers
    told = (headers.get(name, "") for name in ("x-forwarded-proto", "origin", "referer"))
    signs = (request.url.scheme, services_of(request).config.public_url or "", *told)
    return (
        any(sign.lower().startswith("https") for sign in signs)
        or "proto=https" in headers.get("forwarded", "").lower().replace('"', "")
        # Browsers send this header over TLS and to loopback alone.
        or ("sec-fetch-site" in headers and not is_local(str(request.url)))
    )


def _set(request: Request, response: Response, name: str, value: str, seconds: int | None) -> None:
    secure = _is_over_tls(request)
    response.set_cookie(name, value, seconds, path=base_of(request), secure=secure, httponly=True, samesite="lax")
