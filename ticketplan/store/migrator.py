"""Brings a database up to date. Migrations are plain SQL and only go forward."""

from pathlib import Path

import psycopg

from ticketplan.domain.errors import UsageError
from ticketplan.store.database import Connection, connect

_FOLDER = Path(__file__).with_name("migrations")
_LOCK = 0x7469636B6574

# Every release reads the schema's version from this table, so it keeps the name and shape that Alembic gave it.
_VERSION_TABLE = """
CREATE TABLE ticketplan.alembic_version (version_num varchar(32) CONSTRAINT alembic_version_pkc PRIMARY KEY);
INSERT INTO ticketplan.alembic_version VALUES ('0000')
"""


def migrate(url: str, up_to: str = "9999") -> None:
    """Runs the files of migrations/versions that the database has not had, in order and in one transaction."""
    scripts = {file.name[:4]: file for file in sorted(_FOLDER.glob("versions/[0-9]*.sql"))}
    try:
        with connect(url) as connection, connection.transaction():
            # Held until the commit, so that replicas that start together migrate one after the other.
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
            connection.execute("CREATE SCHEMA IF NOT EXISTS ticketplan")
            current = _version(connection)
            if current not in ("0000", *scripts):
                raise UsageError("A newer Ticketplan has migrated this database. Upgrade this one.")
            for version, script in scripts.items():
                if current < version <= up_to:
                    connection.execute(script.read_bytes())
                    connection.execute("UPDATE ticketplan.alembic_version SET version_num = %s", [version])
            connection.execute((_FOLDER / "vectors.sql").read_bytes())
    except psycopg.errors.InsufficientPrivilege as error:
        raise UsageError(
            f"The database user may not migrate ({error.diag.message_primary}). It needs CREATE on the database, and "
            "either CREATEROLE or an administrator's `CREATE ROLE ticketplan_app; GRANT ticketplan_app TO <user>`."
        ) from None


def _version(connection: Connection) -> str:
    # By a query and not by to_regclass, whose cache may be older than the commit that the lock waited for.
    listed = "SELECT FROM pg_tables WHERE schemaname = 'ticketplan' AND tablename = 'alembic_version'"
    if not connection.execute(listed).rowcount:
        connection.execute(_VERSION_TABLE)
    [(version,)] = connection.execute("SELECT version_num FROM ticketplan.alembic_version")
    return str(version)
