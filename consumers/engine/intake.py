"""Takes an event into its ticket, and sets the ticket moving."""

from datetime import datetime, timedelta

from audit.records import Entry, Posted
from consumers.engine.case import Case
from consumers.engine.modes import end_simulation
from consumers.engine.reading import ask_to_read
from consumers.engine.restores import is_catching_up
from tickets.events import Changes, Created, Event, Message, Said, Stamp
from tickets.folding import changed_fields, fold, is_echo, is_public, stamp_of
from tickets.keys import key_of, timestamp
from tickets.ticket import NEVER, Ticket
from tickets.work import Queue, Work

_CLOCKS_MAY_DIFFER = timedelta(hours=1)


def stamp_for(case: Case, event: Event) -> Stamp:
    # Events with no time keep the order of their arrival, also within one batch.
    stamp = stamp_of(event, case.now + timedelta(microseconds=len(case.entries)))
    newest, horizon = case.ticket.message, timestamp(case.now + _CLOCKS_MAY_DIFFER)
    if isinstance(event.data, Said) and newest and stamp[0] < horizon < newest.stamp[0]:
        # After one message from a sender whose clock is wrong, every later one would pass for an old one.
        return newest.stamp[0], stamp[1], f"{newest.stamp[2]} {stamp[2]}"[-2000:]
    return stamp


def take_event(case: Case, event: Event) -> Stamp | None:
    """Call `wake` once the ticket's events are all in. None if this one says nothing new."""
    ticket, data, stamp = case.ticket, event.data, stamp_for(case, event)
    news = fold(ticket, event, stamp, case.playbook.policy)
    if is_catching_up(case.controls, case.now) and not (event.time and "time" in event.model_fields_set):
        ticket.undated = True
    author = data.author
    # Our own writes and other machines' begin no new turn, or two of them could undo each other for ever.
    if news and author and author.role != "system" and not (isinstance(data, Said) and data.by_a_machine):
        ticket.steps_this_turn = 0
    helpdesk = case.controls.helpdesks.get(ticket.source)
    if helpdesk and ticket.live and ticket.created and not ticket.handed_back:
        began = max(ticket.created, ticket.message.stamp if ticket.message else NEVER)[0]
        ticket.backlog = ticket.backlog or (began < timestamp(helpdesk.cut_over) and not ticket.agenda.done)
    for bounce in data.bounces if isinstance(data, Said) and ticket.live else ():
        if bounce.permanent:
            case.commons.note_bounce(bounce.address)
    case.record(_entry(event, stamp, case, news=news))
    if isinstance(data, Message) and is_echo(data):
        _confirm(case, str(data.key))
    return stamp if news else None


def set_terms(case: Case, *, live: bool, policy: str | None) -> bool:
    """Whether they have changed."""
    ticket = case.ticket
    changed = (ticket.live, ticket.pinned_policy) != (live, policy)
    ticket.live, ticket.pinned_policy = live, policy
    if live and not case.in_shadow:
        end_simulation(case)
    return changed


def wake(case: Case, *, new_text: bool) -> None:
    """Whatever was planned is void now."""
    ticket = case.ticket
    ticket.course = None
    if new_text:
        ticket.steps_this_turn = 0
    being_read = ticket.work is not None and not ticket.notifying and ticket.unread and not new_text
    if _may_move(ticket) and not being_read and not ask_to_read(case):
        case.schedule(Work(Queue.DECIDE))


def nudge(case: Case) -> None:
    """Its alarm has rung, or its turn has come. This touches no policy, so that no ticket can hold up the clock."""
    ticket = case.ticket
    if _may_move(ticket) and not (ticket.work and ticket.unread):
        ticket.course, ticket.steps_this_turn = None, 0
        case.schedule(Work(Queue.DECIDE))


def _may_move(ticket: Ticket) -> bool:
    """An open call outlives its plan, and is settled first."""
    asleep = ticket.erased and ticket.message is None and not ticket.unread
    stopped = ticket.parked or (ticket.let_go and not ticket.ended_mission) or ticket.created is None
    return not (asleep or stopped or (ticket.intent and ticket.intent.open))


def _confirm(case: Case, key: str) -> None:
    """Our own write has come back, perhaps before its outcome, or in place of an answer that got lost."""
    ticket, intent = case.ticket, case.ticket.intent
    if intent is None or not intent.open or intent.key != key:
        return
    intent.echoed = True
    if intent.lease_until is None:
        if ticket.parked:
            ticket.parked = None
            case.record(Entry("unparked", {"how": "echo", "by": ticket.source}))
        intent.forgiven = intent.tries
        case.schedule_call(case.call_of(intent)[0])


def _entry(event: Event, stamp: Stamp, case: Case, *, news: bool) -> Entry:
    data = event.data
    role = data.author.role if data.author else None
    facts: dict[str, object] = {
        "event": key_of(event.source, event.id),
        "type": event.type,
        "at": stamp[0],
        "role": role,
        "revision": case.ticket.text_revision,
        "live": case.ticket.live,
    }
    if isinstance(data, Changes):
        facts["fields"] = sorted({name.partition(".")[0] for name in changed_fields(data)})
    if not news:
        facts["known"] = "echo" if is_echo(data) else "copy" if isinstance(data, Said) else "snapshot"
    if case.ticket.backlog:
        facts["backlog"] = True
    if event.subject != case.ticket.subject:
        facts["sent_to"] = event.subject
    posted = None
    if isinstance(data, Created | Message):
        public = is_public(case.ticket, data)
        facts |= {"public": public, "automatic": data.by_a_machine} | ({"bounce": True} if data.bounces else {})
        if news:
            posted = Posted(data.author.role, public, data.body or "", datetime.fromisoformat(stamp[0]))
    return Entry("event", facts, {"id": event.id} | data.model_dump(mode="json", exclude_unset=True), posted)
