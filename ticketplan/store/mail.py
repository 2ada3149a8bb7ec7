"""The keys by which a mail finds the others of its thread."""

from collections.abc import Iterable, Sequence

from ticketplan.connectors.mail.threads import MOST_FOR_A_KEY, MOST_OF_A_TICKET, Stored, keys_of
from ticketplan.domain.events import Event, parse_event
from ticketplan.store.database import Transaction
from ticketplan.store.events import event_key


def lock(transaction: Transaction) -> None:
    """Call it before any ticket is locked."""
    transaction.rows("mail.lock")


def index(transaction: Transaction, events: Iterable[Event]) -> None:
    pairs = [(key, event_key(event)) for event in events for key in keys_of(event)]
    transaction.rows("mail.index", keys=[key for key, _ in pairs], events=[event for _, event in pairs])


def relatives(transaction: Transaction, keys: Sequence[str], ticket: str, event: str, *, live: bool = True) -> Stored:
    limits = {"for_a_key": MOST_FOR_A_KEY, "of_a_ticket": MOST_OF_A_TICKET}
    rows = transaction.rows("mail.relatives", keys=list(keys), ticket=ticket, event=event, live=live, **limits)
    erased = [row for row in rows if row.raw is None]
    return Stored(
        [parse_event(row.raw) for row in rows if row.raw is not None],
        next((row.received_at for row in erased if row.id == event), None),
        any(row.ticket_id == ticket for row in erased),
    )
