"""Has a batch of events accepted, and waits until each of their tickets is at rest."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import psycopg

from ticketplan.changed_rows import is_another, is_row, update_of
from ticketplan.consumers.config import BATCH_BYTES
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.domain.events import Event, parse_event
from ticketplan.domain.keys import key_of
from ticketplan.domain.ticket import Ticket
from ticketplan.importers.input_files import Rejected
from ticketplan.service.batches import by_ticket_size
from ticketplan.service.ingestion import Arrival, accept, ticket_key
from ticketplan.service.quarantine import Refusal, accept_each
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import events, outbox, pages, runs, tickets
from ticketplan.store.events import event_key
from ticketplan.store.runs import RunTerms

T = TypeVar("T")

_CHUNK = 200
_OUTAGE_PATIENCE = 15.0


class Spool(ExitStack):
    """The input, read to its end before anything is sent, so that an unusable file changes nothing."""

    def __init__(self, items: Iterable[Event | Rejected]) -> None:
        super().__init__()
        self._file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.events = 0
        self.tickets: dict[str, str] = {}
        """Key to the ticket's id in its source, in the order of first mention."""
        self.rejected: list[Rejected] = []
        self._offsets: dict[str, list[int]] = defaultdict(list)
        for item in items:
            if isinstance(item, Rejected):
                self.rejected.append(item)
            else:
                self.events += 1
                self.tickets[key := key_of(item.source, item.subject)] = item.subject
                self._offsets[key].append(self._file.tell())
                self._file.write(f"{item.to_json()}\n".encode())

    def chunks(self) -> Iterator[list[bytes]]:
        """A ticket's events stay together, so that no step starts on half of its history."""
        chunk: list[bytes] = []
        size = 0
        for offsets in self._offsets.values():
            for offset in offsets:
                self._file.seek(offset)
                chunk.append(self._file.readline().rstrip(b"\n"))
                size += len(chunk[-1])
            if len(chunk) >= _CHUNK or size >= BATCH_BYTES:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk


class Progress(NamedTuple):
    accepted: int
    at_rest: int


