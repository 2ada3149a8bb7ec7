"""Tells staff that a ticket needs them. Notices go out when the ticket has nothing else to do, so none holds it up."""

from dataclasses import replace
from datetime import datetime, timedelta

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.field_groups.staff import Notice
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.pace import Pace
from ticketplan.engine.context import TicketContext

TIMEOUT = 10.0
ATTEMPTS = 300
"""They last for at least three days."""

_LEASE = timedelta(seconds=TIMEOUT + 2)
_LONGEST_BACKOFF = 900
_FORGIVEN_TO_A_STEP = 12
_THROTTLED = "HTTP 429"


def begin_notice(ctx: TicketContext) -> Notice | None:
    """Commit this, send the notice, then `settle_notice`."""
    ticket = ctx.ticket
    for notice in [one for one in ticket.notices if one.lease_until and one.lease_until <= ctx.now]:
        _end(ctx, notice, Outcome.unknown("the worker stopped during the call"))
    for notice in [one for one in ticket.notices if one.due is None or one.due <= ctx.now]:
        notice.not_before = _take_turn(ctx, notice.connection)
        if notice.not_before is None:
            notice.tries += 1
            notice.lease_until = ctx.now + _LEASE
            ctx.schedule(Job(Queue.EFFECTS, {"notice": True}, held_until=notice.lease_until))
            ticket.notifying = True
            return notice
    ctx.rest()
    return None


def settle_notice(ctx: TicketContext, notice_id: str, outcome: Outcome) -> None:
    """The lists of approvals and questions are the safety net for one that does not arrive."""
    ticket = ctx.ticket
    notice = next((one for one in ticket.notices if one.id == notice_id and one.lease_until), None)
    if notice is None:
        return
    notice.lease_until = None
    if outcome.reason == _THROTTLED:
        notice.tries -= 1
    if outcome.status == "unknown" and _is_down(ctx, notice.connection, outcome):
        outcome = replace(outcome, status="retry")
    again_at = _note_outcome(ctx, notice.connection, outcome, notice.tries)
    if again_at and notice.tries < ATTEMPTS:
        notice.not_before, ctx.touched = again_at, True
    else:
        _end(ctx, notice, outcome)
    if ticket.notifying:
        ctx.rest()


def pace_step(ctx: TicketContext, intent: PendingCall, connection: str, outcome: Outcome) -> Outcome:
    """For a `notify` step. The customer waits behind it, so a failure soon counts as a try again."""
    again_at = _note_outcome(ctx, connection, outcome, 0 if outcome.reason == _THROTTLED else intent.tries)
    if again_at is None:
        return outcome
    if outcome.reason == _THROTTLED or intent.tries <= _FORGIVEN_TO_A_STEP:
        intent.forgiven = min(intent.tries, intent.forgiven + 1)
    return replace(outcome, retry_after=(again_at - ctx.now).total_seconds())


def _end(ctx: TicketContext, notice: Notice, outcome: Outcome) -> None:
    ctx.ticket.notices.remove(notice)
    data: payloads.Notice = {
        "about": notice.about,
        "connection": notice.connection,
        "outcome": outcome.status,
        "try": notice.tries,
    }
    ctx.record(Entry("notice", data, {"error": outcome.reason} if outcome.reason else None))


def _is_down(ctx: TicketContext, connection: str, outcome: Outcome) -> bool:
    """Then the notice has hardly gone out. After one lost answer it may well have, and is not sent again."""
    pace = _pace(ctx, connection)
    return outcome.reason.startswith("HTTP 5") or bool(pace and pace.failing_since)


def _take_turn(ctx: TicketContext, connection: str) -> datetime | None:
    if (pace := _pace(ctx, connection)) is None:
        return None
    later = pace.take_turn(ctx.now)
    ctx.tenant_state.set_breaker(_name(connection), pace)
    return later


def _note_outcome(ctx: TicketContext, connection: str, outcome: Outcome, tries: int) -> datetime | None:
    """When to send the message again, if its outcome is retry."""
    again_at = None
    if outcome.status in ("retry", "unknown"):
        ctx.tenant_state.lock()
        pace = _pace(ctx, connection) or Pace(free_at=ctx.now, last_turn=ctx.now)
        pace.pause(ctx.now, timedelta(seconds=min(3600, outcome.retry_after)))
        if outcome.status == "retry":
            backoff = timedelta(seconds=min(_LONGEST_BACKOFF, 2 ** (tries - 1)))
            again_at = max(pace.join_queue(), ctx.now + backoff)
        ctx.tenant_state.set_breaker(_name(connection), pace)
    elif known := _pace(ctx, connection):
        known.failing_since = None
        ctx.tenant_state.set_breaker(_name(connection), None if known.is_over(ctx.now) else known)
    return again_at


def _pace(ctx: TicketContext, connection: str) -> Pace | None:
    """Under the tenant's lock, which is not taken for a connection that has had no trouble."""
    if ctx.tenant_state.breaker(_name(connection)) is None:
        return None
    ctx.tenant_state.lock()
    stored = ctx.tenant_state.breaker(_name(connection))
    return Pace.model_validate(stored.model_dump()) if stored else None


def _name(connection: str) -> str:
    return f"pace of {connection}"
