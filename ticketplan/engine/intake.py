"""Takes an event into its ticket, and sets the ticket moving."""

from datetime import datetime

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry, Posted
from ticketplan.domain import stamps
from ticketplan.domain.events import Changes, Created, Event, Message, Said, Stamp
from ticketplan.domain.field_groups.helpdesk import NEVER
from ticketplan.domain.field_groups.messages import CustomerText
from ticketplan.domain.fold import changed_fields, fold, is_echo, is_public
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.keys import key_of, timestamp
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.receipts import is_only_thanks, note_thanks, receipt_of
from ticketplan.engine.extraction import ask_to_read
from ticketplan.engine.restores import is_catching_up


def stamp_for(ctx: TicketContext, event: Event, arrival: datetime | None = None) -> Stamp:
    return _place(ctx, event, arrival).stamp


def take_event(ctx: TicketContext, event: Event, arrival: datetime | None = None) -> Stamp | None:
    """Call `wake` once the ticket's events are all in. None if this one says nothing new."""
    ticket, data, placed = ctx.ticket, event.data, _place(ctx, event, arrival)
    stamp = placed.stamp
    stamps.remember(ticket, placed, ctx.now)
    crossed = stamps.may_have_crossed(ticket, placed)
    thanks, revision = isinstance(data, Message) and is_only_thanks(ctx, data), ticket.text_revision
    news = fold(ticket, event, stamp, ctx.playbook.policy, only_thanks=thanks)
    if ticket.text_revision != revision and isinstance(data, Created | Message):
        ticket.unread[-1].receipt = receipt_of(ctx, data, stamp, arrival or ctx.now, event.subject)
    elif thanks and news:
        note_thanks(ctx)
    # A change whose date is in doubt may be as new as its arrival.
    for name, (at, value) in ticket.disputed.items():
        if at[1:] == stamp[1:]:
            ticket.disputed[name] = max(at, (timestamp(arrival or ctx.now), *at[1:])), value
    if crossed and ticket.message and ticket.message.stamp == stamp:
        again = CustomerText(stamp=crossed.stamp, text=crossed.text, or_at=stamps.just_after(stamp, crossed.stamp))
        again.receipt = next((text.receipt for text in ticket.unread if text.stamp == crossed.stamp), None)
        ticket.unread = [*(text for text in ticket.unread if text.stamp != crossed.stamp), again]
    if is_catching_up(ctx.controls, ctx.now) and not placed.is_stated:
        ticket.undated = True
    author = data.author
    # Our own writes and other machines' begin no new turn, or two of them could undo each other for ever.
    if news and author and author.role != "system" and not (isinstance(data, Said) and data.by_a_machine):
        ticket.steps_this_turn = 0
    helpdesk = ctx.controls.helpdesks.get(ticket.source)
    if helpdesk and ticket.live and ticket.created and not ticket.handed_back:
        began = max(ticket.created, ticket.message.stamp if ticket.message else NEVER)[0]
        ticket.backlog = ticket.backlog or (began < timestamp(helpdesk.cut_over) and not ticket.agenda.done)
    if news and isinstance(data, Said) and data.bounces:
        _take_bounces(ctx, data, stamp)
    ctx.record(entry := _entry(event, stamp, ctx, news=news))
    if thanks:
        entry.data["only_thanks"] = True
    if isinstance(data, Message) and is_echo(data):
        _confirm(ctx, str(data.key))
    return stamp if news else None


def start_live(ctx: TicketContext) -> None:
    """A live event has come for a ticket that only dry runs have seen. Nothing that they brought or simulated stays."""
    dry = ctx.ticket
    ctx.ticket = Ticket(source=dry.source, subject=dry.subject, text_revision=dry.text_revision)
    ctx.record(Entry("went_live", {"undone": dry.agenda.done, "backlog": False, "afresh": True}))


