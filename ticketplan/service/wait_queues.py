"""Calls the tickets whose turn in a waiting line has come, and takes an original's news to its duplicates."""

from functools import partial

from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.engine.duplicates import hear_of_original
from ticketplan.engine.gates import room
from ticketplan.engine.intake import nudge
from ticketplan.service.unit_of_work import UnitOfWork, UnitOfWorkFactory
from ticketplan.service.wakeups import BATCH, wake_tickets
from ticketplan.store import terms, wait_queues
from ticketplan.store.tenant_state import StoredTenantState, lock_tenant_state


def call_next(uow_factory: UnitOfWorkFactory, tenant: str) -> bool:
    """True if more may be ready."""
    with uow_factory.database.transaction(tenant) as transaction:
        untold = wait_queues.untold_duplicates(transaction, BATCH, uow_factory.config.run)
        turns = {}
        if lines := wait_queues.occupied(transaction):
            current = terms.read(transaction)
            now = current.now + uow_factory.ahead
            rules, tenant_state = current.controls, StoredTenantState(transaction, now)
            for key, line in lines.items():
                if free := room(line, rules, tenant_state, now):
                    turns[line] = wait_queues.next_in(transaction, key, free, BATCH, uow_factory.config.run)
    wake_tickets(uow_factory, tenant, untold, _tell, wait_queues.take_news)
    for line, keys in turns.items():
        wake_tickets(uow_factory, tenant, keys, partial(_call, line=line), wait_queues.leave)
    return any(len(keys) == BATCH for keys in (untold, *turns.values()))


def _call(uow: UnitOfWork, keys: list[str], line: WaitQueue) -> None:
    for ctx in uow.open(keys, with_requesters=False).values():
        # Looked at again under the lock, since another clock may have called it.
        if holds := [hold for hold in ctx.ticket.holds.values() if hold.line == line and not hold.called]:
            for hold in holds:
                hold.called = ctx.touched = True
            nudge(ctx)


def _tell(uow: UnitOfWork, keys: list[str]) -> None:
    contexts = uow.open(keys, with_requesters=False)
    lock_tenant_state(uow.transaction)
    for key, solved, original in wait_queues.take_news(uow.transaction, keys):
        hear_of_original(contexts[key], original, solved=solved)
        nudge(contexts[key])
