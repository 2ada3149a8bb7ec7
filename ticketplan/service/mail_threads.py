"""Places mails among those that Postgres has."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ticketplan.domain.events import Event, parse_event
from ticketplan.importers.input_files import Rejected
from ticketplan.importers.threads import MOST_FOR_A_KEY, MOST_OF_A_TICKET, Stored, Threads, is_mail, keys_of
from ticketplan.store.database import Database, Transaction
from ticketplan.store.events import event_key


def place_mails(transaction: Transaction, events: Sequence[tuple[Event, bytes, str | None]]) -> list[bytes]:
    """Call it before the events are stored, in the same transaction. It may change them, and gives the bytes to store.

    Each comes with its bytes and its run. A run has placed its own mails, since it must know their tickets.
    """
    if not any(is_mail(event) for event, _, _ in events):
        return [raw for _, raw, _ in events]
    transaction.rows("mail.lock")
    threads = Threads(partial(_stored, transaction))
    for event, _, run in events:
        if run is None:
            threads.place(event)
    pairs = [(key, event_key(event)) for event, _, _ in events for key in keys_of(event)]
    transaction.rows("mail.index", keys=[key for key, _ in pairs], events=[event for _, event in pairs])
    return [event.to_json().encode() if is_mail(event) and run is None else raw for event, raw, run in events]


def with_mails_placed(
    database: Database, tenant: str, items: Iterable[Event | Rejected], *, live: bool = True
) -> Iterator[Event | Rejected]:
    """For a run. It writes nothing."""

    def archive(keys: Sequence[str], ticket: str, event: str) -> Stored:
        with database.transaction(tenant) as transaction:
            return _stored(transaction, keys, ticket, event, live=live)

    threads = Threads(archive)
    for item in items:
        if not isinstance(item, Rejected):
            threads.place(item)
        yield item


def _stored(transaction: Transaction, keys: Sequence[str], ticket: str, event: str, *, live: bool = True) -> Stored:
    limits = {"for_a_key": MOST_FOR_A_KEY, "of_a_ticket": MOST_OF_A_TICKET}
    rows = transaction.rows("mail.relatives", keys=list(keys), ticket=ticket, event=event, live=live, **limits)
    erased = [row for row in rows if row.raw is None]
    return Stored(
        [parse_event(row.raw) for row in rows if row.raw is not None],
        next((row.received_at for row in erased if row.id == event), None),
        any(row.ticket_id == ticket for row in erased),
    )
