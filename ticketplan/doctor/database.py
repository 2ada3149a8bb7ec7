"""Checks of Postgres' own settings and state."""

from collections.abc import Iterator
from datetime import UTC, datetime

from ticketplan.doctor.findings import Finding, fine, warning, wrong
from ticketplan.installation import Installation
from ticketplan.store import server
from ticketplan.store.database import NO_FSYNC

_SKEW = 5
_HELD_BACK = 100_000


def database_health(here: Installation) -> Iterator[Finding]:
    with here.database.transaction("") as transaction:
        health, info = server.health(transaction), transaction.connection.info
    if here.settings.database_url:
        yield fine(f"{info.dbname} at {info.host}:{info.port}")
    else:
        yield fine(f"The embedded one in {here.settings.home}, since TICKETPLAN_DATABASE_URL is not set.")
    if not health.durable:
        yield (warning if here.settings.database_may_lose_data else wrong)(NO_FSYNC)
    if not health.vacuums:
        yield wrong("The work table would grow without end. Turn `autovacuum` on.")
    if health.superuser and here.settings.database_url:
        yield warning("TICKETPLAN_DATABASE_URL names a superuser. Give the workers a user that owns nothing.")
    if health.connections > 0.8 * health.most_connections:
        used = f"{health.connections} of {health.most_connections} connections are in use."
        yield warning(f"{used} Raise `max_connections` before you add workers.")
    if health.held_back > _HELD_BACK:
        yield warning("An old transaction keeps vacuum from its work. Find it in pg_stat_activity, and end it.")
    if (skew := abs((datetime.now(UTC) - health.now).total_seconds())) > _SKEW:
        yield warning(f"Its clock and this machine's differ by {skew:,.0f} s. Synchronise them.")
