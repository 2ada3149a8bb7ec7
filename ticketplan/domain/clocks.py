"""A ticket's timers and SLA clocks. They follow from its history and the time, so nothing has to be kept ticking."""

from bisect import insort
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any

from ticketplan.domain.calendars import WorkingTime
from ticketplan.domain.field_groups.base import WORKFLOW_FIELDS
from ticketplan.domain.keys import timestamp
from ticketplan.domain.sla import Clock, sla_clocks
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.changes import next_change, reads_the_clock
from ticketplan.planner.expressions.evaluation import Scope
from ticketplan.planner.policy.conditions import holds
from ticketplan.planner.policy.model import Fact, Policy
from ticketplan.planner.policy.schedules import Timer
from ticketplan.planner.policy.values import Facts

MOMENT_OF_STATUS = {"new": "running", "open": "running", "pending": "pending", "solved": "solved", "closed": "solved"}

_REOPENS = "a customer's message"
_UNTIL_SET = {"status": "new", "priority": "normal"}


@dataclass
class Clocks:
    timers: dict[str, bool] = field(default_factory=dict)
    sla: str | None = None
    targets: dict[str, str] = field(default_factory=dict)
    due: dict[str, datetime] = field(default_factory=dict)
    changes_at: list[datetime] = field(default_factory=list)
    """When any of them will read differently if nothing else happens."""


def note_event(ticket: Ticket, time: str, kind: str) -> None:
    insort(ticket.timeline, (time, kind))
    if kind != "response" and time >= ticket.latest[0]:
        # The event overrides a status that the agent set without having seen it, so the clocks must forget that too.
        agenda = ticket.agenda
        agenda.moments = [(at, own) for at, own in agenda.moments if at < time or own in ("response", "reply")]


def note_own(ticket: Ticket, now: datetime, kind: str) -> None:
    """`reply` is a reply that does not count as a response."""
    ticket.agenda.moments.append((timestamp(now), kind))


def note_field(ticket: Ticket, time: str, name: str, value: Any) -> None:
    """Call it before the field changes."""
    if name not in WORKFLOW_FIELDS:
        return
    history = ticket.field_history
    if (name in ticket.reported or name in ticket.agenda.written) and not any(one[1] == name for one in history):
        # The ticket was stored before histories were kept. Its value has stood all along, and past its newest message.
        for since in ("", *(ticket.message.stamp[:1] if ticket.message else ())):
            insort(history, (since, name, ticket.fields().get(name)), key=itemgetter(0))
    insort(history, (time, name, value), key=itemgetter(0))


def read_timers(ticket: Ticket, policy: Policy, fields: Mapping[str, object], now: datetime) -> Clocks:
    clocks = Clocks()
    for name, timer in policy.timers.items():
        due = timer_due(ticket, timer, fields)
        clocks.timers[name] = due is not None and due <= now
        if due is not None and due > now:
            clocks.changes_at.append(due)
    return clocks


def timer_due(ticket: Ticket, timer: Timer, fields: Mapping[str, object]) -> datetime | None:
    """Only the time in which the ticket matched `while` counts. None while it does not match."""
    since = _since(ticket, timer)
    if not (since and _matches(timer, fields)):
        return None
    try:
        due = datetime.fromisoformat(since) + timer.after
        for start, end in _pauses(ticket, timer, fields):
            if end > since and (paused := datetime.fromisoformat(max(start, since))) < due:
                due += datetime.fromisoformat(end) - paused
    except OverflowError:
        return None
    return due


def _matches(timer: Timer, fields: Mapping[str, object]) -> bool:
    return all(not allowed or fields.get(key) in allowed for key, allowed in timer.during)


def _pauses(ticket: Ticket, timer: Timer, fields: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """The spans in which the ticket did not match, oldest first."""
    changes = [change for change in ticket.field_history if getattr(timer.during, change[1])]
    if any(name == "status" for _, name, _ in changes):
        messages = [(time, "status", _REOPENS) for time, kind in ticket.timeline if kind == "customer"]
        changes = sorted([*messages, *changes], key=itemgetter(0))
    newest = {name: index for index, (_, name, _) in enumerate(changes)}
    then: dict[str, Any] = {**fields, **{name: _UNTIL_SET.get(name) for name in newest}}
    start = ""
    for index, (time, name, value) in enumerate(changes):
        if not _matches(timer, then):
            yield start, time
        if (name, value) == ("status", _REOPENS):
            value = "open" if then[name] in ("pending", "solved") else then[name]
        # The newest change may have been overruled, or only simulated.
        then[name], start = fields.get(name) if index == newest[name] else value, time


def read_sla(clocks: Clocks, ticket: Ticket, policy: Policy, facts: Facts, now: datetime) -> None:
    """The SLA that applies now is measured over the whole history, so changing it mid-ticket loses no time."""
    clocks.sla, targets = sla_of(policy, facts, [*ticket.timeline, *ticket.agenda.moments], now)
    for target, clock in targets.items():
        clocks.targets[target] = clock.state
        if clock.due:
            clocks.due[target] = clock.due
        if clock.changes_at:
            clocks.changes_at.append(clock.changes_at)


def facts_change_at(policy: Policy, scope: Scope) -> list[datetime]:
    """When the passing of days will change a fact. Nothing is owed to a solved ticket for growing old."""
    if not (facts := dated_facts(policy)) or scope["ticket"]["status"] in ("solved", "closed"):
        return []
    return [at for fact in facts if fact.expr and (at := next_change(fact.expr, scope, fact.values))]


@lru_cache(maxsize=256)
def dated_facts(policy: Policy) -> list[Fact]:
    return [fact for fact in policy.facts.values() if fact.expr and reads_the_clock(fact.expr)]


def sla_of(
    policy: Policy, facts: Facts, moments: Iterable[tuple[str, str]], now: datetime
) -> tuple[str | None, dict[str, Clock]]:
    sla = next((sla for sla in policy.slas if holds(sla.when, facts)), None)
    timeline = [(datetime.fromisoformat(time), kind) for time, kind in sorted(moments) if kind != "reply"]
    return sla.name if sla else None, sla_clocks(timeline, sla, _working_time(policy, sla and sla.calendar), now)


@lru_cache(maxsize=256)
def _working_time(policy: Policy, calendar: str | None) -> WorkingTime:
    return WorkingTime(policy.calendars[calendar] if calendar else None)


def _since(ticket: Ticket, timer: Timer) -> str | None:
    if timer.since == "agent_message":
        moments = (*ticket.timeline, *ticket.agenda.moments)
        return max((time for time, kind in moments if kind in ("response", "reply")), default=None)
    stamp = ticket.created if timer.since == "created" else ticket.message and ticket.message.stamp
    return stamp[0] if stamp else None
