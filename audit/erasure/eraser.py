"""Erases a ticket, a customer, or whatever is past its retention. Each can be run again after a crash."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from ticketplan.audit.erasure.copies import Copies
from ticketplan.audit.erasure.people import Account, Person, identify, mentions, without
from ticketplan.audit.erasure.ticket_eraser import Erased, TicketEraser
from ticketplan.audit.records import payloads
from ticketplan.domain.customers import Customer, email_key, id_key, requester_key
from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import key_of
from ticketplan.domain.needs import needs_of
from ticketplan.domain.sanitiser import clean_text
from ticketplan.domain.ticket import Ticket
from ticketplan.store import audit, audit_erasure, tickets
from ticketplan.store.database import Database, Transaction
from ticketplan.store.keys import StoredKeys

MAX_NOTE = 500
BATCH = 100


@dataclass
class Eraser:
    """One request. It counts what it erased or, in a dry run, would erase."""

    database: Database
    tenant: str
    by: str
    reason: str
    dry_run: bool = False
    batch: int = BATCH
    tickets: int = 0
    customer_records: int = 0
    quarantined: int = 0
    spared: int = 0
    """Tickets that are old enough, and still open."""
    examples: set[str] = field(default_factory=set, repr=False)
    cases: set[tuple[str, str]] = field(default_factory=set)
    still_mentioned: list[str] = field(default_factory=list)
    """Other people's tickets in which the customer's address occurs."""
    namesakes: list[Account] = field(default_factory=list)
    """Those who have the customer's id in another source, and were left alone."""
    _counted: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.by, self.reason = clean_text(self.by).strip(), clean_text(self.reason).strip()
        if not all(0 < len(text) <= MAX_NOTE for text in (self.by, self.reason)):
            raise UsageError(f"Who erases, and why, each take 1 to {MAX_NOTE} characters.")

    def ticket(self, subject: str, source: str | None = None) -> Iterator[Erased]:
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            ticket = tickets.find(transaction, subject, source)
            records = [requester_key(ticket), *map(email_key, filter(None, [ticket.requester_email]))]
            unclaimed = audit_erasure.unclaimed_customers(transaction, among=records, without=[ticket.key])
            events = {event for _, _, event, _ in audit_erasure.events_of(transaction, ticket.key)}
        self._check_note(filter(None, [ticket.requester_email]))
        self._quarantine(Person(), [(ticket.source, ticket.subject)])
        # One transaction, since afterwards nothing says whose ticket it was.
        with self.database.transaction(self.tenant) as transaction:
            erased = self._erase(transaction, "ticket", [ticket.key])
            self._release_records(transaction, unclaimed, records, {key_of(ticket.source, id_) for id_ in events})
        yield from erased

    def customer(self, name: str, source: str | None = None) -> Iterator[Erased]:
        """Their records go last, since they say which ids and addresses are one person."""
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            person = identify(transaction, name, source)
            own, visited = _tickets_of(transaction, person)
            found = audit_erasure.find_customers(transaction, ids=[*person.record_keys, *own], emails=[])
        self.namesakes = sorted(person.namesakes)
        self._check_note(person.emails)
        self._quarantine(person, list(own.values()))
        for keys, only_by in ((sorted(visited), person), (sorted(own), None)):
            for start in range(0, len(keys), self.batch):
                with self.database.transaction(self.tenant) as transaction:
                    erased = self._erase(
                        transaction, "customer", keys[start : start + self.batch], person, only_by=only_by
                    )
                yield from erased
        self.customer_records = len(found)
        with self.database.transaction(self.tenant) as transaction:
            self._drop_records(transaction, person, [*person.record_keys, *own])
        if not self.dry_run:
            with self.database.transaction(self.tenant) as transaction:
                StoredKeys(transaction).seal_names(
                    {*person.emails, *person.ids, *(id_ for _, id_ in person.shared_ids)}
                )
            with self.database.transaction(self.tenant, snapshot=True) as transaction:
                self.still_mentioned = audit_erasure.mentioning(transaction, person.emails)

    def older_than(self, age: timedelta) -> Iterator[list[Erased]]:
        """Pauses after each batch, and can be abandoned there. A ticket that is open is left for later."""
        with self.database.transaction(self.tenant) as transaction:
            before = audit.began(transaction) - age
        foreseen = []
        for idle in audit_erasure.idle_tickets(self.database, self.tenant, self.batch, before):
            with self.database.transaction(self.tenant) as transaction:
                keys = self._at_rest(transaction, idle)
                erased = self._erase(transaction, "retention", keys, idle_since=before)
            foreseen += keys if self.dry_run else []
            yield erased
        for ids in audit_erasure.quarantined_before(self.database, self.tenant, self.batch, before):
            self._blank(ids)
            yield []
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            unclaimed = audit_erasure.unclaimed_customers(transaction, among=None, without=foreseen)
        for start in range(0, len(unclaimed), self.batch):
            with self.database.transaction(self.tenant) as transaction:
                self._release_records(transaction, unclaimed[start : start + self.batch])
            yield []

    def _at_rest(self, transaction: Transaction, keys: list[str]) -> list[str]:
        """One that changes after this is no longer idle, which is looked at under its lock."""
        resting = [key for key, one in audit_erasure.settled_tickets(transaction, keys).items() if not _is_open(one)]
        self.spared += len(keys) - len(resting)
        return resting

    def _erase(
        self, transaction: Transaction, scope: str, keys: Sequence[str], person: Person | None = None, **how: Any
    ) -> list[Erased]:
        # Age takes only what corrections have taught, or each common phrase would in time lose its example.
        taught = audit_erasure.lock_examples(transaction, keys, only_corrected=scope == "retention")
        copies = Copies(transaction, taught, person, partly=bool(how.get("only_by")))
        note = payloads.Erasure(by=self.by, reason=self.reason, scope=scope, work=None, not_again=[])
        if hashes := copies.new_hashes:
            note["policies"] = hashes
        if erased := TicketEraser(transaction, note, dry_run=self.dry_run).erase(keys, **how):
            self.examples |= copies.examples
            self.cases |= copies.cases
            if not self.dry_run:
                copies.erase()
        self.tickets += len(erased)
        return erased

    def _drop_records(self, transaction: Transaction, person: Person, dropped: list[str]) -> None:
        """The record under a shared id only loses their part."""
        kept = {}
        for key, text in audit_erasure.lock_customers(transaction, [id_key(one.id) for one in person.shared_ids]):
            record = Customer.model_validate_json(text)
            if (rest := without(person, record)) is None:
                dropped.append(key)
            elif rest != record:
                kept[key] = rest
            self.customer_records += rest != record
        if not self.dry_run:
            audit_erasure.change_customers(transaction, dropped, kept)

    def _release_records(
        self,
        transaction: Transaction,
        unclaimed: list[tuple[str, str]],
        shared: Sequence[str] = (),
        events: Collection[str] = (),
    ) -> None:
        """From a record that no ticket needs, drop what events said and keep what was imported.

        A record that other tickets share only loses the ids of the erased events.
        """
        seen, dropped, kept = dict(unclaimed), [], {}
        for key, record in audit_erasure.lock_customers(transaction, [*seen, *shared]):
            customer = Customer.model_validate_json(record)
            # A record that has changed since it was found has a new ticket.
            if seen.get(key) == record:
                self.customer_records += 1
                imported = {name for name in customer.values if name not in customer.stamps}
                if not imported:
                    dropped.append(key)
                    continue
                customer = Customer(
                    values={k: v for k, v in customer.values.items() if k in {*imported, "id", "email"}}
                )
            for name, (time, source, event) in customer.stamps.items():
                customer.stamps[name] = (time, source, "" if key_of(source, event) in events else event)
            kept[key] = customer
        if not self.dry_run:
            audit_erasure.change_customers(transaction, dropped, kept)

    def _quarantine(self, person: Person, named: Collection[tuple[str, str]]) -> None:
        for rows in audit_erasure.quarantined(self.database, self.tenant, self.batch):
            self._blank([key for key, raw in rows if mentions(raw, person, named)])

    def _blank(self, ids: list[str]) -> None:
        # A dry run removes none, and so may find one again by another of its tickets.
        self.quarantined += len(set(ids) - self._counted)
        self._counted.update(ids if self.dry_run else ())
        if ids and not self.dry_run:
            with self.database.transaction(self.tenant) as transaction:
                audit_erasure.blank_quarantined(transaction, ids)

    def _check_note(self, addresses: Iterable[str]) -> None:
        if any(address in f"{self.by} {self.reason}".lower() for address in addresses):
            raise UsageError(
                "Who erases, and why, stay on the chain for good. Leave the customer's address out of them."
            )


def _is_open(ticket: Ticket) -> bool:
    """Somebody on our side has still to do something. A wait for the customer does not count."""
    if ticket.parked or ticket.work or ticket.asking or ticket.holds or ticket.missions:
        return True
    return bool(needs_of(ticket)) or (ticket.standing == "handed_off" and not ticket.is_solved)


def _tickets_of(transaction: Transaction, person: Person) -> tuple[dict[str, tuple[str, str]], set[str]]:
    """The source and id of each ticket that they opened or that was opened for them, and the others they wrote on."""
    opened, visited = set[str](), set[str]()
    for key, source, author, requester, type_ in audit_erasure.authors(transaction):
        if person.wrote(source, author) or person.wrote(source, requester and requester | {"role": "customer"}):
            (opened if type_ == "ticket.created" else visited).add(key)
    own = {
        key: (source, subject)
        for key, source, subject, customer_id, email in audit_erasure.requesters(transaction)
        if key in opened or person.is_named(source, customer_id, email)
    }
    return own, visited - own.keys()
