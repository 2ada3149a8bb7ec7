"""Places mails among those that Postgres has."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ticketplan.connectors.mail.threads import Stored, Threads, is_mail
from ticketplan.domain.events import Event
from ticketplan.importers.input_files import Rejected
from ticketplan.store import mail
from ticketplan.store.database import Database, Transaction


def place_mails(transaction: Transaction, events: Sequence[tuple[Event, bytes, str | None]]) -> list[bytes]:
    """Call it before the events are stored, in the same transaction. It may change them, and gives the bytes to store.

    Each comes with its bytes and its run. A run has placed its own mails, since it must know their tickets.
    """
    if not any(is_mail(event) for event, _, _ in events):
        return [raw for _, raw, _ in events]
    mail.lock(transaction)
    threads = Threads(partial(mail.relatives, transaction))
    for event, _, run in events:
        if run is None:
            threads.place(event)
    mail.index(transaction, (event for event, _, _ in events))
    return [event.to_json().encode() if is_mail(event) and run is None else raw for event, raw, run in events]


def with_mails_placed(
    database: Database, tenant: str, items: Iterable[Event | Rejected], *, live: bool = True
) -> Iterator[Event | Rejected]:
    """For a run. It writes nothing."""

    def archive(keys: Sequence[str], ticket: str, event: str) -> Stored:
        with database.transaction(tenant) as transaction:
            return mail.relatives(transaction, keys, ticket, event, live=live)

    threads = Threads(archive)
    for item in items:
        if not isinstance(item, Rejected):
            threads.place(item)
        yield item