def wake(ctx: TicketContext, *, new_text: bool) -> None:
    """Whatever was planned is void now."""
    ticket = ctx.ticket
    ticket.course = None
    if new_text:
        ticket.steps_this_turn = 0
    being_read = ticket.work is not None and not ticket.notifying and ticket.unread and not new_text
    if _may_move(ticket) and not being_read and not ask_to_read(ctx):
        ctx.schedule(Job(Queue.DECIDE))


def nudge(ctx: TicketContext) -> None:
    """Its wake time has come, or its turn has come. This touches no policy, so that no ticket can hold up the clock."""
    ticket = ctx.ticket
    if _may_move(ticket) and not (ticket.work and ticket.unread):
        ticket.course, ticket.steps_this_turn = None, 0
        ctx.schedule(Job(Queue.DECIDE))


def _place(ctx: TicketContext, event: Event, arrival: datetime | None) -> stamps.Placed:
    return stamps.place(ctx.ticket, event, arrival or ctx.now)


def _take_bounces(ctx: TicketContext, data: Said, stamp: Stamp) -> None:
    """A reply that did not arrive has answered nobody."""
    ticket = ctx.ticket
    for bounce in data.bounces if ticket.live else ():
        if bounce.permanent:
            ctx.tenant_state.note_bounce(bounce.address)
    is_sending = ticket.intent and ticket.intent.edit and ticket.intent.edit.get("public")
    if (is_sending or any(kind in ("reply", "response") for _, kind in ticket.real_agenda.moments)) and ticket.message:
        ticket.unanswered_since = ticket.unanswered_since or stamp[0]
        if ticket.agenda.handed_off != "bounced":
            ticket.hand_off_due = "bounced"


def _may_move(ticket: Ticket) -> bool:
    """An open call outlives its plan, and is settled first."""
    asleep = ticket.erased and ticket.message is None and not ticket.unread
    stopped = ticket.parked or (ticket.is_inactive and not ticket.ended_async_step) or ticket.created is None
    return not (asleep or stopped or (ticket.intent and ticket.intent.open))


def _confirm(ctx: TicketContext, key: str) -> None:
    """Our own write has come back, perhaps before its outcome, or in place of an answer that got lost."""
    ticket, intent = ctx.ticket, ctx.ticket.intent
    if intent is None or not intent.open or intent.key != key:
        return
    intent.echoed = True
    if intent.lease_until is None:
        if ticket.parked:
            ticket.parked = None
            ctx.record(Entry("unparked", {"how": "echo", "by": ticket.source}))
        intent.forgiven = intent.tries
        ctx.schedule_call(ctx.call_of(intent)[0])


def _entry(event: Event, stamp: Stamp, ctx: TicketContext, *, news: bool) -> Entry:
    data = event.data
    role = data.author.role if data.author else None
    facts: payloads.Event = {
        "event": key_of(event.source, event.id),
        "type": event.type,
        "at": stamp[0],
        "role": role,
        "revision": ctx.ticket.text_revision,
        "live": ctx.ticket.live,
    }
    if isinstance(data, Changes):
        facts["fields"] = sorted({name.partition(".")[0] for name in changed_fields(data)})
    if not news:
        facts["known"] = "echo" if is_echo(data) else "copy" if isinstance(data, Said) else "snapshot"
    if event.time and timestamp(event.time) != stamp[0]:
        facts["dated"] = timestamp(event.time)
    if ctx.ticket.backlog:
        facts["backlog"] = True
    if event.subject != ctx.ticket.subject:
        facts["sent_to"] = event.subject
    posted = None
    if isinstance(data, Created | Message):
        public = is_public(ctx.ticket, data)
        facts |= {"public": public, "automatic": data.by_a_machine}
        facts |= {"bounce": True} if data.bounces else {}
        if news:
            posted = Posted(data.author.role, public, data.body or "", datetime.fromisoformat(stamp[0]))
    return Entry("event", facts, {"id": event.id} | data.model_dump(mode="json", exclude_unset=True), posted)
