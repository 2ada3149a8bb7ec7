"""The JWTs that Ticketplan issues. One holds no roles: the user is looked up on every request."""

from collections.abc import Callable
from typing import Any

import jwt

from ticketplan.gateway.access.scopes import Caller, scopes_of
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.problems import Problem
from ticketplan.store import credentials
from ticketplan.store.database import Database

ISSUER = "ticketplan"

_SESSION = "api"


class Tokens:
    def __init__(self, config: GatewayConfig, clock: Callable[[], float]) -> None:
        self._secret = config.token_secret
        self._clock = clock
        self.seconds = round(config.token_hours * 3600)
        # The provider is asked only at sign-in, so this is how long someone whom it has dropped stays in.
        self.sign_on_seconds = min(self.seconds, round(config.oidc_token_hours * 3600))

    def require_secret(self) -> str:
        if self._secret is None:
            raise Problem(403, "Signing in is off, because TICKETPLAN_TOKEN_SECRET is not set. Use an API key.")
        return self._secret.get_secret_value()

    def seal(self, purpose: str, claims: dict[str, Any], seconds: int) -> str:
        times = {"exp": int(self._clock()) + seconds}
        return jwt.encode(claims | times | {"iss": ISSUER, "aud": purpose}, self.require_secret(), "HS256")

    def unseal(self, purpose: str, token: str) -> dict[str, Any] | None:
        """None unless it is ours, for this purpose, and still good."""
        if self._secret is None:
            return None
        try:
            claims = jwt.decode(
                token,
                self.require_secret(),
                ["HS256"],
                audience=purpose,
                issuer=ISSUER,
                options={"require": ["exp"], "verify_exp": False},
            )
        except jwt.PyJWTError:
            return None
        return claims if self._clock() < claims["exp"] else None

    def issue(self, tenant: str, login: credentials.Login, seconds: int) -> str:
        return self.seal(_SESSION, {"sub": login.user.name, "tenant": tenant, "gen": login.generation}, seconds)

    def caller_of(self, database: Database, token: str) -> Caller | None:
        if (claims := self.unseal(_SESSION, token)) is None:
            return None
        with database.transaction(claims["tenant"]) as transaction:
            login = credentials.login(transaction, claims["sub"])
        if login is None or login.generation is None or login.generation != claims["gen"]:
            return None
        return Caller(claims["tenant"], scopes_of(login.user), login.user)
