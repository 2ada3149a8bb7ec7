"""Keeps the cards current for the tenants whose console this gateway has shown."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

import structlog

from ticketplan.consumers.worker_loop import describe
from ticketplan.gateway.executors import BoundedExecutor
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import read_model

log = structlog.get_logger()

EVERY = 1.0
# How long a page waits for cards that are behind, before it shows what there is and says so.
PATIENCE = 0.5


class Indexer:
    """For the event loop's thread alone."""

    def __init__(self, uow_factory: Callable[[], UnitOfWorkFactory]) -> None:
        self._uow_factory = uow_factory
        self._executor = BoundedExecutor("cards", 1, waiting=1000)
        self._tenants: set[str] = set()
        self._task: asyncio.Task[None] | None = None

    async def refresh(self, tenant: str) -> bool:
        """True if the cards show all that was committed before this call."""
        self._tenants.add(tenant)
        self._task = self._task or asyncio.create_task(self._keep_up())
        until = time.monotonic() + PATIENCE
        while not (is_current := await self._step(tenant)) and time.monotonic() < until:
            pass
        return is_current

    def close(self) -> None:
        if self._task:
            self._task.cancel()
        self._executor.close()

    async def _step(self, tenant: str) -> bool:
        return await self._executor.run(partial(self._catch_up, tenant), repeatable=True)

    def _catch_up(self, tenant: str) -> bool:
        uow_factory = self._uow_factory()
        with uow_factory.database.transaction(tenant) as transaction:
            return read_model.catch_up(transaction, lambda policy: uow_factory.playbook(transaction, policy).policy)

    async def _keep_up(self) -> None:
        behind: list[str] = []
        while True:
            await asyncio.sleep(0.02 if behind else EVERY)
            behind = [tenant for tenant in behind or list(self._tenants) if not await self._try(tenant)]

    async def _try(self, tenant: str) -> bool:
        try:
            return await self._step(tenant)
        except Exception as error:
            log.warning("cards_not_made", tenant=tenant, error=describe(error))
            return True
