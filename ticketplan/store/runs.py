"""The terms on which `ticketplan run` sends its events. A message is not trusted to set them."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

from ticketplan.store.database import Transaction


class RunTerms(NamedTuple):
    """How an event's ticket is worked: whether writes go out, and by which policy if not the published one."""

    live: bool = True
    policy: str | None = None


def start(transaction: Transaction, terms: RunTerms) -> str:
    run = str(uuid.uuid4())
    transaction.rows("runs.start", id=run, live=terms.live, policy=terms.policy)
    return run


def terms_of(transaction: Transaction, runs: Iterable[str | None]) -> dict[str | None, RunTerms]:
    """An event of no run is live. A run that the database does not know must not be taken for live."""
    ids = list(set(filter(None, runs)))
    found = {row.id: RunTerms(row.live, row.policy) for row in transaction.rows("runs.terms", ids=ids)} if ids else {}
    return {None: RunTerms(), **{run: found.get(run, RunTerms(live=False)) for run in ids}}


def enlist(transaction: Transaction, run: str | None, keys: Iterable[str]) -> None:
    transaction.rows("runs.enlist", run=run, ids=list(keys))


def end(transaction: Transaction, run: str | None) -> None:
    transaction.rows("runs.end", run=run)


def forget_dry(transaction: Transaction, keys: list[str]) -> None:
    """What dry runs left with tickets that now start afresh. Their audit records stay."""
    transaction.rows("runs.forget_dry", ids=keys)
