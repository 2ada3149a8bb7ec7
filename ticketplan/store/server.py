"""The Postgres server itself: its health and its files."""

from contextlib import closing
from datetime import datetime
from typing import NamedTuple

from psycopg import sql

from ticketplan.store.database import Transaction, connect


class Health(NamedTuple):
    durable: bool
    vacuums: bool
    now: datetime
    superuser: bool
    connections: int
    most_connections: int
    held_back: int


def health(transaction: Transaction) -> Health:
    return transaction.typed(Health, "session.health")[0]


def rewrite_tables(url: str, patience: int) -> None:
    """Without their dead rows. The planner's statistics hold samples, and the write-ahead log all that was written."""
    with closing(connect(url)) as connection:
        connection.execute(f"SET lock_timeout = '{patience}s'; SET statement_timeout = 0")
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'ticketplan'").fetchall()
        connection.execute(
            "DELETE FROM pg_statistic USING pg_class c"
            " WHERE c.oid = starelid AND c.relnamespace = 'ticketplan'::regnamespace"
        )
        for (table,) in tables:
            connection.execute(sql.SQL("VACUUM (FULL, ANALYZE) {}").format(sql.Identifier("ticketplan", table)))
        for statement in ("VACUUM FULL pg_statistic", "SELECT pg_switch_wal()", "CHECKPOINT"):
            connection.execute(statement)
