"""Users, alarms, and the tickets that wait for a person."""

from ticketplan.store.migrator import run_sql_beside

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    run_sql_beside(__file__)
