"""Signed checkpoints, and the marks that an erasure leaves."""

from ticketplan.store.migrator import run_sql_beside

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    run_sql_beside(__file__)
