"""Accepts events: stores them, drops duplicates and folds the rest into their tickets, in one transaction."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from ticketplan.domain.customers import Customer, id_of, record_key
from ticketplan.domain.events import Created, Event, Stamp, TicketMerged
from ticketplan.domain.fold import requester_of
from ticketplan.domain.keys import key_of
from ticketplan.domain.stamps import is_history, may_be_later
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import merges
from ticketplan.engine.context import TicketContext
from ticketplan.engine.intake import start_live, take_event, wake
from ticketplan.service.mail_threads import place_mails
from ticketplan.service.unit_of_work import UnitOfWork, UnitOfWorkFactory
from ticketplan.store import customers, events, inbox, runs, tickets
from ticketplan.store.database import Transaction
from ticketplan.store.events import event_key
from ticketplan.store.runs import RunTerms
from ticketplan.telemetry.metrics import meters

Name = tuple[str, str]
"""A ticket's source, and its id there."""


class Arrival(NamedTuple):
    event: Event
    raw: bytes
    run: str | None = None
    time: datetime | None = None
    """When it was accepted, if that was before now."""


def ticket_key(arrival: Arrival) -> str:
    return key_of(arrival.event.source, arrival.event.subject)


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


def accept(uow_factory: UnitOfWorkFactory, tenant: str, arrivals: Sequence[Arrival]) -> set[str]:
    """Once this returns, the events are committed. Gives the keys of those that were new.

    Raises InvalidEventError, and stores nothing, if one of them is a merge that cannot be.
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

    fold_in(uow_factory, tenant, take)
    meters().count_events(accepted=len(new), duplicate=len(arrivals) - len(new))
    return new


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


def fold_in(uow_factory: UnitOfWorkFactory, tenant: str, take: Callable[[Transaction], list[Arrival]]) -> None:
    """Fold what `take` gives into its tickets, in the same transaction. `take` may be called again."""
    uow_factory.register_helpdesks(tenant)
    further: set[Name] = set()
    while True:
        try:
            with uow_factory.begin(tenant) as uow:
                if arrivals := take(uow.transaction):
                    _Fold(uow, arrivals, further).run()
        except _NotLocked as missing:
            further.add(missing.args)
        else:
            live = (ctx for ctx in uow.changed if ctx.ticket.live)
            uow_factory.note_heard(
                tenant, {ctx.ticket.source for ctx in live if ctx.ticket.source in ctx.controls.helpdesks}
            )
            return


class _Fold:
    def __init__(self, uow: UnitOfWork, arrivals: list[Arrival], further: set[Name]) -> None:
        self._uow, self._transaction, self._arrivals = uow, uow.transaction, arrivals
        names = further | {(one.event.source, one.event.subject) for one in arrivals}
        names |= {(one.event.source, one.event.data.into) for one in arrivals if isinstance(one.event, TicketMerged)}
        tickets.create(self._transaction, names)
        opened = uow.open((key_of(*name) for name in names), with_requesters=False).values()
        self._contexts = {(ctx.ticket.source, ctx.ticket.subject): ctx for ctx in opened}
        self._moved: dict[Name, None] = {}
        self._afresh: list[str] = []
        self._said: list[_Said] = []

    def run(self) -> None:
        terms = runs.terms_of(self._transaction, (one.run for one in self._arrivals))
        revisions = {name: ctx.ticket.text_revision for name, ctx in self._contexts.items()}
        for one in self._arrivals:
            self._take(one, terms[one.run])
        for name in self._moved:
            wake(self._contexts[name], new_text=self._contexts[name].ticket.text_revision != revisions[name])
        if self._afresh:
            runs.forget_dry(self._transaction, self._afresh)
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

    def _take(self, arrival: Arrival, terms: RunTerms) -> None:
        sent, siblings = arrival.event, partial(self._context, arrival.event.source)
        named = [siblings(sent.subject), *([siblings(sent.data.into)] if isinstance(sent, TicketMerged) else ())]
        if not self._admit(named, terms, from_a_run=arrival.run is not None):
            return
        ctx, event = merges.destination(named[0], sent, siblings, arrival.time)
        self._uow.watch.event(ctx, sent)
        if isinstance(event, TicketMerged):
            if target := merges.merge(ctx, event, siblings, arrival.time):
                self._move(target)
        elif stamp := take_event(ctx, event, arrival.time):
            self._move(ctx)
            if isinstance(event.data, Created) and (record := requester_of(event.data)):
                if terms.live:
                    self._said.append(_Said(record_key(record) or ctx.ticket.key, record, stamp, ctx.ticket))
                else:
                    ctx.ticket.dry_requester |= record
        if event is not sent:
            events.move(self._transaction, sent, ctx.ticket.key)

    def _admit(self, named: list[TicketContext], terms: RunTerms, *, from_a_run: bool) -> bool:
        """Keeps dry and live apart. False if a dry run's event would reach a live ticket."""
        if not terms.live:
            targets = [merges.target_of(ctx, partial(self._context, ctx.ticket.source)) for ctx in named]
            if any(ctx.ticket.live and not ctx.ticket.is_blank for ctx in (*named, *targets)):
                return False
        for ctx in named:
            # A policy that is only being tried works no producer's tickets.
            policy = terms.policy or (ctx.ticket.pinned_policy if from_a_run or ctx.ticket.live else None)
            if terms.live and not ctx.ticket.live:
                start_live(ctx)
                self._afresh.append(ctx.ticket.key)
            ctx.ticket.live = terms.live
            policy = None if policy == ctx.published else policy
            if policy != ctx.ticket.pinned_policy:
                ctx.ticket.pinned_policy = policy
                self._move(ctx)
        return True

    def _move(self, ctx: TicketContext) -> None:
        self._moved[ctx.ticket.source, ctx.ticket.subject] = None

    def _context(self, source: str, subject: str) -> TicketContext:
        if (source, subject) not in self._contexts:
            raise _NotLocked(source, subject)
        return self._contexts[source, subject]
