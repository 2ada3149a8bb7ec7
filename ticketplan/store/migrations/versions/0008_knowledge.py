"""The knowledge base, and the tokens that each tenant spends."""

from ticketplan.store.migrator import run_sql_beside

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    run_sql_beside(__file__)
