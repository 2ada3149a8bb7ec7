"""Keyed hashes, denials, and what was done once for each value of a detail."""

from ticketplan.store.migrator import run_sql_beside

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    run_sql_beside(__file__)
