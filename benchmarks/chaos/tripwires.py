"""Holds one role inside a transaction, so that a fault strikes work in hand and not an idle process.

Triggers in the run's own database take a shared lock named after the role. They wait only while it is held here.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psycopg

BEFORE_COMMIT, IN_COMMIT = 1, 2
"""If the role dies at the first, its work is rolled back. At the second it commits, and nobody is told."""

_LOCK = "hashtext(current_setting('application_name'))"
_FUNCTION = f"""
CREATE FUNCTION public.tripwire() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared({_LOCK}, TG_ARGV[0]::int);
    RETURN NULL;
END $$"""
# Each stage appends to the audit log. The clock may only hand out work.
_PLACES = {
    "INSERT ON ticketplan.audit_records": "true",
    "UPDATE ON ticketplan.work": "current_setting('application_name') = 'clock'",
}


def install(connection: psycopg.Connection) -> None:
    connection.execute(_FUNCTION)
    for place, condition in _PLACES.items():
        for point, when in ((BEFORE_COMMIT, "IMMEDIATE"), (IN_COMMIT, "DEFERRED")):
            # Running the function for every row would slow the whole run.
            armed = f"CASE WHEN {condition} THEN NOT pg_try_advisory_xact_lock_shared({_LOCK}, {point}) END"
            connection.execute(
                f"CREATE CONSTRAINT TRIGGER tripwire_{point} AFTER {place} DEFERRABLE INITIALLY {when} "
                f"FOR EACH ROW WHEN ({armed}) EXECUTE FUNCTION public.tripwire({point})"
            )


@contextmanager
def tripwire(url: str, role: str, point: int) -> Iterator[Callable[[], list[int]]]:
    """Gives a function that lists the Postgres backends which are held."""
    held = "SELECT pid FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
    connection = psycopg.connect(url, autocommit=True)
    try:
        connection.execute("SELECT pg_advisory_lock(hashtext(%s), %s::int)", [role, point])
        yield lambda: [pid for (pid,) in connection.execute(held)]
    finally:
        with suppress(psycopg.OperationalError):
            connection.execute("SELECT pg_advisory_unlock_all()")
        connection.close()
