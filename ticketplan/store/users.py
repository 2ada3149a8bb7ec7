"""A tenant's members of staff."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import psycopg

from ticketplan.domain.assignment import Load
from ticketplan.domain.errors import UsageError
from ticketplan.domain.people import User
from ticketplan.planner.errors import nearest
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.store import credentials
from ticketplan.store.database import Transaction

DRY = "dry run: "
"""Before the holder of a dry run's ticket, which takes no room from live ones."""
OWNER = "owner"
"""Whom a sign-in link that names nobody is for."""

_NAME = re.compile(r"[\w.@+-]{1,100}")


def create(transaction: Transaction, name: str, email: str | None, roles: Iterable[str]) -> User:
    credentials.lock_logins(transaction)
    if taken := transaction.row("users.find", name=fold_address(name)):
        raise UsageError(
            f"Tenant {transaction.tenant} has the user {taken.name} already, and nothing was changed. "
            "`ticketplan user update` changes their roles, address and skills."
        )
    return save(transaction, name, email, roles)


def save(transaction: Transaction, name: str, email: str | None, roles: Iterable[str]) -> User:
    """Names, addresses and roles are kept in lower case. A name goes onto audit chains, for good."""
    user = User(fold_address(name), email and fold_address(email), tuple(dict.fromkeys(map(fold_address, roles))))
    _check_names((user.name, *user.roles), "a user or a role")
    if user.email is not None and not re.fullmatch(r"[^@\s,<>]{1,200}@[^@\s,<>]{1,200}", user.email):
        raise UsageError(f"{email!r} is not a mail address.")
    try:
        return _user(transaction.row("users.save", name=user.name, email=user.email, roles=list(user.roles)))
    except psycopg.errors.UniqueViolation:
        raise UsageError(f"Another user has the address {user.email}.") from None


def remove(transaction: Transaction, user: User) -> None:
    """Their keys, password, sessions and links go with them."""
    if user.name == OWNER:
        transaction.rows("credentials.drop_owners_links")
    transaction.rows("users.remove", name=user.name)


def set_workload(transaction: Transaction, user: User) -> User:
    """Store the user's skills, capacity and absence."""
    user = replace(user, skills=tuple(dict.fromkeys(skill.strip().lower() for skill in user.skills)))
    _check_names(user.skills, "a skill")
    transaction.rows(
        "users.set_workload", name=user.name, skills=list(user.skills), capacity=user.capacity, away=user.away
    )
    return user


def loads(transaction: Transaction, among: Iterable[User], *, dry: bool = False) -> list[Load]:
    named = {user.name: user for user in among}
    rows = transaction.rows("users.loads", dry=dry, names=list(named), also=DRY * dry)
    return [Load(named[row.name], row.tickets, row.assigned_at) for row in rows]


def everyone(transaction: Transaction) -> list[User]:
    return [_user(row) for row in transaction.rows("users.all")]


def find(transaction: Transaction, name: str) -> User:
    """By name or address."""
    if row := transaction.row("users.find", name=fold_address(name)):
        return _user(row)
    close = nearest(name, (user.name for user in everyone(transaction)), cutoff=0.6)
    advice = f"Did you mean '{close}'?" if close else "Add one with `ticketplan user create`."
    raise UsageError(f"Tenant {transaction.tenant} has no user {name!r}. {advice}")


def is_a_name(word: str) -> bool:
    return _NAME.fullmatch(word) is not None


def _check_names(words: Iterable[str], what: str) -> None:
    for word in words:
        # What folding has left in capitals only looks like a letter, as the Kelvin sign does.
        if not is_a_name(word) or word != word.lower():
            raise UsageError(f"{word!r} cannot name {what}. Use up to 100 letters, digits and . @ + - _")


def _user(row: Any) -> User:
    return User(row.name, row.email, tuple(row.roles), tuple(row.skills), row.capacity, row.away)
