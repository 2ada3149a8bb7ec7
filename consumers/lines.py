"""Calls the tickets whose turn in a waiting line has come, and takes an original's news to its duplicates."""

from functools import partial

from consumers.alarms import BATCH, rouse
from consumers.desk import Desk, Session
from consumers.engine.gates import room
from consumers.engine.intake import nudge
from consumers.engine.routing import hear_of_original
from store import terms
from store.commons import StoredCommons
from tickets.lines import Line


def call_next(desk: Desk, tenant: str) -> bool:
    """True if more may be ready."""
    with desk.database.transaction(tenant) as transaction:
        untold = [row.ticket_id for row in transaction.rows("links.untold", limit=BATCH, run=desk.config.run)]
        turns = {}
        if lines := transaction.rows("places.lines"):
            current = terms.read(transaction)
            now = current.now + desk.ahead
            rules, commons = current.controls, StoredCommons(transaction, now)
            for key, text in lines:
                if free := room(line := Line.from_text(text), rules, commons, now):
                    rows = transaction.rows("places.next", line=key, room=free, limit=BATCH, run=desk.config.run)
                    turns[line] = [row.ticket_id for row in rows]
    rouse(desk, tenant, untold, _tell, "links.tell")
    for line, keys in turns.items():
        rouse(desk, tenant, keys, partial(_call, line=line), "places.clear")
    return any(len(keys) == BATCH for keys in (untold, *turns.values()))


def _call(session: Session, keys: list[str], line: Line) -> None:
    for case in session.open(keys, with_requesters=False).values():
        # Looked at again under the lock, since another clock may have called it.
        if holds := [hold for hold in case.ticket.holds.values() if hold.line == line and not hold.called]:
            for hold in holds:
                hold.called = case.touched = True
            nudge(case)


def _tell(session: Session, keys: list[str]) -> None:
    cases = session.open(keys, with_requesters=False)
    session.transaction.rows("commons.lock")
    for row in session.transaction.rows("links.tell", ids=keys):
        hear_of_original(cases[row.ticket_id], row.original, solved=row.solved)
        nudge(cases[row.ticket_id])
