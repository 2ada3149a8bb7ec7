"""Where the database was last seen, so that a restore or a failover shows."""

from ticketplan.store.migrator import run_sql_beside

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    run_sql_beside(__file__)
