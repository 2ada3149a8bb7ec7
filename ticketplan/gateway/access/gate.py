"""Tells who is calling, from any kind of credential, and signs people in."""

import secrets
from collections.abc import Callable

import jwt

from ticketplan.gateway.access import identities, keys, passwords
from ticketplan.gateway.access.identities import Identity
from ticketplan.gateway.access.provider import Provider
from ticketplan.gateway.access.scopes import Caller
from ticketplan.gateway.access.tokens import ISSUER, Tokens
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.executors import BoundedExecutor
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.rates import Buckets
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store.credentials import Login
from ticketplan.store.database import Database

FLOW_SECONDS = 600

_FLOW = "sign-on"
_REMEMBERED_FOR = 1.0
_LONGEST_CREDENTIAL = 16_384


class Gate:
    def __init__(
        self, config: GatewayConfig, database: Database, executor: BoundedExecutor, clock: Callable[[], float]
    ) -> None:
        self._config, self._database, self._executor, self._clock = config, database, executor, clock
        self.tokens = Tokens(config, clock)
        self._provider = Provider(config, clock) if config.oidc_issuer else None
        # Strangers can cause this work, so it has threads of its own.
        self._hashing = BoundedExecutor("passwords", 1, waiting=30)
        self._signing_on = BoundedExecutor("sign-on", 2, waiting=100)
        self._guesses_by_user = Buckets(1 / 60, 5, clock)
        self._guesses_by_address = Buckets(1 / 3, 30, clock)
        self._recent: dict[str, Caller] = {}
        self._recent_since = 0.0

    async def caller(self, authorization: str | None, *, may_be_stale: bool = False) -> Caller:
        """With `may_be_stale`, a credential that was good a second ago is not looked up again."""
        scheme, _, credential = (authorization or "").strip().partition(" ")
        if scheme.lower() != "bearer" or not (credential := credential.strip()):
            raise Problem(401, "Send `Authorization: Bearer` with an API key, or with a token from /v1/sign-in.")
        if not 0 <= self._clock() - self._recent_since < _REMEMBERED_FOR:
            self._recent, self._recent_since = {}, self._clock()
        recent = self._recent
        if may_be_stale and credential in recent:
            return recent[credential]
        if (caller := await self._look_up(credential)) is None:
            raise Problem(401, "The credential is wrong, expired or revoked, or its user is gone.")
        recent[credential] = caller
        return caller

    async def sign_in(self, tenant: str, name: str, password: str, address: str) -> Login:
        self.tokens.require_secret()
        account = tenant, fold_address(name)
        # Counted before the check, so that guesses sent together are counted too.
        if wait := self._guesses_by_address.take(address) or self._guesses_by_user.take(account):
            raise Problem(429, "There have been too many wrong passwords. Wait, and try again.", retry_after=wait)
        login = await self._hashing.run(
            lambda: passwords.check(self._database, tenant, name, password), repeatable=True
        )
        if login is None:
            raise Problem(401, "The tenant, the user or the password is wrong.")
        self._guesses_by_address.give_back(address)
        self._guesses_by_user.give_back(account)
        return login

    async def begin_sign_on(self, then: str | None = None) -> tuple[str, str]:
        """Gives the provider's address, and what the browser is to keep until it comes back, to any replica."""
        provider = self.provider()
        flow = {name: secrets.token_urlsafe(32) for name in ("state", "nonce", "verifier")}
        kept = self.tokens.seal(_FLOW, flow | {"then": then}, FLOW_SECONDS)
        return await self._signing_on.run(lambda: provider.sign_in_address(**flow)), kept

    def page_after(self, kept: str) -> str | None:
        """Of a sign-in that began in the console."""
        return (self.tokens.unseal(_FLOW, kept) or {}).get("then")

    async def finish_sign_on(self, kept: str, state: str, code: str) -> tuple[str, Login]:
        """Gives the tenant too."""
        provider, flow = self.provider(), self.tokens.unseal(_FLOW, kept)
        if flow is None or not secrets.compare_digest(flow["state"].encode(), state.encode()):
            raise Problem(401, "This sign-in was not begun in this browser, or took too long. Start again.")
        claims = await self._signing_on.run(lambda: provider.redeem(code, flow["nonce"], flow["verifier"]))
        identity = Identity.of(claims, self._config)
        login = await self._executor.run(lambda: identities.sign_in(self._database, identity), repeatable=True)
        return identity.tenant, login

    def provider(self) -> Provider:
        if self._provider is None:
            raise Problem(404, "Single sign-on is off, because TICKETPLAN_OIDC_ISSUER is not set.")
        return self._provider

    def close(self) -> None:
        self._hashing.close()
        self._signing_on.close()

    async def _look_up(self, credential: str) -> Caller | None:
        database, provider, audience = self._database, self._provider, self._config.oidc_audience
        if credential.startswith(keys.PREFIX):
            return await self._executor.run(lambda: keys.caller_of(database, credential), repeatable=True)
        issuer = _claimed_issuer(credential)
        if issuer == ISSUER:
            return await self._executor.run(lambda: self.tokens.caller_of(database, credential), repeatable=True)
        if issuer is None or provider is None or audience is None:
            return None
        if (claims := await self._signing_on.run(lambda: provider.verified(credential, audience))) is None:
            return None
        identity = Identity.of(claims, self._config)
        return await self._executor.run(lambda: identities.caller_of(database, identity), repeatable=True)


def _claimed_issuer(token: str) -> object:
    """Only to choose who checks it."""
    try:
        return jwt.decode(token[:_LONGEST_CREDENTIAL], options={"verify_signature": False}).get("iss")
    except (jwt.PyJWTError, RecursionError):
        return None
