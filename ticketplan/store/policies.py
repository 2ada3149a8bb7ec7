"""Stored policies. One that a decision names is never removed, and only its examples can be erased."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.domain.examples import stored_policy
from ticketplan.planner.policy.model import Policy
from ticketplan.store import wakeups
from ticketplan.store.database import Transaction
from ticketplan.store.examples import without_erased

# A rollback is a publication like any other; the start of its note says which version it restores.
_ROLLBACK = "rollback to version "


class Publication(NamedTuple):
    version: int
    hash: str
    name: str
    note: str
    published_by: str
    published_at: datetime
    restores: int | None


class InForce(NamedTuple):
    hash: str
    version: int
    now: datetime


def lock(transaction: Transaction) -> None:
    """Nobody else publishes until the transaction ends."""
    transaction.rows("policies.lock")


def in_force(transaction: Transaction) -> InForce:
    return transaction.typed(InForce, "policies.current")[0]


def keep(transaction: Transaction, policy: Policy) -> Policy:
    """Gives it as it is kept, which is without the examples that have been erased."""
    policy = without_erased(transaction, policy)
    transaction.rows("policies.store", hash=policy.hash, name=policy.name, document=policy.canonical())
    return policy


def load(transaction: Transaction, policy_hash: str) -> Policy:
    return stored_policy(transaction.row("policies.document", hash=policy_hash).document, policy_hash)


def published(transaction: Transaction) -> Policy:
    return load(transaction, in_force(transaction).hash)


def publish(transaction: Transaction, policy: Policy, *, note: str, by: str) -> tuple[int, bool]:
    """Make it the tenant's policy. Gives its version, and whether that is a new one."""
    lock(transaction)
    policy = keep(transaction, policy)
    current = transaction.row("policies.current")
    if current and current.hash == policy.hash:
        return current.version, False
    if current:
        wakeups.add(transaction, load(transaction, current.hash), policy)
    return transaction.row("policies.publish", hash=policy.hash, note=note, by=by).version, True


def history(transaction: Transaction) -> list[Publication]:
    """Oldest first. Versions count from 1 with no gaps, and the last is in force."""
    rows = transaction.rows("policies.history")
    hashes = {row.version: row.hash for row in rows}

    def restores(version: int, note: str) -> int | None:
        named = re.match(_ROLLBACK + r"([0-9]{1,9})(:|$)", note)
        earlier = int(named[1]) if named else version
        return earlier if earlier < version and hashes.get(earlier) == hashes[version] else None

    return [Publication._make((*row, restores(row.version, row.note))) for row in rows]


def publication(publications: Sequence[Publication], version: int | None) -> Publication:
    """The one in force if no version is named."""
    if version is not None and not 1 <= version <= len(publications):
        raise UsageError(
            f"There is no version {version}; the newest is {len(publications)}. See `ticketplan policy history`."
        )
    return publications[-1 if version is None else version - 1]


def roll_back(transaction: Transaction, version: int | None, *, note: str, by: str) -> tuple[Publication, int, bool]:
    """Publish an earlier policy again. Gives the publication that it restores, then what `publish` gives."""
    lock(transaction)
    publications = history(transaction)
    earlier = _before_the_current(publications) if version is None else publication(publications, version)
    full_note = f"{_ROLLBACK}{earlier.version}" + (note and f": {note}")
    return earlier, *publish(transaction, load(transaction, earlier.hash), note=full_note, by=by)


def _before_the_current(publications: Sequence[Publication]) -> Publication:
    """A rollback stands in the place of the version that it restores, so the next one goes further back."""

    def original(one: Publication) -> Publication:
        while one.restores:
            one = publications[one.restores - 1]
        return one

    current = original(publications[-1])
    if current.version == 1:
        raise UsageError(
            "The policy in force is that of version 1, and there is none before it. "
            "To choose a later one, name a version from `ticketplan policy history`."
        )
    return original(publications[current.version - 2])
