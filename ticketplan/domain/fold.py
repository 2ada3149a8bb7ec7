"""Folds events into a ticket. Their stamps decide, and where those are in doubt the ticket notes that."""

from typing import Any

from ticketplan.domain.clocks import MOMENT_OF_STATUS, note_event, note_field
from ticketplan.domain.events import Author, Changes, Created, Event, Message, Said, Stamp, Updated
from ticketplan.domain.field_groups.messages import CustomerMessage, CustomerText
from ticketplan.domain.keys import digest, key_of
from ticketplan.domain.results import expire_at_message
from ticketplan.domain.senders import note_sender
from ticketplan.domain.snapshots import compare, same_value
from ticketplan.domain.stamps import is_history, just_after, may_be_later
from ticketplan.domain.strangers import name_key, note_voice
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.planner.policy.model import Policy

_CLEARABLE = ("team", "assignee")
_MOST_RECIPIENTS = 100


def fold(ticket: Ticket, event: Event, stamp: Stamp, policy: Policy, *, only_thanks: bool = False) -> bool:
    """False if the event says nothing new: it is an echo, a copy of a message, or a snapshot of what was known.

    A message that is `only_thanks` begins no turn.
    """
    data = event.data
    if isinstance(data, Said):
        ticket.recipients = sorted({*ticket.recipients, *map(fold_address, data.to)})[:_MOST_RECIPIENTS]
        if is_echo(data) or _is_copy(ticket, data) or _repeats_the_agent(ticket, data):
            return False
    if isinstance(data, Updated) and data.cc is not None and (ticket.cc is None or stamp > ticket.cc[0]):
        ticket.cc = stamp, [name_key(name) for name in data.cc]
    if isinstance(data, Updated) and data.snapshot:
        changed, confirmed = compare(ticket, changed_fields(data), stamp)
        _change_fields(ticket, confirmed, stamp, None)
        _change_fields(ticket, changed, stamp, data.author if ticket.created else None)
        ticket.latest, disputed = max(ticket.latest, stamp), set(ticket.disputed)
        _dispute(ticket, changed_fields(data), stamp)
        return bool(changed) or disputed != set(ticket.disputed)
    ticket.latest = max(ticket.latest, stamp)
    if isinstance(data, Updated):
        _change_fields(ticket, changes := changed_fields(data), stamp, data.author)
        _dispute(ticket, changes, stamp)
    elif isinstance(data, Created):
        _change_fields(ticket, changed_fields(data), stamp, None)
        _create(ticket, data, stamp, policy)
    elif isinstance(data, Message) and not (data.by_a_machine or only_thanks):
        if data.author.role == "customer":
            _hear(ticket, stamp, data.body, data, policy)
        # A reply from a paired phone has no sender. Whatever goes out and is neither ours nor automatic is a person's.
        elif is_public(ticket, data) or (data.public and ticket.created is None):
            note_event(ticket, stamp[0], "response")
            _note_person(ticket, stamp, answers=True)
            ticket.taken_over |= stamp[0] > ticket.handed_back or _is_doubtful(ticket, stamp, ticket.latest)
    return True


def is_public(ticket: Ticket, data: Created | Message) -> bool:
    if isinstance(data, Created):
        # A colleague's mail that nobody vouches for counts as a customer's, and may yet not be for the requester.
        if (mail := data.mail_headers) and mail.from_us and ticket.requester_email:
            return ticket.requester_email in (data.author.email, *mail.outsiders)
        return not data.is_a_note
    return data.public and (data.audience is None or ticket.requester_email in set(map(fold_address, data.audience)))


def is_echo(data: object) -> bool:
    """A customer who quotes our key has still written."""
    return isinstance(data, Message) and data.key is not None and data.author.role != "customer"


def changed_fields(changes: Changes) -> dict[str, Any]:
    named = {
        name: getattr(changes, name)
        for name in ("title", "status", "priority", "team", "assignee", "tags")
        if getattr(changes, name) is not None or (name in _CLEARABLE and name in changes.model_fields_set)
    }
    return named | {f"fields.{name}": value for name, value in (changes.fields or {}).items()}


def requester_of(data: Created) -> dict[str, Any]:
    """What a new ticket says about its customer. Staff who open a ticket for someone are not that someone."""
    author = data.author if data.author.role == "customer" else Author()
    return author.model_dump(include={"id", "email", "name"}, exclude_none=True) | (data.requester or {})


def _is_copy(ticket: Ticket, data: Said) -> bool:
    if data.message_id is None:
        return False
    key = key_of("message", data.message_id)
    if key not in ticket.message_ids:
        ticket.message_ids.append(key)
        return False
    return ticket.created is not None or not isinstance(data, Created)


def _repeats_the_agent(ticket: Ticket, data: Said) -> bool:
    """A producer that sends our reply back without its key has not had a person answer."""
    said = ticket.agenda.last_reply
    return isinstance(data, Message) and data.author.role != "customer" and said == digest(data.body.strip())


