"""The installation's id, and the attempts at events that came again."""

from ticketplan.store.migrator import run_sql_beside

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    run_sql_beside(__file__)
