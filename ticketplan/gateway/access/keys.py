"""API keys. One is long and random, so a fast hash protects it as well as a slow one would."""

import hmac
import re
import secrets
from collections.abc import Iterable
from datetime import timedelta

from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import digest
from ticketplan.domain.people import User
from ticketplan.gateway.access.scopes import ALL, Caller, Scope, scopes_named, scopes_of
from ticketplan.store import credentials
from ticketplan.store.database import Database, Transaction

PREFIX = "tp_"

_KEY = re.compile(PREFIX + r"(?P<tenant>[a-z0-9_-]{1,63})_(?P<id>[0-9a-f]{12})_[0-9a-f]{64}")


def create(
    transaction: Transaction,
    scopes: Iterable[str] = (),
    *,
    label: str = "",
    user: User | None = None,
    lasts: timedelta | None = None,
) -> tuple[str, credentials.KeyListing]:
    """Gives the key, which is not stored, and its listing."""
    names = sorted({name.lower() for given in scopes for name in given.replace(",", " ").split()}) or [Scope.EVENTS]
    if unknown := [name for name in names if name not in (ALL, *Scope)]:
        raise UsageError(f"There is no scope {unknown[0]!r}. The scopes are {', '.join(Scope)} and {ALL}.")
    if user and ALL not in names and (beyond := scopes_named(names) - scopes_of(user)):
        raise UsageError(
            f"{user.name}'s roles do not allow {', '.join(sorted(beyond))}. "
            f"With --scope {ALL}, the key may do whatever {user.name} may."
        )
    key_id = secrets.token_hex(6)
    key = f"{PREFIX}{transaction.tenant}_{key_id}_{secrets.token_hex(32)}"
    owner = user.name if user else None
    listed = [str(name) for name in names]
    return key, credentials.add_key(transaction, key_id, digest(key), listed, label=label, user=owner, lasts=lasts)


def id_of(key_or_id: str) -> str:
    parts = _KEY.fullmatch(key_or_id.strip())
    return parts["id"] if parts else key_or_id.strip().lower()


def caller_of(database: Database, key: str) -> Caller | None:
    """The key names its tenant, and is looked for there alone."""
    if not (parts := _KEY.fullmatch(key)):
        return None
    with database.transaction(parts["tenant"]) as transaction:
        found = credentials.live_key(transaction, parts["id"])
    if found is None or not hmac.compare_digest(found.digest, digest(key)):
        return None
    scopes = scopes_named(found.scopes)
    return Caller(parts["tenant"], scopes & scopes_of(found.user) if found.user else scopes, found.user, parts["id"])
