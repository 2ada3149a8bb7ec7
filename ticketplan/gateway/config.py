"""What the gateway needs to know about its deployment. Each field is the setting of the same name."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from ticketplan.domain.cleartext import is_local
from ticketplan.domain.jobs import TENANT_NAME
from ticketplan.domain.sanitiser import MAX_DEPTH

_MB = 1024 * 1024


def protected(url: str) -> str:
    """Secrets go to this address, so it is https or on this machine."""
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in (("https", "http") if is_local(url) else ("https",)):
        raise ValueError("it should start with https://, or with http:// on loopback")
    return url


ProtectedUrl = Annotated[str, AfterValidator(protected)]


class GatewayConfig(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    gateway_max_body: int = Field(5 * _MB, ge=1024, le=1000 * _MB)
    """The largest request, in bytes."""
    gateway_max_webhook: int = Field(35 * _MB, ge=1024, le=1000 * _MB)
    """The largest webhook, in bytes."""
    gateway_max_batch: int = Field(1000, ge=1, le=100_000)
    """The most events in one list."""
    gateway_max_depth: int = Field(MAX_DEPTH, ge=4, le=MAX_DEPTH)
    """The most levels of nesting in a body."""
    gateway_rate: float = Field(2000, gt=0, le=1_000_000)
    """Requests a second, for each credential and gateway process."""
    gateway_body_timeout: float = Field(60, gt=0, le=3600)
    """Seconds for a body to arrive."""
    gateway_threads: int = Field(4, ge=1, le=256)
    """Threads for queries, and as many for commits. Each has a database connection."""
    gateway_max_streams: int = Field(900, ge=1, le=100_000)
    """Open streams, and A2A calls that wait, for each gateway process."""
    gateway_task_wait: float = Field(30, gt=0, le=3600)
    """Seconds that A2A's `SendMessage` waits for its task."""
    gateway_proxies: str = "127.0.0.1,::1"
    """The addresses whose `X-Forwarded-For` is believed, separated by commas."""
    public_url: ProtectedUrl | None = None
    """Where people and other agents reach the gateway. It is https, or on loopback."""

    token_secret: SecretStr | None = Field(None, min_length=32)
    """Signs tokens. It has 32 characters or more, and is the same on every gateway. Embedded mode makes one."""
    token_hours: float = Field(8, gt=0, le=24 * 30)
    """How long a token from signing in lasts."""

    oidc_issuer: ProtectedUrl | None = None
    """The address of an OpenID Connect provider, which turns single sign-on on."""
    oidc_client_id: str | None = None
    """The client's id at the provider."""
    oidc_client_secret: SecretStr | None = None
    """The client's secret at the provider."""
    oidc_audience: str | None = None
    """With it, the API also takes the provider's own JWTs for this audience, of users who exist."""
    oidc_scopes: str = "openid email profile"
    """The scopes to ask the provider for."""
    oidc_tenant: str = Field("default", pattern=TENANT_NAME)
    """The tenant that people sign in to."""
    oidc_tenant_claim: str | None = None
    """A claim that names the tenant instead."""
    oidc_name_claim: str = "preferred_username"
    """The claim with the user's name. A dotted path works."""
    oidc_roles_claim: str = "groups"
    """The claim with the user's groups. A dotted path works."""
    oidc_roles: str | None = None
    """`GROUP=ROLE;GROUP=ROLE`. With it, signing in makes the user and sets their roles."""
    oidc_token_hours: float = Field(1, gt=0, le=24 * 30)
    """How long tokens and sessions from single sign-on last, up to `TICKETPLAN_TOKEN_HOURS`."""
    oidc_trust_email: bool = False
    """Counts addresses as verified, for a provider that sends no `email_verified`."""

    @field_validator("oidc_roles")
    @classmethod
    def _pairs(cls, written: str | None) -> str | None:
        _role_pairs(written)
        return written

    @model_validator(mode="after")
    def _sign_on_is_whole(self) -> Self:
        if bool(self.oidc_issuer) != bool(self.oidc_client_id):
            raise ValueError("single sign-on needs both TICKETPLAN_OIDC_ISSUER and TICKETPLAN_OIDC_CLIENT_ID")
        if self.oidc_issuer and not self.public_url:
            raise ValueError("single sign-on needs TICKETPLAN_PUBLIC_URL, to which the provider sends people back")
        return self

    @property
    def role_pairs(self) -> list[tuple[str, str]]:
        """The provider's groups, each with a role that it gives."""
        return _role_pairs(self.oidc_roles)


def _role_pairs(written: str | None) -> list[tuple[str, str]]:
    # Semicolons, and the last equals sign, since a group may be called cn=leads,ou=support.
    parts = [pair.rpartition("=") for pair in (written or "").split(";") if pair.strip()]
    pairs = [(group.strip(), role.strip().lower()) for group, _, role in parts]
    if not all(group and role and "," not in role for group, role in pairs):
        raise ValueError("write it as GROUP=ROLE;GROUP=ROLE")
    return pairs
