"""From what the identity provider says of someone to a tenant, a user and roles."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from ticketplan.domain.errors import UsageError
from ticketplan.domain.jobs import TENANT_NAME
from ticketplan.domain.keys import key_of
from ticketplan.domain.sanitiser import clean_json
from ticketplan.gateway.access.provider import Claims
from ticketplan.gateway.access.scopes import Caller, scopes_of
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.problems import Problem
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store import credentials, tenants, users
from ticketplan.store.credentials import Login
from ticketplan.store.database import Database, Transaction

_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
_GMAIL = ("gmail.com", "googlemail.com")


@dataclass(frozen=True)
class Identity:
    key: str
    """From the issuer and the subject: the only claims that stay the same and that nobody can choose."""
    tenant: str
    name: str
    email: str | None
    verified: bool
    roles: tuple[str, ...] | None
    """None where roles are kept in Ticketplan."""

    @classmethod
    def of(cls, claims: Claims, config: GatewayConfig) -> Self:
        claims = clean_json(claims)
        tenant = _claim(claims, config.oidc_tenant_claim) if config.oidc_tenant_claim else config.oidc_tenant
        if isinstance(tenant, list) and len(tenant) == 1:
            [tenant] = tenant
        if not isinstance(tenant, str) or not re.fullmatch(TENANT_NAME, tenant):
            raise Problem(403, f"The identity provider's claim {config.oidc_tenant_claim} does not name one tenant.")
        groups = _claim(claims, config.oidc_roles_claim)
        # It may mean no groups, too many, or a provider that is not set up to send them. So it decides nothing.
        if groups is None and config.role_pairs:
            raise Problem(
                403,
                f"The identity provider sent no claim {config.oidc_roles_claim}, so your roles are not known and "
                "nothing was changed. If you are in a group, the provider must put that claim into the ID token or "
                "userinfo, or TICKETPLAN_OIDC_ROLES_CLAIM must name another.",
            )
        groups = groups if isinstance(groups, list) else [groups]
        roles = tuple(dict.fromkeys(role for group, role in config.role_pairs if group in groups))
        email = fold_address(claims["email"]) if isinstance(claims.get("email"), str) else ""
        return cls(
            key_of(claims["iss"], claims["sub"]),
            tenant,
            str(_claim(claims, config.oidc_name_claim) or email or claims["sub"]),
            email or None,
            _is_verified(email, claims) or config.oidc_trust_email,
            roles if config.role_pairs else None,
        )


def sign_in(database: Database, identity: Identity) -> Login:
    """Where the provider gives the roles, this makes the user or brings their roles up to date."""
    if not tenants.exists(database, identity.tenant):
        raise Problem(403, f"There is no tenant {identity.tenant}.")
    with database.transaction(identity.tenant) as transaction:
        credentials.lock_logins(transaction)
        login = _known(transaction, identity)
        if login is None and identity.roles:
            _enrol(transaction, identity)
        # A refusal changes a user only if it is about the account that they have signed in with before.
        elif login and (identity.roles != () or login.identity):
            roles = login.user.roles if identity.roles is None else identity.roles
            credentials.link(
                transaction, users.save(transaction, login.user.name, login.user.email, roles), identity.key
            )
            if identity.roles == ():
                credentials.end_sessions(transaction, login.user)
        login = credentials.login_by_identity(transaction, identity.key)
    # After the commit, so that someone who has lost their groups also loses their roles and sessions.
    if identity.roles == ():
        raise _no_role()
    if login is None:
        raise Problem(403, _no_user(identity))
    return login


def caller_of(database: Database, identity: Identity) -> Caller | None:
    """For a provider's token that is sent to the API. It makes no user, or removing one would not stop it."""
    with database.transaction(identity.tenant) as transaction:
        login = _known(transaction, identity)
    if login is None:
        return None
    if identity.roles == ():
        raise _no_role()
    user = login.user if identity.roles is None else replace(login.user, roles=identity.roles)
    return Caller(identity.tenant, scopes_of(user), user)


def _known(transaction: Transaction, identity: Identity) -> Login | None:
    """Never by name, nor by an address that is not verified: people can choose those themselves."""
    if login := credentials.login_by_identity(transaction, identity.key):
        return login
    login = credentials.login(transaction, identity.email) if identity.email and identity.verified else None
    return login if login and login.user.email == identity.email and login.identity is None else None


def _enrol(transaction: Transaction, identity: Identity) -> None:
    if any(credentials.login(transaction, name) for name in (identity.name, identity.email) if name):
        raise Problem(403, "Another user has your name or address. To be that user, your verified address must match.")
    # Approvals are addressed by name or by address, so an address that nobody vouches for stands as neither.
    if not identity.verified and "@" in identity.name:
        raise Problem(403, "Your name is an address that the identity provider has not verified.")
    try:
        user = users.save(
            transaction, identity.name, identity.email if identity.verified else None, identity.roles or ()
        )
    except UsageError as error:
        raise Problem(403, f"{error} TICKETPLAN_OIDC_NAME_CLAIM can choose another claim.") from None
    credentials.link(transaction, user, identity.key)


def _is_verified(email: str, claims: Claims) -> bool:
    domain = email.rpartition("@")[2]
    if claims["iss"] in _GOOGLE and domain not in _GMAIL:
        # Anyone who once read mail at an address can keep a personal account under it, which Google calls verified.
        if not claims.get("hd"):
            raise Problem(403, "That is a personal Google account. Sign in with the one that your organisation keeps.")
        if fold_address(str(claims["hd"])) != domain:
            return False
    return claims.get("email_verified") in (True, "true")


def _no_user(identity: Identity) -> str:
    if not identity.verified:
        return (
            "The identity provider does not vouch for your address. "
            "If nobody can choose their own address there, TICKETPLAN_OIDC_TRUST_EMAIL says so."
        )
    return (
        "No user has your verified address, or that user signs in with another account. "
        "Ask for `ticketplan user create`, or for `ticketplan user update NAME --unlink`."
    )


def _no_role() -> Problem:
    return Problem(403, "None of your groups at the identity provider gives a role in Ticketplan.")


def _claim(claims: Claims, name: str) -> Any:
    """The claim of that name or else, as with `realm_access.roles`, the one at that path."""
    if name in claims:
        return claims[name]
    found: Any = claims
    for part in name.split("."):
        found = found.get(part) if isinstance(found, dict) else None
    return found
