"""Users' passwords, hashed with Argon2id."""

import secrets
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from ticketplan.domain.errors import UsageError
from ticketplan.domain.people import User
from ticketplan.domain.sanitiser import clean_text
from ticketplan.store import credentials
from ticketplan.store.database import Database, Transaction

SHORTEST, LONGEST = 12, 1000

# The library's default of 64 MB for each hash would be a fifth of the gateway's memory.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)


def set_password(transaction: Transaction, user: User, password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UsageError(f"A password has from {SHORTEST} to {LONGEST:,} characters.")
    if user.is_called(password):
        raise UsageError("A password cannot be the user's name or address.")
    credentials.set_password(transaction, user, _HASHER.hash(_normal(password)))


def check(database: Database, tenant: str, name: str, password: str) -> credentials.Login | None:
    """Takes as long whether or not there is such a user."""
    with database.transaction(tenant) as transaction:
        login = credentials.login(transaction, name)
    try:
        _HASHER.verify((login.password_hash if login else None) or _decoy(), _normal(password))
    except VerificationError:
        return None
    return login


def _normal(password: str) -> str:
    """Keyboards spell an accented letter in different ways."""
    return unicodedata.normalize("NFKC", clean_text(password))


@cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_bytes(32))
