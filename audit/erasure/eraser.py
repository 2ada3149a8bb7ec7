"""Erases a ticket, a customer, or whatever is past its retention. Each can be run again after a crash."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from ticketplan.audit.erasure.copies import Copies
from ticketplan.audit.erasure.people import Person, identify, mentions
from ticketplan.audit.erasure.ticket_eraser import Erased, TicketEraser
from ticketplan.domain.customers import Customer, email_key, requester_key
from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import key_of
from ticketplan.domain.needs import needs_of
from ticketplan.domain.sanitiser import clean_text
from ticketplan.domain.ticket import Ticket
from ticketplan.store import tickets
from ticketplan.store.database import Database, Transaction, as_json
from ticketplan.store.keys import StoredKeys

MAX_NOTE = 500
BATCH = 100

_FIRST_KEY = str(uuid.UUID(int=0))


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
    _counted: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        self.by, self.reason = clean_text(self.by).strip(), clean_text(self.reason).strip()
        if not all(0 < len(text) <= MAX_NOTE for text in (self.by, self.reason)):
            raise UsageError(f"Who erases, and why, each take 1 to {MAX_NOTE} characters.")

    def ticket(self, subject: str, source: str | None = None) -> Iterator[Erased]:
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            ticket = tickets.find(transaction, subject, source)
            records = [requester_key(ticket), *map(email_key, filter(None, [ticket.requester_email]))]
            unclaimed = transaction.rows("erasure.unclaimed_customers", among=records, without=[ticket.key])
            events = {row.event for row in transaction.rows("erasure.authors_of", ticket=ticket.key)}
        self._check_note(filter(None, [ticket.requester_email]))
        self._quarantine(Person(), [(ticket.source, ticket.subject)])
        # One transaction, since afterwards nothing says whose ticket it was.
        with self.database.transaction(self.tenant) as transaction:
            erased = self._erase(transaction, "ticket", [ticket.key])
            self._release_records(transaction, unclaimed, records, {key_of(ticket.source, id_) for id_ in events})
        yield from erased

    def customer(self, name: str) -> Iterator[Erased]:
        """Their records go last, since they say which ids and addresses are one person."""
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            person = identify(transaction, name)
            own, visited = _tickets_of(transaction, person)
            found = transaction.rows("customers.find", ids=[*person.record_keys, *own], emails=[])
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
        if not self.dry_run:
            with self.database.transaction(self.tenant) as transaction:
                transaction.rows("erasure.drop_customers", ids=[*person.record_keys, *own])
            with self.database.transaction(self.tenant) as transaction:
                StoredKeys(transaction).seal_names([*person.emails, *person.ids])
            with self.database.transaction(self.tenant, snapshot=True) as transaction:
                rows = transaction.rows("erasure.mentioning", addresses=list(person.emails))
            self.still_mentioned = [row.subject for row in rows]

    def older_than(self, age: timedelta) -> Iterator[list[Erased]]:
        """Pauses after each batch, and can be abandoned there. A ticket that is open is left for later."""
        with self.database.transaction(self.tenant) as transaction:
            before = transaction.row("audit.began").time - age
        foreseen = []
        for rows in self._pages("erasure.idle", before=before):
            with self.database.transaction(self.tenant) as transaction:
                keys = self._at_rest(transaction, [row.id for row in rows])
                erased = self._erase(transaction, "retention", keys, idle_since=before)
            foreseen += keys if self.dry_run else []
            yield erased
        for rows in self._pages("erasure.quarantined_before", before=before):
            self._blank([row.id for row in rows])
            yield []
        with self.database.transaction(self.tenant, snapshot=True) as transaction:
            unclaimed = transaction.rows("erasure.unclaimed_customers", among=None, without=foreseen)
        for start in range(0, len(unclaimed), self.batch):
            with self.database.transaction(self.tenant) as transaction:
                self._release_records(transaction, unclaimed[start : start + self.batch])
            yield []

    def _at_rest(self, transaction: Transaction, keys: list[str]) -> list[str]:
        """One that changes after this is no longer idle, which is looked at under its lock."""
        awaited = {row.ticket_id for row in transaction.rows("erasure.with_unfolded_events", ids=keys)}
        rows = transaction.rows("erasure.states", ids=keys)
        resting = [row.id for row in rows if not (row.id in awaited or _is_open(Ticket.model_validate_json(row.state)))]
        self.spared += len(keys) - len(resting)
        return resting

    def _erase(
        self, transaction: Transaction, scope: str, keys: Sequence[str], person: Person | None = None, **how: Any
    ) -> list[Erased]:
        # Age takes only what corrections have taught, or each common phrase would in time lose its example.
        taught = (
            [row.ticket_id for row in transaction.rows("erasure.corrected", ids=keys)] if scope == "retention" else keys
        )
        if taught:
            transaction.rows("policies.lock")
        copies = Copies(transaction, taught, person, partly=bool(how.get("only_by")))
        note = {"by": self.by, "reason": self.reason, "scope": scope} | copies.note
        if erased := TicketEraser(transaction, note, dry_run=self.dry_run).erase(keys, **how):
            self.examples |= copies.examples
            self.cases |= copies.cases
            if not self.dry_run:
                copies.erase()
        self.tickets += len(erased)
        return erased

    def _release_records(
        self, transaction: Transaction, unclaimed: list[Any], shared: Sequence[str] = (), events: Collection[str] = ()
    ) -> None:
        """From a record that no ticket needs, drop what events said and keep what was imported.

        A record that other tickets share only loses the ids of the erased events.
        """
        seen = {row.id: row.record for row in unclaimed}
        dropped, kept = [], []
        for row in transaction.rows("erasure.lock_customers", ids=[*seen, *shared]):
            customer = Customer.model_validate_json(row.record)
            # A record that has changed since it was found has a new ticket.
            if seen.get(row.id) == row.record:
                self.customer_records += 1
                imported = {name for name in customer.values if name not in customer.stamps}
                if not imported:
                    dropped.append(row.id)
                    continue
                customer = Customer(
                    values={k: v for k, v in customer.values.items() if k in {*imported, "id", "email"}}
                )
            for name, (time, source, event) in customer.stamps.items():
                customer.stamps[name] = (time, source, "" if key_of(source, event) in events else event)
            kept.append({"id": row.id, "email_key": customer.email_key, "record": customer})
        if not self.dry_run:
            transaction.rows("erasure.drop_customers", ids=dropped)
            transaction.rows("customers.save", rows=as_json(kept), ids=[row["id"] for row in kept])

    def _quarantine(self, person: Person, named: Collection[tuple[str, str]]) -> None:
        for rows in self._pages("erasure.quarantined"):
            self._blank([row.id for row in rows if mentions(row.raw, person, named)])

    def _blank(self, ids: list[str]) -> None:
        # A dry run removes none, and so may find one again by another of its tickets.
        self.quarantined += len(set(ids) - self._counted)
        self._counted.update(ids if self.dry_run else ())
        if ids and not self.dry_run:
            with self.database.transaction(self.tenant) as transaction:
                transaction.rows("erasure.blank_quarantined", ids=ids)

    def _pages(self, query: str, **parameters: object) -> Iterator[list[Any]]:
        after = _FIRST_KEY
        while True:
            with self.database.transaction(self.tenant) as transaction:
                rows = transaction.rows(query, after=after, limit=self.batch, **parameters)
            if not rows:
                return
            yield rows
            after = rows[-1].id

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
    for row in transaction.stream("erasure.authors"):
        if person.wrote(row.author) or person.wrote(row.requester and row.requester | {"role": "customer"}):
            (opened if row.type == "ticket.created" else visited).add(row.ticket_id)
    own = {
        row.id: (row.source, row.subject)
        for row in transaction.stream("erasure.requesters")
        if row.id in opened or person.is_named(row.customer_id, row.email)
    }
    return own, visited - own.keys()
