"""Accepts events: stores them, drops duplicates and folds the rest into their tickets, in one transaction."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

import psycopg
import structlog

from consumers.desk import Desk, Session
from consumers.engine import merging
from consumers.engine.case import Case
from consumers.engine.intake import start_live, take_event, wake
from consumers.lifetime import describe
from consumers.metrics import meters
from consumers.threads import place_mails
from store import customers, events, inbox, runs, tickets
from store.database import Transaction
from store.events import event_key
from store.runs import Terms
from tickets.customers import Customer, id_of, record_key
from tickets.errors import BadEvent, Outage
from tickets.events import Created, Event, Stamp, TicketMerged
from tickets.folding import requester_of
from tickets.keys import key_of
from tickets.stamps import is_history, may_be_later
from tickets.ticket import Ticket

log = structlog.get_logger()

Name = tuple[str, str]
"""A ticket's source, and its id there."""


class Arrival(NamedTuple):
    event: Event
    raw: bytes
    run: str | None = None
    time: datetime | None = None
    """When it was accepted, if that was before now."""


class Refusal(NamedTuple):
    reason: str


Store = Callable[[Desk, str, Sequence[Arrival]], set[str]]


class _Said(NamedTuple):
    """What an event says of a ticket's customer."""

    key: str
    record: dict[str, Any]
    stamp: Stamp
    ticket: Ticket

    def merge_into(self, customer: Customer) -> None:
        """A value that loses by its date alone may yet be the newer one, so the ticket remembers it as disputed."""
        customer.merge(self.record, self.stamp)
        if not is_history(self.ticket, self.stamp):
            for name, value in self.record.items():
                if customer.values.get(name) != value and may_be_later(self.stamp, customer.stamps[name]):
                    self.ticket.disputed[f"requester.{name}"] = self.stamp, value


class _NotLocked(Exception):
    """A merge leads to a further ticket. All locks are taken at once and in order, so the transaction starts again."""


def accept(desk: Desk, tenant: str, arrivals: Sequence[Arrival]) -> set[str]:
    """Once this returns, the events are committed. Gives the keys of those that were new.

    Raises BadEvent, and stores nothing, if one of them is a merge that cannot be.
    """
    new: set[str] = set()

    def take(transaction: Transaction) -> list[Arrival]:
        stored, behind = store(transaction, arrivals)
        new.clear()
        new.update(event_key(one.event) for one in stored)
        # No event may overtake a list that was accepted before it.
        waiting = {event_key(one.event): one for one in stored if event_key(one.event) in behind and not one.run}
        inbox.put(transaction, [(one.event, one.raw) for one in waiting.values()])
        return [one for one in stored if event_key(one.event) not in waiting]

    fold_in(desk, tenant, take)
    meters().count_events(accepted=len(new), duplicate=len(arrivals) - len(new))
    return new


def accept_each(desk: Desk, tenant: str, arrivals: Sequence[Arrival], how: Store = accept) -> list[bool | Refusal]:
    """For each, whether it was new. Halves a batch that fails, so that one event takes no other with it."""
    try:
        new = how(desk, tenant, arrivals) if arrivals else set()
    except (Outage, psycopg.OperationalError):
        raise
    except Exception as error:
        if not isinstance(error, BadEvent):
            log.error("ingest_failed", tenant=tenant, events=len(arrivals), error=describe(error))
        if half := len(arrivals) // 2:
            return accept_each(desk, tenant, arrivals[:half], how) + accept_each(desk, tenant, arrivals[half:], how)
        return [Refusal(why_refused(error))]
    fates: list[bool | Refusal] = []
    for key in (event_key(one.event) for one in arrivals):
        fates.append(key in new)
        new.discard(key)
    return fates


def store(transaction: Transaction, arrivals: Sequence[Arrival]) -> tuple[list[Arrival], set[str]]:
    """Gives those that are new, and the keys of those among them whose tickets have events in the inbox."""
    raws = place_mails(transaction, [one[:3] for one in arrivals])
    terms = runs.terms_of(transaction, (one.run for one in arrivals))
    # Of two with one key the first counts, but a live one before a dry one.
    unique: dict[str, Arrival] = {}
    for one, raw in zip(arrivals, raws, strict=True):
        earlier = unique.get(key := event_key(one.event))
        if earlier is None or terms[one.run].live > terms[earlier.run].live:
            unique[key] = one._replace(raw=raw)
    new, behind = set[str](), set[str]()
    for live in {terms[one.run].live for one in unique.values()}:
        some = [(one.event, one.raw) for one in unique.values() if terms[one.run].live == live]
        accepted = events.accept(transaction, some, live=live)
        new, behind = new | accepted.new, behind | accepted.behind
    return [one for key, one in unique.items() if key in new], behind


def why_refused(error: Exception) -> str:
    """The reason that goes into quarantine with an event that could not be taken in."""
    if isinstance(error, BadEvent):
        return str(error)
    return f"Ticketplan failed on this event ({describe(error)}); please report that"


