"""Commits events. Those that arrive while a tenant's transaction is under way share its next one."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from ticketplan.gateway.executors import BoundedExecutor
from ticketplan.gateway.problems import Problem
from ticketplan.service import inbox
from ticketplan.service.ingestion import Arrival, accept
from ticketplan.service.quarantine import Refusal, accept_each, set_aside
from ticketplan.service.unit_of_work import UnitOfWorkFactory

ORIGIN = "POST /v1/events"

_TOGETHER = 500
_MAY_WAIT = 10_000
_LONG_LIST = 100


class Refused(NamedTuple):
    raw: bytes
    reason: str
    origin: str = ORIGIN


class Fate(NamedTuple):
    outcome: Literal["accepted", "duplicate", "quarantined"]
    refused: Refused | None = None


Item = Arrival | Refused


@dataclass
class _Line:
    requests: deque[tuple[Sequence[Item], asyncio.Future[list[Fate]]]] = field(default_factory=deque)
    size: int = 0
    task: asyncio.Task[None] | None = None


class Intake:
    def __init__(self, uow_factory: Callable[[], UnitOfWorkFactory], executor: BoundedExecutor) -> None:
        self._uow_factory, self._executor = uow_factory, executor
        self._lines: dict[str, _Line] = {}

    async def take(self, tenant: str, items: Sequence[Item]) -> list[Fate]:
        """Once this returns, each item is committed: as an event, or in quarantine. It never waits to fill a batch."""
        if not items:
            return []
        if len(items) >= _LONG_LIST:
            return await self._executor.run(partial(self._commit, tenant, items, inbox.put), repeatable=True)
        line = self._lines.setdefault(tenant, _Line())
        if line.size > _MAY_WAIT:
            raise Problem(503, "Too many events wait for the database. Send these again.", retry_after=1)
        done: asyncio.Future[list[Fate]] = asyncio.get_running_loop().create_future()
        line.requests.append((items, done))
        line.size += len(items)
        line.task = line.task or asyncio.create_task(self._drain(tenant, line))
        return await asyncio.shield(done)

    async def _drain(self, tenant: str, line: _Line) -> None:
        while line.requests:
            items: list[Item] = []
            shares = []
            while line.requests and (not items or len(items) + len(line.requests[0][0]) <= _TOGETHER):
                own, done = line.requests.popleft()
                shares.append((done, slice(len(items), len(items) + len(own))))
                items += own
            line.size -= len(items)
            try:
                fates = await self._executor.run(partial(self._commit, tenant, items, accept), repeatable=True)
            except Exception as error:
                for done, _ in shares:
                    done.set_exception(error)
            else:
                for done, share in shares:
                    done.set_result(fates[share])
        del self._lines[tenant]

    def _commit(
        self, tenant: str, items: Sequence[Item], store: Callable[[UnitOfWorkFactory, str, Sequence[Arrival]], set[str]]
    ) -> list[Fate]:
        uow_factory = self._uow_factory()
        arrivals = [item for item in items if isinstance(item, Arrival)]
        taken = iter(accept_each(partial(store, uow_factory, tenant), tenant, arrivals, is_resent=True))
        fates = [_fate(item, next(taken)) if isinstance(item, Arrival) else Fate("quarantined", item) for item in items]
        if refused := [fate.refused for fate in fates if fate.refused]:
            with uow_factory.database.transaction(tenant) as transaction:
                for one in sorted(refused):
                    set_aside(transaction, one.raw, one.origin, one.reason)
        return fates


def _fate(arrival: Arrival, taken: bool | Refusal) -> Fate:
    if isinstance(taken, Refusal):
        return Fate("quarantined", Refused(arrival.raw, taken.reason))
    return Fate("accepted" if taken else "duplicate")
