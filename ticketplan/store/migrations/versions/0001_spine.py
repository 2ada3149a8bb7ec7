"""Tickets, work, policies and the audit chain."""

from ticketplan.store.migrator import run_sql_beside

revision = "0001"
down_revision = None


def upgrade() -> None:
    run_sql_beside(__file__)
