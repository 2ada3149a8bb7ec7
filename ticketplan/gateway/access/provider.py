"""The OpenID Connect provider: discovery, its keys, and the authorization code flow with PKCE."""

import base64
import hashlib
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import httpx2
import jwt
import structlog
from pydantic import BaseModel, ValidationError

from ticketplan.domain.errors import OutageError
from ticketplan.gateway.config import GatewayConfig, ProtectedUrl
from ticketplan.gateway.problems import Problem

log = structlog.get_logger()

CALLBACK = "/v1/sign-in/sso/callback"

# None with a shared secret: a key that the provider publishes must not be able to sign.
_ALGORITHMS = [family + bits for family in ("RS", "PS", "ES") for bits in ("256", "384", "512")] + ["EdDSA"]
_FRESH_FOR = 300
_ASK_AT_MOST_EVERY = 10
_USABLE_FOR = 3600
_CLOCKS_DIFFER_BY = 30
_TIMEOUT = 5

Claims = dict[str, Any]


class _Metadata(BaseModel):
    issuer: str
    authorization_endpoint: ProtectedUrl
    token_endpoint: ProtectedUrl
    jwks_uri: ProtectedUrl
    userinfo_endpoint: ProtectedUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class Provider:
    """Each method may call the provider, and raises OutageError if it is away."""

    def __init__(self, config: GatewayConfig, clock: Callable[[], float]) -> None:
        assert config.oidc_issuer and config.oidc_client_id and config.public_url
        self._config, self._clock = config, clock
        self._issuer, self._client = config.oidc_issuer.rstrip("/"), config.oidc_client_id
        self.callback = config.public_url.rstrip("/") + CALLBACK
        self._known: tuple[_Metadata, list[jwt.PyJWK]] | None = None
        self._asked = self._fetched = float("-inf")
        self._lock = threading.Lock()

    def sign_in_address(self, state: str, nonce: str, verifier: str) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
        asked = {
            "response_type": "code",
            "client_id": self._client,
            "redirect_uri": self.callback,
            "scope": self._config.oidc_scopes,
            "state": state,
            "nonce": nonce,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        }
        return str(httpx2.URL(self._discovered()[0].authorization_endpoint).copy_merge_params(asked))

    def redeem(self, code: str, nonce: str, verifier: str) -> Claims:
        """What the provider says of whoever has just signed in."""
        metadata = self._discovered()[0]
        tokens = self._exchange(metadata, code, verifier)
        claims = self.verified(str(tokens.get("id_token")), self._client)
        if claims is None or claims.get("nonce") != nonce or claims.get("azp", self._client) != self._client:
            raise Problem(401, "The identity provider's token is not valid for this sign-in. The log may say why.")
        # Many providers keep the address and the groups out of the token itself.
        if metadata.userinfo_endpoint and (access := tokens.get("access_token")):
            _, more = _ask("GET", metadata.userinfo_endpoint, headers={"Authorization": f"Bearer {access}"})
            if more.get("sub") == claims["sub"]:
                # An address and the word that it is verified come from one place.
                if "email" in claims and claims["email"] != more.get("email"):
                    more.pop("email_verified", None)
                return more | claims
        return claims

    def verified(self, token: str, audience: str) -> Claims | None:
        try:
            named = jwt.get_unverified_header(token).get("kid")
        except jwt.PyJWTError:
            return None
        metadata, keys = self._discovered(named)
        reason = "its key is not among the provider's"
        for key in (key for key in keys if named in (None, key.key_id)):
            try:
                return jwt.decode(
                    token,
                    key.key,
                    _ALGORITHMS,
                    audience=audience,
                    issuer=metadata.issuer,
                    leeway=_CLOCKS_DIFFER_BY,
                    options={"require": ["exp", "sub"]},
                )
            except (jwt.PyJWTError, TypeError) as error:  # TypeError: a key of another family than the algorithm.
                reason = type(error).__name__
        log.info("provider_token_refused", reason=reason)
        return None

    def _exchange(self, metadata: _Metadata, code: str, verifier: str) -> Claims:
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        form["redirect_uri"] = self.callback
        secret, basic = self._config.oidc_client_secret, None
        if secret and "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            basic = quote(self._client, safe=""), quote(secret.get_secret_value(), safe="")
        else:
            form |= {"client_id": self._client} | ({"client_secret": secret.get_secret_value()} if secret else {})
        status, tokens = _ask("POST", metadata.token_endpoint, data=form, auth=basic)
        if status != 200:
            why = str(tokens.get("error", status))[:100]
            raise Problem(401, f"The identity provider refused the sign-in ({why}). Start again.")
        return tokens

    def _discovered(self, key_id: str | None = None) -> tuple[_Metadata, list[jwt.PyJWK]]:
        """A new key id is a reason to ask again, but made-up ones must not turn into a flood of requests."""
        with self._lock:
            now = self._clock()
            lacking = self._known is None or (key_id and all(key.key_id != key_id for key in self._known[1]))
            if (lacking or now - self._fetched > _FRESH_FOR) and now - self._asked >= _ASK_AT_MOST_EVERY:
                self._asked = now
                try:
                    self._known, self._fetched = self._fetch(), now
                except OutageError as outage:
                    log.warning("provider_unusable", reason=str(outage))
            if self._known is None or now - self._fetched > _USABLE_FOR:
                raise OutageError("The identity provider's configuration and keys could not be fetched.")
            return self._known

    def _fetch(self) -> tuple[_Metadata, list[jwt.PyJWK]]:
        try:
            metadata = _Metadata.model_validate(_ask("GET", f"{self._issuer}/.well-known/openid-configuration")[1])
            if metadata.issuer.rstrip("/") != self._issuer:
                raise OutageError(f"The provider calls itself {metadata.issuer}. Set TICKETPLAN_OIDC_ISSUER to that.")
            keys = jwt.PyJWKSet.from_dict(_ask("GET", metadata.jwks_uri)[1]).keys
        except (ValidationError, jwt.PyJWTError):
            raise OutageError(
                "TICKETPLAN_OIDC_ISSUER gives no OpenID configuration with https addresses and keys."
            ) from None
        return metadata, [key for key in keys if key.algorithm_name in _ALGORITHMS and key.public_key_use != "enc"]


def _ask(method: str, url: str, **how: Any) -> tuple[int, Claims]:
    try:
        response = httpx2.request(method, url, timeout=_TIMEOUT, **how)
    except httpx2.HTTPError as error:
        raise OutageError(f"Cannot reach the identity provider ({type(error).__name__}).") from None
    if response.is_server_error or response.status_code in (408, 429):
        raise OutageError(f"The identity provider answered {response.status_code}.")
    try:
        content = response.json()
    except ValueError:
        content = None
    return response.status_code, content if isinstance(content, dict) else {}
