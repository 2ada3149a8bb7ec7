"""Controls, waiting lines, caps, breakers, links and bounces."""

from ticketplan.store.migrator import run_sql_beside

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    run_sql_beside(__file__)
