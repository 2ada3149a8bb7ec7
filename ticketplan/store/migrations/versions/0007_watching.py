"""What an operator watches: how long work has waited, parked tickets, and when each helpdesk was last heard."""

from ticketplan.store.migrator import run_sql_beside

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    run_sql_beside(__file__)
