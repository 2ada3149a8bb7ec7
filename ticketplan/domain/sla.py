"""A ticket's SLA clocks, worked out afresh from what happened to it and when."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from ticketplan.domain.calendars import OutOfReach, Stretch, WorkingTime
from ticketplan.planner.policy.schedules import TARGETS, Sla

Moment = tuple[datetime, str]
"""When something happened, and which of KINDS it was."""

State = Literal["none", "running", "paused", "warning", "breached", "met"]

KINDS = ("created", "customer", "response", "running", "pending", "solved")


@dataclass(frozen=True)
class Clock:
    state: State = "none"
    """`breached` only while the work is owed and the clock runs. A target that was finished late is `none`."""
    due: datetime | None = None
    """When the time runs out or ran out. Only a clock that is running, warning or breached has one."""
    changes_at: datetime | None = None
    """The next moment at which the state changes by time alone."""
    missed: bool = False
    """Whether the time ever ran out on this ticket, whatever the state is now. For reports."""


@dataclass
class _Cycle:
    """One thing that the customer is owed, and when its clock ran."""

    runs: list[Stretch] = field(default_factory=list)
    running_since: datetime | None = None
    done_at: datetime | None = None
    dropped_at: datetime | None = None
    """The ticket was solved without it."""

    def follow(self, status: str, at: datetime) -> None:
        runs = status == "running" and self.done_at is None
        if runs:
            self.running_since = self.running_since or at
        elif self.running_since:
            self.runs.append(Stretch(self.running_since, at))
            self.running_since = None
        self.dropped_at = (self.dropped_at or at) if status == "solved" else None


def sla_clocks(timeline: Sequence[Moment], sla: Sla | None, time: WorkingTime, now: datetime) -> dict[str, Clock]:
    """The clock of each of TARGETS.

    A moment later than `now` has happened all the same, so it starts or stops a clock at once, as of its own time.
    Only `now` can make a clock warn or breach.
    """
    clocks = dict.fromkeys(TARGETS, Clock())
    if sla is None or not timeline:
        return clocks
    for name, cycles in zip(TARGETS, _cycles(timeline), strict=True):
        if cycles and (target := getattr(sla, name)):
            each = [_clock(cycle, target, sla.warn_at, time, now.astimezone(UTC)) for cycle in cycles]
            clocks[name] = replace(each[-1], missed=any(clock.missed for clock in each))
    return clocks


def _cycles(timeline: Sequence[Moment]) -> tuple[list[_Cycle], list[_Cycle], list[_Cycle]]:
    first, resolution = _Cycle(), _Cycle()
    later: list[_Cycle] = []
    unanswered: _Cycle | None = None
    status = "running"
    for at, kinds in _together(timeline):
        # Of things that happen together, a status outranks the message that came with it, and a reply answers it.
        if stopped := kinds & {"solved", "pending"}:
            status = "solved" if "solved" in stopped else "pending"
        elif kinds & {"running", "customer"}:
            status = "running"
        if "customer" in kinds and first.done_at and not unanswered:
            later.append(unanswered := _Cycle())
        resolution.done_at = (resolution.done_at or at) if status == "solved" else None
        resolution.follow(status, at)
        for cycle in filter(None, (first, unanswered)):
            if "response" in kinds:
                cycle.done_at = cycle.done_at or at
            cycle.follow(status, at)
        if "response" in kinds or status == "solved":
            unanswered = None
    return [first], later, [resolution]


def _together(timeline: Sequence[Moment]) -> Iterator[tuple[datetime, set[str]]]:
    by_time: dict[datetime, set[str]] = {}
    for at, kind in timeline:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is not one of {', '.join(KINDS)}.")
        by_time.setdefault(at.astimezone(UTC), set()).add(kind)
    return ((at, by_time[at]) for at in sorted(by_time))


def _clock(cycle: _Cycle, target: timedelta, warn_at: float | None, time: WorkingTime, now: datetime) -> Clock:
    due = _used_up(cycle, target, time)
    if ended := cycle.done_at or cycle.dropped_at:
        late = due is not None and due < ended
        return Clock("met" if cycle.done_at and not late else "none", missed=late)
    if cycle.running_since is None:
        return Clock("paused", missed=due is not None)
    if due and due <= now:
        return Clock("breached", due, missed=True)
    warns = _used_up(cycle, target * warn_at, time) if warn_at else None
    if warns and warns <= now:
        return Clock("warning", due, due)
    return Clock("running", due, warns or due)


def _used_up(cycle: _Cycle, left: timedelta, time: WorkingTime) -> datetime | None:
    """When the clock has run for this long. None if it stopped before that."""
    # A time stamp in the year 9999 is a helpdesk's mistake, and must not stop the ticket's other work.
    with suppress(OutOfReach):
        for start, end in cycle.runs:
            used = time.between(start, end, at_most=left)
            if used == left:
                return time.add(start, left)
            left -= used
        if cycle.running_since:
            return time.add(cycle.running_since, left)
    return None
