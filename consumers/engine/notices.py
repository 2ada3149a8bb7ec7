"""Tells staff that a ticket needs them. Notices go out when the ticket has nothing else to do, so none holds it up."""

from dataclasses import replace
from datetime import datetime, timedelta

from audit.records import Entry
from consumers.engine.case import Case
from tickets.agenda import Intent
from tickets.outcomes import Outcome
from tickets.pace import Pace
from tickets.ticket import Notice
from tickets.work import Queue, Work

TIMEOUT = 10.0
ATTEMPTS = 300
"""They last for at least three days."""

_LEASE = timedelta(seconds=TIMEOUT + 2)
_LONGEST_BACKOFF = 900
_FORGIVEN_TO_A_STEP = 12
_THROTTLED = "HTTP 429"


def begin_notice(case: Case) -> Notice | None:
    """Commit this, send the notice, then `settle_notice`."""
    ticket = case.ticket
    for notice in [one for one in ticket.notices if one.lease_until and one.lease_until <= case.now]:
        _end(case, notice, Outcome.unknown("the worker stopped during the call"))
    for notice in [one for one in ticket.notices if one.due is None or one.due <= case.now]:
        notice.not_before = _take_turn(case, notice.connection)
        if notice.not_before is None:
            notice.tries += 1
            notice.lease_until = case.now + _LEASE
            case.schedule(Work(Queue.EFFECTS, {"notice": True}, held_until=notice.lease_until))
            ticket.notifying = True
            return notice
    case.rest()
    return None


def settle_notice(case: Case, notice_id: str, outcome: Outcome) -> None:
    """The lists of approvals and questions are the safety net for one that does not arrive."""
    ticket = case.ticket
    notice = next((one for one in ticket.notices if one.id == notice_id and one.lease_until), None)
    if notice is None:
        return
    notice.lease_until = None
    if outcome.reason == _THROTTLED:
        notice.tries -= 1
    if outcome.status == "unknown" and _is_down(case, notice.connection, outcome):
        outcome = replace(outcome, status="retry")
    again_at = _note_outcome(case, notice.connection, outcome, notice.tries)
    if again_at and notice.tries < ATTEMPTS:
        notice.not_before, case.touched = again_at, True
    else:
        _end(case, notice, outcome)
    if ticket.notifying:
        case.rest()


def pace_step(case: Case, intent: Intent, connection: str, outcome: Outcome) -> Outcome:
    """For a `notify` step. The customer waits behind it, so a failure soon counts as a try again."""
    again_at = _note_outcome(case, connection, outcome, 0 if outcome.reason == _THROTTLED else intent.tries)
    if again_at is None:
        return outcome
    if outcome.reason == _THROTTLED or intent.tries <= _FORGIVEN_TO_A_STEP:
        intent.forgiven = min(intent.tries, intent.forgiven + 1)
    return replace(outcome, retry_after=(again_at - case.now).total_seconds())


def _end(case: Case, notice: Notice, outcome: Outcome) -> None:
    case.ticket.notices.remove(notice)
    data = {"about": notice.about, "connection": notice.connection, "outcome": outcome.status, "try": notice.tries}
    case.record(Entry("notice", data, {"error": outcome.reason} if outcome.reason else None))


def _is_down(case: Case, connection: str, outcome: Outcome) -> bool:
    """Then the notice has hardly gone out. After one lost answer it may well have, and is not sent again."""
    pace = _pace(case, connection)
    return outcome.reason.startswith("HTTP 5") or bool(pace and pace.failing_since)


def _take_turn(case: Case, connection: str) -> datetime | None:
    if (pace := _pace(case, connection)) is None:
        return None
    later = pace.take_turn(case.now)
    case.commons.set_breaker(_name(connection), pace)
    return later


def _note_outcome(case: Case, connection: str, outcome: Outcome, tries: int) -> datetime | None:
    """When to send the message again, if its outcome is retry."""
    again_at = None
    if outcome.status in ("retry", "unknown"):
        case.commons.lock()
        pace = _pace(case, connection) or Pace(free_at=case.now, last_turn=case.now)
        pace.pause(case.now, timedelta(seconds=min(3600, outcome.retry_after)))
        if outcome.status == "retry":
            backoff = timedelta(seconds=min(_LONGEST_BACKOFF, 2 ** (tries - 1)))
            again_at = max(pace.join_queue(), case.now + backoff)
        case.commons.set_breaker(_name(connection), pace)
    elif known := _pace(case, connection):
        known.failing_since = None
        case.commons.set_breaker(_name(connection), None if known.is_over(case.now) else known)
    return again_at


def _pace(case: Case, connection: str) -> Pace | None:
    """Under the tenant's lock, which is not taken for a connection that has had no trouble."""
    if case.commons.breaker(_name(connection)) is None:
        return None
    case.commons.lock()
    stored = case.commons.breaker(_name(connection))
    return Pace.model_validate(stored.model_dump()) if stored else None


def _name(connection: str) -> str:
    return f"pace of {connection}"