class FileRun:
    def __init__(
        self, uow_factory: UnitOfWorkFactory, tenant: str, run: str | None, terms: RunTerms, spool: Spool
    ) -> None:
        self._uow_factory = uow_factory
        self._tenant = tenant
        self._run = run
        self._terms = terms
        self._spool = spool
        self._accepted = 0
        self._has_news = False
        self._stuck_since: float | None = None
        self.repeated = 0
        """Events that were stored already."""
        self.updated = 0
        """Rows among them that have changed since."""
        self.contradicted: list[str] = []
        """The tickets of those among them whose text is not the stored one."""
        self.quarantined: list[str] = []
        """Why events were refused that the file's reader had let through."""
        self.went_live = 0
        """Tickets that only dry runs had seen before."""
        self.left_alone: set[str] = set()
        """The live tickets that a dry run has named."""

    def work(self, waiting: Callable[[Progress], None]) -> None:
        """`waiting` is called whenever there is something to wait for, and never if there is not."""
        with self._uow_factory.database.transaction(self._tenant) as transaction:
            for rejected in self._spool.rejected:
                events.quarantine(transaction, rejected.raw, rejected.where, rejected.reason, live=False)
        for chunk in self._spool.chunks():
            self._take(chunk)
            self._accepted += len(chunk)
            if self._has_news:
                waiting(Progress(self._accepted, 0))
        self.wait(waiting)

    @contextmanager
    def tidied_up(self) -> Iterator[None]:
        """Around its workers' lives. Work that they leave is the deployment's, or the next run's."""
        try:
            yield
        finally:
            with suppress(OutageError):
                with self._uow_factory.database.transaction(self._tenant) as transaction:
                    runs.end(transaction, self._run)
                if self._uow_factory.config.run:
                    self._uow_factory.broker.drop_work_queues()

    def results(self) -> Iterator[tuple[Ticket, list[str]]]:
        """Each ticket, with its replies."""
        left = iter(self._spool.tickets)
        while keys := list(islice(left, _CHUNK)):
            with self._uow_factory.database.transaction(self._tenant) as transaction:
                found, replies = tickets.read(transaction, keys), pages.replies(transaction, keys)
            yield from ((found[key], replies[key]) for key in keys if key in found)

    def _take(self, raws: list[bytes]) -> None:
        arrivals = [Arrival(parse_event(raw), raw, self._run) for raw in raws]
        known, stored = self._retry_during_outage(self._look_up, arrivals)
        self.went_live += sum(self._terms.live and not ticket.live for ticket in known.values())
        updates = [update for one in arrivals if (update := self._update(one, stored, known))]
        by_ticket = defaultdict(list)
        for one in (*arrivals, *updates):
            by_ticket[ticket_key(one)].append(one)
        arrivals = [one for key, some in by_ticket.items() if key not in self.left_alone for one in some]
        take = partial(accept_each, partial(accept, self._uow_factory, self._tenant), self._tenant, is_resent=True)
        for some in self._retry_during_outage(
            by_ticket_size, self._uow_factory.database, self._tenant, arrivals, ticket_key
        ):
            for one, fate in zip(some, self._retry_during_outage(take, some), strict=True):
                self._has_news |= fate is True
                if isinstance(fate, Refusal):
                    self._retry_during_outage(self._quarantine, one, fate.reason)
                elif any(one is update for update in updates):
                    self.updated += fate
                else:
                    self.repeated += not fate

    def _look_up(self, arrivals: list[Arrival]) -> tuple[dict[str, Ticket], dict[str, bytes]]:
        keys, ids = set(map(ticket_key, arrivals)), [event_key(one.event) for one in arrivals]
        with self._uow_factory.database.transaction(self._tenant) as transaction:
            known = tickets.read(transaction, keys)
            if not self._terms.live:
                self.left_alone |= {key for key, ticket in known.items() if ticket.live and not ticket.is_blank}
            runs.enlist(transaction, self._run, keys - self.left_alone)
            return known, events.stored(transaction, ids, live=self._terms.live)

    def _update(self, one: Arrival, stored: dict[str, bytes], known: dict[str, Ticket]) -> Arrival | None:
        # An earlier file of this run counts as stored.
        raw, ticket = stored.setdefault(event_key(one.event), one.raw), known.get(ticket_key(one))
        if raw == one.raw and not (ticket and is_row(one.event)):
            return None
        if ticket and ticket.live != self._terms.live:
            ticket = None
        before = parse_event(raw)
        if is_another(before, one.event):
            self.contradicted.append(one.event.subject)
        elif is_row(before) and is_row(one.event) and (update := update_of(before, one.event, ticket)):
            return Arrival(update, update.to_json().encode(), self._run)
        return None

    def _quarantine(self, one: Arrival, reason: str) -> None:
        with self._uow_factory.database.transaction(self._tenant) as transaction:
            events.quarantine(transaction, one.raw, "ticketplan run", reason, live=False)
        self.quarantined.append(reason)

    def wait(self, waiting: Callable[[Progress], None]) -> None:
        busy = [key for key in self._spool.tickets if key not in self.left_alone]
        while True:
            began = time.monotonic()
            busy = self._retry_during_outage(self._still_busy, busy)
            if not busy:
                return
            # Watching a large import must not take the database's time from working it.
            pause = min(2.0, max(0.05, 10 * (time.monotonic() - began)))
            waiting(Progress(self._spool.events, len(self._spool.tickets) - len(busy)))
            time.sleep(pause)

    def _still_busy(self, keys: list[str]) -> list[str]:
        with self._uow_factory.database.transaction(self._tenant) as transaction:
            rows = outbox.at_work(transaction, keys)
        delays = [row.delay_reason for row in rows if row.delay_reason]
        if not delays or len(rows) < len(keys):
            self._stuck_since = None
        elif self._stuck_since is None:
            self._stuck_since = time.monotonic()
        elif time.monotonic() > self._stuck_since + _OUTAGE_PATIENCE:
            raise UsageError(f"{delays[0].rstrip('.')}. Nothing is lost: the same command goes on from here.")
        return [row.ticket_id for row in rows]

    def _retry_during_outage(self, attempt: Callable[..., T], *arguments: object) -> T:
        deadline = time.monotonic() + _OUTAGE_PATIENCE
        while True:
            try:
                return attempt(*arguments)
            except (OutageError, psycopg.OperationalError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
