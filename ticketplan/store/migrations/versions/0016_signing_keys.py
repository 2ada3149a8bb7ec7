"""The public halves of the keys that sign checkpoints."""

from ticketplan.store.migrator import run_sql_beside

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    run_sql_beside(__file__)
