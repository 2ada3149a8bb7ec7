"""Clears erased text out of this machine's files: the embedded servers' own, and the models that learned from it."""

import base64
import re
import time
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

import psycopg
import redis

from ticketplan.domain.errors import OutageError
from ticketplan.installation import Installation
from ticketplan.service.maintenance import RETENTION_EVERY, MaintenanceTask
from ticketplan.store.examples import erased_test
from ticketplan.store.server import rewrite_tables
from ticketplan.store.tenants import DEFAULT_TENANT

_PATIENCE = 60
_BODY = re.compile(rb'"body": ?"([A-Za-z0-9+/=]+)"')
_AGAIN = "The text is erased, but {} may still hold it ({}). Run the same command again."


def clear_leftovers(here: Installation, tenant: str, tickets: Collection[str]) -> None:
    """`tickets` are the keys of those that were erased."""
    settings = here.settings
    if is_erased := here.database.run(tenant, erased_test):
        from ticketplan.nlp.trained_models import forget

        for folder in (settings.cache_dir, settings.home):
            forget(folder / "lessons", is_erased)
    if settings.broker_url is None:
        _rewrite_journal(here.broker_url, tickets)
    if settings.database_url is None:
        _rewrite_tables(here.database_url)


def out_of_reach(here: Installation, examples: Collection[str]) -> Iterator[str]:
    """The files known to hold erased text, or likely to, that are not ours to change."""
    from ticketplan.teaching.policy_writer import files_holding

    yield from map(str, files_holding(here.settings.home, examples))
    yield from map(str, sorted(here.settings.home.glob("servers/redis/damaged-*")))


def journal_maintenance_task(url: str) -> MaintenanceTask:
    """For embedded mode with retention: the journal holds each event that has passed since it was last rewritten."""

    def pieces(tenant: str) -> Iterator[object]:
        if tenant == DEFAULT_TENANT:  # There is one journal for all.
            _rewrite_journal(url, ())
        yield None

    return MaintenanceTask("journal", RETENTION_EVERY, pieces)


def _rewrite_journal(url: str, tickets: Collection[str]) -> None:
    try:
        with closing(redis.Redis.from_url(url.replace("redis+socket://", "unix://"), socket_timeout=10)) as server:
            _drop_messages(server, tickets)
            # One that is under way began before the erasure.
            _await_rewrite(server)
            server.bgrewriteaof()
            _await_rewrite(server)
    except (redis.RedisError, TimeoutError) as error:
        raise OutageError(_AGAIN.format("Redis's journal", error)) from None


def _drop_messages(server: Any, tickets: Collection[str]) -> None:
    """Those that wait for a worker. They only point to work, and the clock sends again any that is still wanted."""

    def is_erased(message: bytes) -> bool:
        body = _BODY.search(message)
        named = body and re.search(rb'"ticket": ?"([0-9a-f-]{36})"', base64.b64decode(body[1]))
        return bool(named and named[1].decode() in tickets)

    for queue in server.scan_iter(_type="list"):
        for message in filter(is_erased, server.lrange(queue, 0, -1)):
            server.lrem(queue, 0, message)
    # Where Celery keeps what a worker has taken.
    for taken in server.scan_iter(match="*unacked", _type="hash"):
        for tag in [tag for tag, message in server.hgetall(taken).items() if is_erased(message)]:
            server.hdel(taken, tag)


def _await_rewrite(server: Any) -> None:
    deadline = time.monotonic() + _PATIENCE
    while (state := server.info("persistence"))["aof_rewrite_in_progress"] or state["aof_rewrite_scheduled"]:
        if time.monotonic() > deadline:
            raise TimeoutError("rewriting it takes too long")
        time.sleep(0.02)


def _rewrite_tables(url: str) -> None:
    try:
        rewrite_tables(url, _PATIENCE)
    except psycopg.OperationalError as error:
        raise OutageError(_AGAIN.format("Postgres's files", error.diag.message_primary or "no connection")) from None
