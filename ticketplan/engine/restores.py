"""After a restore, the database has forgotten the writes made since its backup. None of them may be made again."""

from datetime import datetime, timedelta

from ticketplan.actions.kinds import Call
from ticketplan.domain.agent_state import PendingCall
from ticketplan.domain.controls import Controls
from ticketplan.domain.keys import key_of, timestamp
from ticketplan.engine.context import TicketContext

REASON = "the database was restored from a backup, which may be older than this write"
TIME_TO_CATCH_UP = timedelta(days=7)


def is_catching_up(controls: Controls, now: datetime) -> bool:
    """Whether events that the restore lost are still expected."""
    return controls.restored_at is not None and not controls.caught_up and now < controls.restored_at + TIME_TO_CATCH_UP


def doubt_about(ctx: TicketContext, intent: PendingCall, kind: Call) -> str | None:
    """Names the write, unless it cannot have been made in the time that the restore lost."""
    ticket, restored_at, catching_up = ctx.ticket, ctx.controls.restored_at, is_catching_up(ctx.controls, ctx.now)
    if restored_at is None or intent.echoed or not kind.writes or kind.tells_staff:
        return None
    # A field may be set twice. A text answers the newest message; any other write may follow from the first.
    if intent.edit is not None and not (catching_up and intent.edit.get("text")):
        return None
    cause = ticket.message.stamp if intent.edit is not None and ticket.message else ticket.created
    is_new = cause is not None and cause[0] >= timestamp(restored_at) and not ticket.undated
    # Another ticket may have used the `once` key, and be lost with it.
    is_shared = intent.once and ctx.call_of(intent)[0].once is not False
    # Looking costs nobody's time, so it goes on until someone says that all is caught up with.
    looks = kind.can_read_back and intent.edit is None and not ctx.controls.caught_up
    # An older ticket stays in doubt for good: its step may have waited for an approval that is given anew weeks later.
    if is_new and not (is_shared and (catching_up or looks)):
        return None
    doubt = key_of(timestamp(restored_at), intent.action, intent.fingerprint or intent.key)
    return None if doubt in ticket.found_unmade else doubt


def note_unmade(ctx: TicketContext, intent: PendingCall) -> None:
    if intent.after_restore:
        ctx.ticket.found_unmade.append(intent.after_restore)
        intent.after_restore = None


def can_look_for(intent: PendingCall, kind: Call) -> bool:
    """A helpdesk's text is found by its key, and the first one's key is lost."""
    return kind.can_read_back and not (intent.after_restore and intent.edit is not None)
