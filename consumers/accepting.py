"""Accepts events: stores them, drops duplicates and folds the rest into their tickets, in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from consumers.desk import Desk, Session
from consumers.engine import merging
from consumers.engine.case import Case
from consumers.engine.intake import set_terms, take_event, wake
from consumers.lifetime import describe
from consumers.metrics import meters
from consumers.threads import place_mails
from store import customers, events, tickets
from store.database import Transaction
from store.events import Terms, event_key
from tickets.customers import record_key
from tickets.errors import BadEvent
from tickets.events import Created, Event, Stamp, TicketMerged
from tickets.folding import requester_of
from tickets.keys import key_of

Name = tuple[str, str]
"""A ticket's source, and its id there."""


class Arrival(NamedTuple):
    event: Event
    raw: bytes
    run: str | None = None


class _NotLocked(Exception):
    """A merge leads to a further ticket. All locks are taken at once and in order, so the transaction starts again."""


def accept(desk: Desk, tenant: str, arrivals: Sequence[Arrival]) -> set[str]:
    """Once this returns, the events are committed. Gives the keys of those that were new.

    Raises BadEvent, and stores nothing, if one of them is a merge that cannot be.
    """

    def store(transaction: Transaction) -> list[Arrival]:
        raws = place_mails(transaction, arrivals)
        unique = without_repeats([one._replace(raw=raw) for one, raw in zip(arrivals, raws, strict=True)])
        new = events.accept(transaction, [(one.event, one.raw) for one in unique.values()])
        return [one for key, one in unique.items() if key in new]

    new = fold_in(desk, tenant, store)
    meters().count_events(accepted=len(new), duplicate=len(arrivals) - len(new))
    return {event_key(one.event) for one in new}


def why_refused(error: Exception) -> str:
    """The reason that goes into quarantine with an event that could not be taken in."""
    if isinstance(error, BadEvent):
        return str(error)
    return f"Ticketplan failed on this event ({describe(error)}); please report that"


def without_repeats(arrivals: Sequence[Arrival]) -> dict[str, Arrival]:
    """By key. Of two with one key, the first counts."""
    unique: dict[str, Arrival] = {}
    for one in arrivals:
        unique.setdefault(event_key(one.event), one)
    return unique


def fold_in(desk: Desk, tenant: str, take: Callable[[Transaction], list[Arrival]]) -> list[Arrival]:
    """Fold what `take` gives into its tickets, in the same transaction. `take` may be called again."""
    desk.register_helpdesks(tenant)
    further: set[Name] = set()
    while True:
        try:
            with desk.session(tenant) as session:
                if arrivals := take(session.transaction):
                    _fold(session, arrivals, further)
        except _NotLocked as missing:
            further.add(missing.args)
        else:
            heard = {case.ticket.source for case in session.changed if case.ticket.source in case.controls.helpdesks}
            desk.note_heard(tenant, heard)
            return arrivals


def _fold(session: Session, arrivals: list[Arrival], further: set[Name]) -> None:
    transaction = session.transaction
    terms = events.terms_of(transaction, {one.run for one in arrivals if one.run})
    names = further | {(one.event.source, one.event.subject) for one in arrivals}
    names |= {(event.source, event.data.into) for event, _, _ in arrivals if isinstance(event, TicketMerged)}
    tickets.create(transaction, names)
    opened = session.open((key_of(*name) for name in names), with_requesters=False).values()
    cases = {(case.ticket.source, case.ticket.subject): case for case in opened}
    revisions = {name: case.ticket.text_revision for name, case in cases.items()}
    moved: dict[Name, bool] = defaultdict(bool)
    said: list[tuple[str, dict[str, Any], Stamp]] = []

    def case_of(source: str, subject: str) -> Case:
        if (source, subject) not in cases:
            raise _NotLocked(source, subject)
        return cases[source, subject]

    for sent, _, run in arrivals:
        siblings = partial(case_of, sent.source)
        case, event = merging.destination(siblings(sent.subject), sent, siblings)
        name = case.ticket.source, case.ticket.subject
        session.watch.event(case, sent)
        # A run that the database does not know is still a run, and must not be taken for live.
        live, policy = terms.get(run, Terms(live=False)) if run else Terms()
        moved[name] |= set_terms(case, live=live, policy=policy)
        if isinstance(event, TicketMerged):
            if heir := merging.merge(case, event, siblings):
                moved[heir.ticket.source, heir.ticket.subject] = True
        elif stamp := take_event(case, event):
            moved[name] = True
            if isinstance(event.data, Created) and (record := requester_of(event.data)):
                said.append((record_key(record) or case.ticket.key, record, stamp))
        if event is not sent:
            transaction.rows("events.move", id=event_key(sent), ticket=case.ticket.key)
    for name in filter(moved.get, moved):
        wake(cases[name], new_text=cases[name].ticket.text_revision != revisions[name])
    if said:
        with customers.changing(transaction, [key for key, _, _ in said]) as records:
            for key, record, stamp in said:
                records[key].merge(record, stamp)


def go_live(desk: Desk, tenant: str, keys: Sequence[str], policy: str | None) -> None:
    """Do for real what a dry run of these tickets only simulated, or has still to do."""
    with desk.session(tenant) as session:
        for case in session.open(keys, with_requesters=False).values():
            ticket = case.ticket
            if not ticket.live:
                unfinished = ticket.before_simulation or ticket.work or ticket.approvals or ticket.missions
                set_terms(case, live=True, policy=policy or ticket.pinned_policy)
                case.touched = True
                if unfinished:
                    wake(case, new_text=False)
