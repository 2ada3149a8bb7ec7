"""Brings a database up to date. Migrations are plain SQL and only go forward."""

from pathlib import Path

import psycopg
import sqlalchemy
from alembic import command, op
from alembic.config import Config
from alembic.util import CommandError

from ticketplan.domain.errors import UsageError
from ticketplan.store.database import connect

_LOCK = 0x7469636B6574


def migrate(url: str) -> None:
    config = Config()
    config.set_main_option("script_location", "ticketplan.store:migrations")
    connection = connect(url)
    connection.autocommit = False
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: connection, poolclass=sqlalchemy.NullPool
    )
    try:
        with engine.begin() as transaction:
            # Held until the commit, so that replicas that start together migrate one after the other.
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
            connection.execute("CREATE SCHEMA IF NOT EXISTS ticketplan")
            config.attributes["connection"] = transaction
            command.upgrade(config, "head")
            connection.execute(Path(__file__).with_name("migrations").joinpath("vectors.sql").read_bytes())
    except psycopg.errors.InsufficientPrivilege as error:
        raise UsageError(
            f"The database user may not migrate ({error.diag.message_primary}). It needs CREATE on the database, and "
            "either CREATEROLE or an administrator's `CREATE ROLE ticketplan_app; GRANT ticketplan_app TO <user>`."
        ) from None
    except CommandError:
        raise UsageError("A newer Ticketplan has migrated this database. Upgrade this one.") from None


def run_sql_beside(script: str) -> None:
    """Run the .sql file that has the same name as a migration script."""
    connection = op.get_bind().connection.driver_connection
    assert connection is not None
    connection.execute(Path(script).with_suffix(".sql").read_bytes())