def _change_fields(ticket: Ticket, changes: dict[str, Any], stamp: Stamp, author: Author | None) -> None:
    by_a_person = author is not None and author.role == "agent"
    for name, value in changes.items():
        note_field(ticket, stamp[0], name, value)
        if name not in ticket.reported or stamp > ticket.reported[name][0]:
            ticket.reported[name] = (stamp, value)
            # People come first, whatever their clock says.
            for agenda in ticket.agendas if by_a_person else ():
                agenda.written.pop(name, None)
        if by_a_person:
            ticket.claimed[name] = max(stamp, ticket.claimed.get(name, stamp))
    if status := changes.get("status"):
        ticket.note_status(status, stamp)
        note_event(ticket, stamp[0], MOMENT_OF_STATUS[status])
    # A system's word may be the echo of a write that the customer's message has overtaken.
    solves = status in ("solved", "closed") and (author is None or author.role != "system")
    if solves or (by_a_person and changes.get("assignee")):
        _note_person(ticket, stamp, answers=solves)


def _note_person(ticket: Ticket, stamp: Stamp, *, answers: bool) -> None:
    if ticket.message is None or stamp >= ticket.message.stamp:
        for agenda in ticket.agendas:
            agenda.unclaimed = False
        if answers:
            ticket.unanswered_since = None


def _dispute(ticket: Ticket, changes: dict[str, Any], stamp: Stamp) -> None:
    """A change that loses by its date may yet be the newest, and no outside write may rest on its having lost."""
    if ticket.disputed:
        ticket.disputed = {
            name: said for name, said in ticket.disputed.items() if name not in changes or said[0] > stamp
        }
    if stamp == ticket.latest:
        return
    now = ticket.fields(real=True)
    for name, value in changes.items():
        winner = ticket.reported.get(name, (stamp,))[0]
        winner = max(winner, ticket.message.stamp) if name == "status" and ticket.message else winner
        if _is_doubtful(ticket, stamp, winner) and not same_value(name, value, now.get(name)):
            ticket.disputed[name] = just_after(ticket.latest, stamp), value


def _is_doubtful(ticket: Ticket, stamp: Stamp, winner: Stamp) -> bool:
    return may_be_later(stamp, winner) and not is_history(ticket, winner)


def _create(ticket: Ticket, data: Created, stamp: Stamp, policy: Policy) -> None:
    body = "" if data.is_a_note else data.body or ""
    sent_again = ticket.created is not None and body == ticket.body and data.message_id is None
    if ticket.created is None or stamp < ticket.created:
        ticket.created, ticket.body = stamp, body
        note_event(ticket, stamp[0], "created")
        requester = requester_of(data)
        ticket.requester_id = str(requester.get("id") or "").strip() or None
        ticket.requester_email = fold_address(str(requester.get("email") or "")) or None
        # Only the first counts, or a stranger's mail could put its own sender on the list.
        ticket.first_cc = [name_key(name) for name in data.cc or ()]
    if not (data.by_a_machine or sent_again or data.is_a_note):
        _hear(ticket, stamp, "\n\n".join(filter(None, (data.title, body))), data, policy)


def _hear(ticket: Ticket, stamp: Stamp, text: str, data: Created | Message, policy: Policy) -> None:
    author, opens = data.author, isinstance(data, Created)
    attachments = [one.model_dump() for one in data.attachments]
    ticket.text_revision += 1
    note_voice(ticket, author)
    note_sender(ticket, stamp, sender := author.model_dump(exclude_none=True))
    note_event(ticket, stamp[0], "customer")
    ticket.unread.append(unread := CustomerText(stamp=stamp, text=text))
    # The order of an export is that of its dates, and nothing comes before the opening.
    in_order = opens or is_history(ticket, ticket.latest)
    if ticket.message is None or stamp >= ticket.message.stamp:
        ticket.message = CustomerMessage(
            stamp=stamp, text=text, body=data.body or "", author=sender, attachments=attachments
        )
        for agenda in ticket.agendas:
            agenda.writes_this_turn.clear()
    elif opens or (in_order and ticket.unanswered):
        return  # It is still read, for its details.
    elif may_be_later(stamp, ticket.message.stamp):
        unread.or_at = just_after(ticket.message.stamp, stamp)
    _begin_turn(ticket, policy)
    own_status = ticket.agenda.written.get("status", (None, None))[1]
    # A message reopens by its date. Where that is in doubt it does so all the same, unless others have solved it.
    resting = (status := ticket.fields()["status"]) in ("pending", "solved") and not ticket.solved_by_others
    if resting and (status == own_status or not in_order):
        ticket.write("status", "open")
    dealt_with = in_order and any(time >= stamp[0] and kind in ("response", "solved") for time, kind in ticket.timeline)
    if not dealt_with:
        ticket.unanswered_since = ticket.unanswered_since or stamp[0]


def _begin_turn(ticket: Ticket, policy: Policy) -> None:
    ticket.unanswered, ticket.backlog = True, False
    ticket.heard += 1
    resets = {name for name, fact in policy.facts.items() if fact.reset == "on_message"}
    for agenda in ticket.agendas:
        agenda.barred.clear()
        expire_at_message(agenda, policy)
        agenda.memory = {slot: value for slot, value in agenda.memory.items() if slot.partition("@")[0] not in resets}
