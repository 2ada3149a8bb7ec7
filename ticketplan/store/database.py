"""Connections, and transactions that can see one tenant only."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import psycopg
from psycopg import sql
from psycopg.pq import TransactionStatus
from psycopg.rows import namedtuple_row
from pydantic_core import to_json

from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.store.conninfo import TLS_ADVICE, is_about_tls, parameters_of
from ticketplan.store.queries import query

SCHEMA_VERSION = max(script.name[:4] for script in Path(__file__).parent.glob("migrations/versions/*.sql"))

NO_FSYNC = "Postgres has `fsync` off, so a power cut could lose accepted events and repeat a write. Turn it on."

Connection = psycopg.Connection[Any]
T = TypeVar("T")


class NotMigratedError(UsageError):
    def __init__(self) -> None:
        super().__init__("The database is not set up for this version. Run `ticketplan migrate`.")


def connect(url: str) -> Connection:
    defaults = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 15, "client_encoding": "utf8"}
    try:
        given = parameters_of(url, writes=True)
    except psycopg.ProgrammingError:
        # The driver's message would repeat the URL, password and all.
        raise UsageError(
            "TICKETPLAN_DATABASE_URL should look like postgresql://user:password@host:5432/name."
        ) from None
    parameters: dict[str, Any] = {"application_name": "ticketplan"} | defaults | given
    try:
        return psycopg.connect(autocommit=True, **parameters)
    except psycopg.OperationalError as error:
        raise _outage(error) from None


def _outage(error: psycopg.Error) -> OutageError:
    cause = str(error).strip().splitlines()[0].removeprefix("connection failed: ")
    advice = "Check TICKETPLAN_DATABASE_URL" + (
        f". {TLS_ADVICE}" if is_about_tls(error) else " and that Postgres is running."
    )
    return OutageError(f"Cannot reach the database ({cause}). {advice}")


def _was_demoted(connection: Connection) -> bool:
    """The server reports this unasked. Reads would go on working, and nobody would look for the new primary."""
    is_read_only = connection.pgconn.parameter_status(b"default_transaction_read_only") == b"on"
    return is_read_only and connection.info.get_parameters().get("target_session_attrs") == "read-write"


class Transaction:
    """Runs named SQL as the application's role, for one tenant."""

    def __init__(self, cursor: psycopg.Cursor[Any], tenant: str) -> None:
        self.connection: Connection = cursor.connection
        self.tenant = tenant
        self._cursor = cursor

    def rows(self, name: str, /, **parameters: object) -> list[Any]:
        self._cursor.execute(query(name), {"tenant": self.tenant, **parameters})
        return self._cursor.fetchall() if self._cursor.rownumber is not None else []

    def row(self, name: str, /, **parameters: object) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(name, **parameters)), None)

    def typed(self, shape: Callable[..., T], name: str, /, **parameters: object) -> list[T]:
        """Each row as a `shape`, whose fields are named as the columns are."""
        return [shape(**row._asdict()) for row in self.rows(name, **parameters)]

    def first(self, shape: Callable[..., T], name: str, /, **parameters: object) -> T | None:
        return next(iter(self.typed(shape, name, **parameters)), None)

    def column(self, name: str, /, **parameters: object) -> list[Any]:
        """The first value of each row."""
        return [row[0] for row in self.rows(name, **parameters)]

    def value(self, shape: type[T], name: str, /, **parameters: object) -> T:
        """Of a statement that always gives one."""
        return cast(T, self.row(name, **parameters)[0])

    def now(self) -> datetime:
        """By the database's clock, which all workers share."""
        return self.value(datetime, "session.now")

    def stream(self, name: str, /, **parameters: object) -> Iterator[Any]:
        """Rows from a cursor on the server, so that memory does not grow with their number."""
        with self.connection.cursor(name.replace(".", "_"), row_factory=namedtuple_row) as cursor:
            cursor.itersize = 500
            yield from cursor.execute(query(name), {"tenant": self.tenant, **parameters})


def as_json(rows: object) -> str:
    """A batch as one parameter, so that it is written by one statement."""
    return to_json(rows).decode()