def fold_in(desk: Desk, tenant: str, take: Callable[[Transaction], list[Arrival]]) -> None:
    """Fold what `take` gives into its tickets, in the same transaction. `take` may be called again."""
    desk.register_helpdesks(tenant)
    further: set[Name] = set()
    while True:
        try:
            with desk.session(tenant) as session:
                if arrivals := take(session.transaction):
                    _Fold(session, arrivals, further).run()
        except _NotLocked as missing:
            further.add(missing.args)
        else:
            live = (case for case in session.changed if case.ticket.live)
            desk.note_heard(
                tenant, {case.ticket.source for case in live if case.ticket.source in case.controls.helpdesks}
            )
            return


class _Fold:
    def __init__(self, session: Session, arrivals: list[Arrival], further: set[Name]) -> None:
        self._session, self._transaction, self._arrivals = session, session.transaction, arrivals
        names = further | {(one.event.source, one.event.subject) for one in arrivals}
        names |= {(one.event.source, one.event.data.into) for one in arrivals if isinstance(one.event, TicketMerged)}
        tickets.create(self._transaction, names)
        opened = session.open((key_of(*name) for name in names), with_requesters=False).values()
        self._cases = {(case.ticket.source, case.ticket.subject): case for case in opened}
        self._moved: dict[Name, None] = {}
        self._afresh: list[str] = []
        self._said: list[_Said] = []

    def run(self) -> None:
        terms = runs.terms_of(self._transaction, (one.run for one in self._arrivals))
        revisions = {name: case.ticket.text_revision for name, case in self._cases.items()}
        for one in self._arrivals:
            self._take(one, terms[one.run])
        for name in self._moved:
            wake(self._cases[name], new_text=self._cases[name].ticket.text_revision != revisions[name])
        if self._afresh:
            self._transaction.rows("runs.forget_dry", ids=self._afresh)
        if self._said:
            self._record(self._said)

    def _record(self, said: list[_Said]) -> None:
        """A customer whose id is someone else's in another source is kept by address, or else on the ticket."""
        by_address = []
        with customers.changing(self._transaction, [one.key for one in said]) as records:
            for one in said:
                email = one.record.get("email")
                if not id_of(one.record) or records[one.key].admit(one.ticket.source, email):
                    one.merge_into(records[one.key])
                elif key := record_key({"email": email}):
                    by_address.append(one._replace(key=key))
                else:
                    one.ticket.dry_requester |= one.record
        if by_address:
            with customers.changing(self._transaction, [one.key for one in by_address]) as records:
                for one in by_address:
                    one.merge_into(records[one.key])

    def _take(self, arrival: Arrival, terms: Terms) -> None:
        sent, siblings = arrival.event, partial(self._case, arrival.event.source)
        named = [siblings(sent.subject), *([siblings(sent.data.into)] if isinstance(sent, TicketMerged) else ())]
        if not self._admit(named, terms, from_a_run=arrival.run is not None):
            return
        case, event = merging.destination(named[0], sent, siblings, arrival.time)
        self._session.watch.event(case, sent)
        if isinstance(event, TicketMerged):
            if heir := merging.merge(case, event, siblings, arrival.time):
                self._move(heir)
        elif stamp := take_event(case, event, arrival.time):
            self._move(case)
            if isinstance(event.data, Created) and (record := requester_of(event.data)):
                if terms.live:
                    self._said.append(_Said(record_key(record) or case.ticket.key, record, stamp, case.ticket))
                else:
                    case.ticket.dry_requester |= record
        if event is not sent:
            self._transaction.rows("events.move", id=event_key(sent), ticket=case.ticket.key)

    def _admit(self, named: list[Case], terms: Terms, *, from_a_run: bool) -> bool:
        """Keeps dry and live apart. False if a dry run's event would reach a live ticket."""
        if not terms.live:
            heirs = [merging.heir_of(case, partial(self._case, case.ticket.source)) for case in named]
            if any(case.ticket.live and not case.ticket.is_blank for case in (*named, *heirs)):
                return False
        for case in named:
            # A policy that is only being tried works no producer's tickets.
            policy = terms.policy or (case.ticket.pinned_policy if from_a_run or case.ticket.live else None)
            if terms.live and not case.ticket.live:
                start_live(case)
                self._afresh.append(case.ticket.key)
            case.ticket.live = terms.live
            policy = None if policy == case.published else policy
            if policy != case.ticket.pinned_policy:
                case.ticket.pinned_policy = policy
                self._move(case)
        return True

    def _move(self, case: Case) -> None:
        self._moved[case.ticket.source, case.ticket.subject] = None

    def _case(self, source: str, subject: str) -> Case:
        if (source, subject) not in self._cases:
            raise _NotLocked(source, subject)
        return self._cases[source, subject]
