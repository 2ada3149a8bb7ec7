"""One caller's tasks in the database. Every way to a task goes through its owner."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from a2a.utils.errors import InvalidParamsError, TaskNotCancelableError, TaskNotFoundError

from ticketplan.domain.errors import CheckError
from ticketplan.domain.jobs import KEY
from ticketplan.domain.keys import key_of
from ticketplan.domain.people import User
from ticketplan.gateway.a2a.states import Said, State, standing_of, state_of, verdict_of
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.pagination import Paging
from ticketplan.service.staff import Staff
from ticketplan.store import events, tasks, tickets

SOURCE = "a2a"
OWN_FIELD = "a2a"
"""The custom field that names the caller and the context. There, an erasure finds them."""

MOST_SAID = 200
MOST_OPEN = 1000


@dataclass(frozen=True)
class Snapshot:
    id: str
    context: str
    state: State
    changed_at: datetime
    conversation: list[Said]
    verdict: dict[str, Any]
    standing: dict[str, Any]
    """The keys `replies`, `requests`, `asks` and `resolved`."""
    steps: tuple[int, int]
    """How many are done, and how many there are with the rest of the plan."""
    erased: bool


def context_key(context: str) -> str:
    """A key is its own key, so it can stand in for an id that was erased."""
    return context if re.fullmatch(KEY, context) else key_of("context", context)


class Tasks:
    """Its methods that read or write block."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._owner = key_of("caller", visit.caller.tenant, visit.caller.name)

    def id_for(self, message_id: str) -> str:
        """Of the task that this message opens, however often and through whichever replica it is sent."""
        return key_of("task", self._owner, message_id)

    def begin(self, task: str, context: str) -> None:
        """Before the ticket's event, so that no ticket is without its owner. Alone, these rows show nowhere."""
        with self._visit.writing() as transaction:
            if not tasks.begin(transaction, key_of(SOURCE, task), context_key(context), self._owner):
                raise InvalidParamsError("That contextId is not yours to use. Choose another, or leave it out.")

    def has_heard(self, event_id: str) -> bool:
        with self._visit.reading() as transaction:
            return events.is_known(transaction, key_of(SOURCE, event_id))

    def go_on(self, task: str) -> None:
        with self._visit.writing() as transaction:
            tasks.go_on(transaction, key_of(SOURCE, task))

    def read(self, task: str) -> Snapshot:
        """An end is stored before anyone is told of it, so that it stays whatever the ticket does later."""
        key = key_of(SOURCE, task)
        while True:
            with self._visit.reading() as transaction:
                if not (row := tasks.read(transaction, key, self._owner)):
                    raise TaskNotFoundError("You have no task of that id. Only its maker's credential can reach one.")
                said = tasks.said(transaction, key, row.seq, MOST_SAID)
            found = _snapshot(row, [Said(*one) for one in said])
            if row.ended or not found.state.is_final:
                return found
            with self._visit.writing() as transaction:
                if tasks.end(
                    transaction, key, row, found.state.value, found.verdict | found.standing | {"replies": None}
                ):
                    return found

    def cancel(self, task: str) -> Snapshot:
        caller = self._visit.caller
        if not self.read(task).state.is_final:
            # Another request may have just cancelled it.
            with suppress(CheckError):
                Staff(self._visit.services.uow_factory(), caller.tenant, User(caller.name), task, SOURCE).cancel()
        if (after := self.read(task)).state != State.CANCELED:
            raise TaskNotCancelableError("The task is completed, so there is nothing left to cancel.")
        return after

    def page(
        self, paging: Paging, context: str, states: set[State] | None, since: datetime | None
    ) -> tuple[list[str], str | None, int]:
        """The ids, the last changed first; the next cursor; and how many there are on all pages."""
        within = context_key(context) if context else None
        among, ended = [], None
        if states is not None:
            # Only an end is stored. Any other state has to be worked out.
            with self._visit.reading() as transaction:
                unended = tasks.unended(transaction, self._owner, within, MOST_OPEN)
            among = [task for task in unended if self.read(task).state in states]
            ended = next((state.value for state in states if state.is_final), "")
        with self._visit.reading() as transaction:
            rows, total = tasks.page(
                transaction,
                self._owner,
                within,
                paging.after_time(),
                paging.limit + 1,
                ended=ended,
                among=among,
                since=since,
            )
        page = paging.page(rows, lambda row: row[:2], lambda row: row[2:])
        return page["items"], page["next"], total


def _snapshot(row: tasks.Task, conversation: list[Said]) -> Snapshot:
    ticket = tickets.loaded_anyhow(row.source, row.subject, row.state)
    own = ticket.fields().get(f"fields.{OWN_FIELD}")
    # Staff and the policy can write that field too.
    named = str(own.get("context")) if isinstance(own, dict) else ""
    done = len(ticket.real_agenda.done)
    verdict, standing = verdict_of(ticket), standing_of(ticket, conversation)
    # A task that has ended stays as it was then. Its replies are read up to that moment.
    ended = {key: value for key, value in (row.verdict or {}).items() if key != "replies"}
    return Snapshot(
        id=row.subject,
        context=named if context_key(named) == row.context else row.context,
        state=State(row.ended) if row.ended else state_of(ticket, conversation),
        changed_at=row.changed_at,
        conversation=conversation,
        verdict={key: ended.get(key, value) for key, value in verdict.items()},
        standing={key: ended.get(key, value) for key, value in standing.items()} | ({"asks": []} if row.ended else {}),
        steps=(done, done + len(ticket.course.steps if ticket.course else ())),
        erased=ticket.erased and ticket.message is None,
    )