def as_keys(keys: Iterable[str]) -> str:
    """An array of UUIDs. The driver would look at each for what to quote, which costs as much as the query."""
    return f"{{{','.join(keys)}}}"


@lru_cache(maxsize=1024)
def _entering(tenant: str, snapshot: bool, by_key: bool, patient: bool) -> bytes:
    """Several statements in one trip, which leaves no room for parameters."""
    statements = sql.SQL((query("session.enter") + b"\n" + query("session.by_key") * by_key).decode())
    isolation = sql.SQL("REPEATABLE READ" if snapshot else "READ COMMITTED")
    return statements.format(
        isolation=isolation, tenant=tenant, patience="0" if snapshot or patient else "60s"
    ).as_bytes()


def _roll_back(connection: Connection) -> None:
    try:
        connection.rollback()
    except psycopg.Error:
        connection.close()


class Database:
    """Holds one connection for each process and thread, opened on first use and again after it breaks."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._connections: dict[tuple[int, int], Connection] = {}

    @contextmanager
    def transaction(
        self, tenant: str, *, snapshot: bool = False, by_key: bool = False, patient: bool = False
    ) -> Iterator[Transaction]:
        """With `snapshot`, every statement sees the same moment, and the reader may take its time. So may a
        `patient` writer.

        With `by_key`, every statement goes through an index, and is planned only once.
        """
        owner = os.getpid(), threading.get_ident()
        connection = self._connections.get(owner)
        if connection is None or connection.closed:
            connection = self._connections[owner] = connect(self._url)
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            raise RuntimeError("A transaction cannot begin inside another.")
        try:
            with connection.cursor(row_factory=namedtuple_row) as cursor:
                try:
                    cursor.execute(_entering(tenant, snapshot, by_key, patient), prepare=False)
                    if _was_demoted(connection):
                        raise psycopg.errors.ReadOnlySqlTransaction("it has become read-only")
                    yield Transaction(cursor, tenant)
                except BaseException:
                    _roll_back(connection)
                    raise
            connection.commit()
        except psycopg.Error as error:
            if connection.closed or isinstance(error, psycopg.errors.ReadOnlySqlTransaction | psycopg.errors.DiskFull):
                connection.close()
                raise _outage(error) from None
            raise
        except KeyboardInterrupt:
            # It may have come in the middle of a statement, or of the rollback.
            connection.close()
            raise

    def run(self, tenant: str, statement: Callable[[Transaction], T]) -> T:
        with self.transaction(tenant) as transaction:
            return statement(transaction)

    def check(self) -> None:
        """Refuse a database that is out of date, or in which tenants could see each other."""
        try:
            with self.transaction("") as transaction:
                found = transaction.row("session.check")
        except psycopg.errors.UndefinedTable:
            raise NotMigratedError from None
        except psycopg.errors.InvalidParameterValue as error:
            if "ticketplan_app" in str(error):
                raise NotMigratedError from None
            raise OutageError(
                f"Postgres is damaged or set up wrongly ({error.diag.message_primary}). See its log."
            ) from None
        except psycopg.errors.InsufficientPrivilege:
            raise UsageError(
                "The database user may not act as ticketplan_app. Run `ticketplan migrate` as this user, "
                "or have an administrator run `GRANT ticketplan_app TO <user>`."
            ) from None
        # A newer schema is fine: migrations keep the previous release working while replicas roll.
        if found.version < SCHEMA_VERSION:
            raise NotMigratedError
        if found.exempt:
            raise UsageError(
                "The role ticketplan_app is exempt from row-level security, so tenants could see each other. "
                "Run `ALTER ROLE ticketplan_app NOSUPERUSER NOBYPASSRLS`, and let it own no table."
            )

    def installation_id(self) -> str:
        return self.run("", lambda transaction: transaction.value(str, "deliveries.installation"))

    def check_durable(self) -> None:
        with self.transaction("") as transaction:
            if not transaction.row("session.health").durable:
                raise UsageError(f"{NO_FSYNC} For data that you can lose, set TICKETPLAN_DATABASE_MAY_LOSE_DATA=true.")

    def close(self) -> None:
        # A forked child leaves its parent's sockets alone.
        for owner in [owner for owner in self._connections if owner[0] == os.getpid()]:
            self._connections.pop(owner).close()
