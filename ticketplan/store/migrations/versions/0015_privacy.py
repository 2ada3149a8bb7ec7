"""Which sources of articles are public, and examples that can be erased."""

from ticketplan.store.migrator import run_sql_beside

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    run_sql_beside(__file__)
