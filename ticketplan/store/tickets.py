"""Locks, loads and saves tickets, together with their audit records and their next work."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import ValidationError

from ticketplan.domain.errors import UsageError
from ticketplan.domain.events import PRIORITIES
from ticketplan.domain.jobs import KEY, Delivery, Job, Outgoing
from ticketplan.domain.keys import key_of
from ticketplan.domain.needs import needs_of
from ticketplan.domain.ticket import Ticket
from ticketplan.store import outbox as work
from ticketplan.store.database import Transaction, as_json, as_keys
from ticketplan.store.users import DRY

_NO_PLACES = work.InFlightLimit(cap=0)


@dataclass
class Locked:
    """A ticket that this transaction alone may change, and the rows that will be written with it."""

    key: str
    ticket: Ticket
    audit_seq: int
    audit_head: str | None
    records: list[dict[str, Any]] = field(default_factory=list)
    attachments: list[dict[str, Any]] = field(default_factory=list)
    messages: list[dict[str, Any]] = field(default_factory=list)
    work: Job | None = None
    """New work, which replaces what the ticket was waiting for."""
    beside: dict[str, Job] = field(default_factory=dict)
    """New work of its asynchronous steps, by row."""

    def __post_init__(self) -> None:
        self.beside_when_locked = set(self.ticket.beside)
        self.alarm_when_locked = self.ticket.alarm
        self.places_when_locked = _places(self.ticket)


def create(transaction: Transaction, names: Iterable[tuple[str, str]]) -> None:
    rows = [{"id": key_of(source, subject), "source": source, "subject": subject} for source, subject in set(names)]
    transaction.rows("tickets.create", rows=as_json(rows))


def lock(transaction: Transaction, keys: Iterable[str]) -> list[Locked]:
    return [
        Locked(
            row.id,
            Ticket.model_validate_json(row.state) if row.state else Ticket(source=row.source, subject=row.subject),
            row.audit_seq,
            row.audit_head,
        )
        for row in transaction.rows("tickets.lock", ids=as_keys(sorted(set(keys))))
    ]


def save(
    transaction: Transaction, changed: Sequence[Locked], places: work.InFlightLimit = _NO_PLACES
) -> list[Outgoing]:
    """Gives the messages to publish after the commit. Without `places`, the clock will send the work."""
    rows = {one.key: one.work for one in changed if one.work}
    rows |= {key: beside for one in changed for key, beside in one.beside.items()}
    resting = [one.key for one in changed if one.ticket.work is None]
    resting += [key for one in changed for key in one.beside_when_locked - one.ticket.beside.keys()]
    new = {key: one for key, one in rows.items() if not one.held_until}
    # Work that follows work in the same queue takes over its place.
    staying = {key for key, one in new.items() if one.queue == places.freed and not one.due}
    queues = {one.queue for key, one in new.items() if key not in staying}
    if places.freed and any(one.key not in staying and not (one.work and one.work.held_until) for one in changed):
        queues.add(places.freed)
    saved = transaction.row(
        "tickets.save",
        tickets=as_json(list(map(_columns, changed))),
        states="\n".join(one.ticket.model_dump_json(exclude_defaults=True) for one in changed),
        records=as_json([row | {"body": None} for one in changed for row in one.records]),
        bodies="\n".join(row["body"] for one in changed for row in one.records),
        attachments=as_json([row for one in changed for row in one.attachments]),
        messages=as_json([row for one in changed for row in one.messages]),
        work=as_json([vars(one) | {"ticket_id": key, "stays": key in staying} for key, one in rows.items()]),
        resting=as_keys(resting),
        queues=as_keys(queues),
        room=places.cap - len(new),
    )
    _save_waits(transaction, changed)
    sent = [key for key, one in new.items() if key in staying or (saved.calm and not one.due)]
    messages = [work.message(transaction.tenant, key, new[key], saved.sent) for key in sent]
    if places.cap and (len(sent) < len(new) or not saved.calm):
        messages += work.release(transaction, queues, places.cap, places.run)
    return messages


def _columns(one: Locked) -> dict[str, Any]:
    return {
        "id": one.key,
        "standing": one.ticket.standing,
        "asking": one.ticket.asking,
        "needs_person": bool(needs_of(one.ticket)),
        "unanswered_since": one.ticket.unanswered_since if one.ticket.live else None,
        "holder": (holder := one.ticket.holder) and DRY * (not one.ticket.live) + holder,
        "audit_seq": one.audit_seq,
        "audit_head": one.audit_head,
    }


def _save_waits(transaction: Transaction, changed: Sequence[Locked]) -> None:
    if moved := {one.key: one.ticket.alarm for one in changed if one.ticket.alarm != one.alarm_when_locked}:
        times = {key: alarm for key, alarm in moved.items() if alarm}
        transaction.rows("alarms.set", ids=list(times), times=list(times.values()), cleared=list(moved.keys() - times))
    if lined := {one.key: now for one in changed if (now := _places(one.ticket)) != one.places_when_locked}:
        transaction.rows("places.clear", ids=list(lined))
        rows = [place | {"ticket_id": key} for key, places in lined.items() for place in places]
        transaction.rows("places.take", rows=as_json(rows))


def _places(ticket: Ticket) -> list[dict[str, Any]]:
    """The more urgent go first, and among equals whoever came first."""
    return [
        {"action": action, "line": hold.line.text, "line_key": key_of(hold.line.text), "called": hold.called}
        | {"since": hold.since, "rank": -PRIORITIES.index(ticket.fields()["priority"])}
        for action, hold in ticket.holds.items()
    ]


def read(transaction: Transaction, keys: Iterable[str]) -> dict[str, Ticket]:
    return {row.id: Ticket.model_validate_json(row.state) for row in transaction.rows("tickets.states", ids=list(keys))}


def asking(transaction: Transaction) -> Iterator[Ticket]:
    """The tickets on which an approval or a question waits, those that have waited longest first."""
    return (Ticket.model_validate_json(row.state) for row in transaction.stream("tickets.asking"))


def needing_people(transaction: Transaction) -> Iterator[Ticket]:
    return (Ticket.model_validate_json(row.state) for row in transaction.stream("tickets.needing_people"))


def find(transaction: Transaction, subject: str, source: str | None) -> Ticket:
    """The ticket that a person means by its id, or by the key that logs and traces show."""
    rows = [row for row in transaction.rows("tickets.by_subject", subject=subject) if source in (None, row.source)]
    if not rows and re.fullmatch(KEY, subject):
        rows = transaction.rows("tickets.states", ids=[subject])
    if not rows:
        raise UsageError(
            f"Tenant {transaction.tenant} has no ticket {subject!r}. Give the id that `run` shows; "
            "if its event was refused, `parked list` says why."
        )
    if len(rows) > 1:
        sources = ", ".join(row.source for row in rows)
        raise UsageError(f"Several sources have a ticket {subject!r}: {sources}. Choose one with --source.")
    return Ticket.model_validate_json(rows[0].state)


class StoredTicket(NamedTuple):
    id: str
    source: str
    subject: str
    state: str


def by_subject(transaction: Transaction, subject: str) -> list[StoredTicket]:
    """One for each source that has a ticket of this id."""
    return transaction.typed(StoredTicket, "tickets.by_subject", subject=subject)


def loaded_anyhow(source: str, subject: str, state: str) -> Ticket:
    """A ticket that is parked because it cannot be loaded must still show."""
    try:
        return Ticket.model_validate_json(state)
    except ValidationError:
        return Ticket(source=source, subject=subject, parked="its state cannot be loaded")


def sizes(transaction: Transaction, keys: Iterable[str]) -> dict[str, int]:
    """Of their states, in bytes."""
    return dict(transaction.rows("deliveries.ticket_sizes", ids=as_keys(keys)))


def any_exist(transaction: Transaction) -> bool:
    return bool(transaction.rows("tickets.any"))


def park_unopened(transaction: Transaction, delivery: Delivery, reason: str) -> None:
    """For a ticket whose state or policy cannot even be loaded."""
    transaction.rows("tickets.park_unopened", ticket=delivery.row, id=delivery.work, reason=reason)
