"""API keys and logins. Of a secret, only its hash is here."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ticketplan.domain.people import User
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store.database import Transaction


class KeyListing(NamedTuple):
    id: str
    label: str
    scopes: list[str]
    user: str | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class LiveKey(NamedTuple):
    digest: str
    scopes: list[str]
    user: User | None


class Login(NamedTuple):
    """All but the user are None until they have a way to sign in."""

    user: User
    password_hash: str | None
    identity: str | None
    generation: str | None


def add_key(
    transaction: Transaction,
    key_id: str,
    digest: str,
    scopes: Sequence[str],
    *,
    label: str,
    user: str | None,
    lasts: timedelta | None,
) -> KeyListing:
    row = transaction.row(
        "credentials.add_key", id=key_id, digest=digest, scopes=list(scopes), label=label, user=user, lasts=lasts
    )
    return KeyListing(*row)


def keys(transaction: Transaction) -> list[KeyListing]:
    return [KeyListing(*row) for row in transaction.rows("credentials.keys")]


def revoke_key(transaction: Transaction, key_id: str) -> KeyListing | None:
    row = transaction.row("credentials.revoke_key", id=key_id)
    return KeyListing(*row) if row else None


def live_key(transaction: Transaction, key_id: str) -> LiveKey | None:
    row = transaction.row("credentials.live_key", id=key_id)
    return LiveKey(row.digest, row.scopes, _user(row) if row.name else None) if row else None


def login(transaction: Transaction, name: str) -> Login | None:
    """By name or address."""
    return _login(transaction.row("credentials.login", name=fold_address(name)))


def login_by_identity(transaction: Transaction, identity: str) -> Login | None:
    return _login(transaction.row("credentials.login_by_identity", identity=identity))


def set_password(transaction: Transaction, user: User, password_hash: str | None) -> None:
    """This ends the user's sessions."""
    transaction.rows("credentials.set_password", name=user.name, hash=password_hash)


def lock_logins(transaction: Transaction) -> None:
    """So that two writers cannot both take one name, nor one bring back a user whom the other removes."""
    transaction.rows("credentials.lock")


def link(transaction: Transaction, user: User, identity: str) -> None:
    transaction.rows("credentials.link", name=user.name, identity=identity)


def unlink(transaction: Transaction, user: User) -> None:
    """This ends the user's sessions."""
    transaction.rows("credentials.unlink", name=user.name)


def end_sessions(transaction: Transaction, user: User) -> None:
    transaction.rows("credentials.end_sessions", name=user.name)


def add_sign_in_link(transaction: Transaction, digest: str, user: User | None, lasts: timedelta) -> None:
    transaction.rows("credentials.add_link", digest=digest, user=user and user.name, lasts=lasts)


def use_sign_in_link(transaction: Transaction, digest: str, default_user: str) -> str | None:
    """The name of its user, or None if it is used up or has expired."""
    return transaction.first(lambda user_name: user_name or default_user, "credentials.use_link", digest=digest)


def ensure_login(transaction: Transaction, name: str) -> None:
    transaction.rows("credentials.ensure_login", name=name)


def _login(row: Any) -> Login | None:
    return Login(_user(row), row.password_hash, row.identity, row.generation) if row else None


def _user(row: Any) -> User:
    return User(row.name, row.email, tuple(row.roles))
