"""Watches, from the database, what is still to be done. It paces the run and times resumption; it judges nothing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import psycopg

from benchmarks.chaos.checker.reading import event_key
from benchmarks.chaos.evidence import Sent

PATIENCE = 90
"""Seconds for which a run waits while nothing gets better."""

_WORK = """
SELECT tenant_id, id::text FROM ticketplan.work UNION ALL SELECT tenant_id, event_id::text FROM ticketplan.inbox"""
_COMMITTED = """
SELECT tenant_id, id::text FROM ticketplan.events
WHERE (tenant_id, id) IN (SELECT * FROM unnest(%s::text[], %s::uuid[]))"""


@dataclass(frozen=True)
class Pending:
    events: list[Sent]
    """Sent, and not committed."""
    work: set[tuple[str, str]]
    """Rows of the work table and the inbox. A ticket that moves gets a row with a new id."""

    def __len__(self) -> int:
        return len(self.events) + len(self.work)


class Backlog:
    def __init__(self, url: str, ledger: Callable[[], list[Sent]]) -> None:
        self._url, self._ledger = url, ledger
        self._connection: psycopg.Connection | None = None
        self._uncommitted: list[Sent] = []
        self._looked_at = 0

    def now(self) -> Pending:
        new = self._ledger()[self._looked_at :]
        self._looked_at += len(new)
        # Events first: one that commits in between shows as work.
        self._uncommitted = self.uncommitted(self._uncommitted + new)
        return Pending(self._uncommitted, set(self._rows(_WORK)))

    def left_of(self, earlier: Pending) -> Pending:
        work = set(self._rows(_WORK))
        return Pending(self.uncommitted(earlier.events), earlier.work & work)

    def uncommitted(self, events: Sequence) -> list:
        """Of anything with a `tenant` and a `raw`."""
        names = [(one.tenant, event_key(one.raw)) for one in events]
        found = set(self._rows(_COMMITTED, [tenant for tenant, _ in names], [key for _, key in names]))
        return [one for one, name in zip(events, names, strict=True) if name not in found]

    def write_off(self, events: list[Sent]) -> None:
        """Wait for these no more. The checker still looks for them."""
        self._uncommitted = [one for one in self._uncommitted if one not in events]

    def await_again(self, events: list[Sent]) -> None:
        self._uncommitted += events

    def has_workers(self) -> bool:
        return bool(self._rows("SELECT FROM pg_stat_activity WHERE usename = 'ticketplan_worker'"))

    def are_gone(self, backends: list[int]) -> bool:
        return not self._rows("SELECT FROM pg_stat_activity WHERE pid = ANY (%s::int[])", backends)

    def close(self) -> None:
        """It connects again when it is next asked."""
        if self._connection:
            self._connection.close()
        self._connection = None

    def _rows(self, statement: str, *parameters: object) -> list[tuple]:
        self._connection = self._connection or psycopg.connect(self._url, autocommit=True, prepare_threshold=None)
        return self._connection.execute(statement, parameters or None).fetchall()


def count_down(left: Callable[[], int], pause: float = 0.05) -> bool:
    """Wait for `left` to give zero. False if it has reached no new low for too long."""
    lowest, since = float("inf"), time.monotonic()
    while count := left():
        if count < lowest:
            lowest, since = count, time.monotonic()
        elif time.monotonic() > since + PATIENCE:
            return False
        time.sleep(pause)
    return True
