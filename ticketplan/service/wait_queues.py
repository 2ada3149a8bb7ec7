"""Calls the tickets whose turn in a waiting line has come, and takes an original's news to its duplicates."""

from functools import partial

from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.engine.gates import room
from ticketplan.engine.intake import nudge
from ticketplan.engine.routing import hear_of_original
from ticketplan.service.unit_of_work import UnitOfWork, UnitOfWorkFactory
from ticketplan.service.wakeups import BATCH, rouse
from ticketplan.store import terms
from ticketplan.store.tenant_state import StoredTenantState


def call_next(uow_factory: UnitOfWorkFactory, tenant: str) -> bool:
    """True if more may be ready."""
    with uow_factory.database.transaction(tenant) as transaction:
        untold = [row.ticket_id for row in transaction.rows("links.untold", limit=BATCH, run=uow_factory.config.run)]
        turns = {}
        if lines := transaction.rows("places.lines"):
            current = terms.read(transaction)
            now = current.now + uow_factory.ahead
            rules, tenant_state = current.controls, StoredTenantState(transaction, now)
            for key, text in lines:
                if free := room(line := WaitQueue.from_text(text), rules, tenant_state, now):
                    rows = transaction.rows("places.next", line=key, room=free, limit=BATCH, run=uow_factory.config.run)
                    turns[line] = [row.ticket_id for row in rows]
    rouse(uow_factory, tenant, untold, _tell, "links.tell")
    for line, keys in turns.items():
        rouse(uow_factory, tenant, keys, partial(_call, line=line), "places.clear")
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
    uow.transaction.rows("commons.lock")
    for row in uow.transaction.rows("links.tell", ids=keys):
        hear_of_original(contexts[row.ticket_id], row.original, solved=row.solved)
        nudge(contexts[row.ticket_id])
