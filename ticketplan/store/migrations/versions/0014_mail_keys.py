"""The keys by which a mail finds the earlier ones of its thread."""

from ticketplan.store.migrator import run_sql_beside

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    run_sql_beside(__file__)
