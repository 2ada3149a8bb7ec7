"""Who waits for an answer, what a dry run brought, and what is still to be folded or woken."""

from ticketplan.store.migrator import run_sql_beside

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    run_sql_beside(__file__)
