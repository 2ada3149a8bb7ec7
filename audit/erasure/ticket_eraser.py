"""Erases text from locked tickets, and puts that on their chains."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from typing import Any

from ticketplan.audit.erasure.people import Person
from ticketplan.audit.erasure.redaction import redact
from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, append
from ticketplan.domain.field_groups.base import ErasureScope
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.keys import key_of, timestamp
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.step_names import names_of, written_name
from ticketplan.store import audit_erasure, policies, tickets
from ticketplan.store.database import Transaction
from ticketplan.store.keys import StoredKeys
from ticketplan.store.tickets import Locked


@dataclass(frozen=True)
class Erased:
    """What happened to one ticket."""

    ticket: str
    source: str
    whole: bool
    work: str | None = None
    """What became of its pending work: `stopped`, `planned_again` or `parked`."""
    open_call: str | None = None
    """The outside write whose outcome is now unknown."""
    call_key: str | None = None


class TicketEraser:
    """For one transaction. `note` is the who and why that enter each chain."""

    def __init__(self, transaction: Transaction, note: payloads.Erasure, *, dry_run: bool) -> None:
        self._transaction = transaction
        self._note = note
        self._dry_run = dry_run
        self._policy = cache(partial(policies.load, transaction))
        self._words = cache(lambda policy: set(re.split(r"\\?[\"']", self._policy(policy).canonical())))

    def erase(
        self, keys: Iterable[str], *, only_by: Person | None = None, idle_since: datetime | None = None
    ) -> list[Erased]:
        transaction = self._transaction
        locked = tickets.lock(transaction, keys)
        ids = [one.key for one in locked]
        self._current = policies.in_force(transaction)
        marks, writes = audit_erasure.marks(transaction, ids), audit_erasure.writes(transaction, ids)
        changed, results, parts = [], [], []
        for one in locked:
            erased_seq, updated_at = marks[one.key]
            # Looked at again under the lock, since a message may have come meanwhile.
            if one.audit_seq <= erased_seq or (idle_since and updated_at >= idle_since):
                continue
            part = self._part(one, only_by) if only_by else None
            if only_by and not part:
                continue
            results.append(self._forget(one, part, {action for key, action in writes if key == one.key}))
            changed.append(one)
            if part:
                events = [key_of(one.ticket.source, event) for event in part["events"]]
                parts.append({"ticket": one.key, "seqs": part["seqs"], "events": events, "updated_at": updated_at})
        if changed and not self._dry_run:
            tickets.save(transaction, changed)
            audit_erasure.erase_tickets(transaction, [one.key for one in changed], parts)
        return results

    def _part(self, locked: Locked, person: Person) -> dict[str, Any] | None:
        events = audit_erasure.events_of(self._transaction, locked.key)
        source = locked.ticket.source
        if not (theirs := [(seq, event, at) for seq, author, event, at in events if person.wrote(source, author)]):
            return None
        seqs, ids, times = zip(*theirs, strict=True)
        derived = audit_erasure.derived(self._transaction, locked.key, after=seqs[0])
        return {"events": set(ids), "since": min(times), "seqs": sorted([*seqs, *derived])}

    def _forget(self, locked: Locked, part: dict[str, Any] | None, writes: set[str]) -> Erased:
        before = locked.ticket
        policy = before.pinned_policy or self._current.hash
        is_policy_tag = self._words(policy).__contains__
        call = before.intent if before.intent and before.intent.open and before.intent.action in writes else None
        events, since = (part["events"], part["since"]) if part else (None, "")
        ticket = locked.ticket = redact(before, ErasureScope(events, is_policy_tag, since, call is not None))
        if not self._dry_run:
            memory = (before.before_simulation or before.agenda).memory
            StoredKeys(self._transaction).seal({slot: value for slot, value in memory.items() if "@" in slot})
        barred = {*ticket.not_again, *_unguarded(self._policy(policy), writes & set(before.agenda.done))}
        barred |= {action for action, async_step in before.missions.items() if async_step.writes}
        work, pending = None, before.work or before.asking or before.holds or before.missions
        if call:
            # Its worker finds the lease gone and stores nothing. Its `once` key stays taken.
            barred.add(call.action)
            ticket.parked = ticket.parked or f"it is unknown whether {call.action} took effect"
            work = "parked"
        elif pending and not ticket.parked and (ticket.message or ticket.unread):
            locked.work = Job(Queue.DECIDE)
            ticket.work, work = locked.work.id, "planned_again"
        elif pending or before.agenda.waits:
            work = "stopped"
        if part and ticket.message is None and not ticket.merged:
            _leave_to_a_person(before, ticket, self._current.now)
        ticket.not_again = sorted(barred | _with_twins(self._policy(policy), barred))
        data = self._note | {"work": work, "not_again": ticket.not_again}
        if part:
            data["records"] = part["seqs"]
        if ticket.parked and not before.parked:
            self._record(locked, Entry("parked", {"reason": ticket.parked}))
        self._record(locked, Entry("erasure", data))
        open_call = (call.action, call.key) if call else ()
        return Erased(ticket.subject, ticket.source, not part, work, *open_call)

    def _record(self, locked: Locked, entry: Entry) -> None:
        append(locked, self._transaction.tenant, entry, self._current.now)


def _leave_to_a_person(before: Ticket, ticket: Ticket, now: datetime) -> None:
    """The ticket is someone else's, who may still be waiting, and the agent has no message left to go by."""
    if before.unanswered_since or before.standing in ("working", "waiting"):
        ticket.unanswered_since = before.unanswered_since or timestamp(now)
        ticket.agenda.handed_off, ticket.agenda.unclaimed = ticket.agenda.handed_off or "erased", True
        ticket.agenda.waits = {}


def _with_twins(policy: Policy, steps: set[str]) -> set[str]:
    """A request makes the same write with an approval and without, and as a ticket's first or second."""
    requests = {names_of(step, policy)[-1] for step in steps if written_name(step, policy) in policy.duties}
    return {name for name, (request, duty) in policy.duties.items() if duty.role == "do" and request in requests}


def _unguarded(policy: Policy, done: set[str]) -> list[str]:
    """A `once` key and the agent's memory outlive an erasure. A result or a field that said "done" does not."""
    guarded = {
        action.name
        for action in policy.actions
        if action.once or any(policy.facts[name].source == "agent" for name in action.gives)
    }
    return sorted(name for name in done if written_name(name, policy) not in guarded)
