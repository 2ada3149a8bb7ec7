"""Finds each mail's ticket, and tells a repeat from another mail that has the same Message-ID.

Headers alone can do neither: the answers to a mailing look like one thread, and some programs use an id many times.
"""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ticketplan.domain.events import Created, Event, Message
from ticketplan.domain.keys import key_of
from ticketplan.domain.mail_headers import MailHeaders

MOST_FOR_A_KEY = 20
MOST_OF_A_TICKET = 100
_REDELIVERED_WITHIN = timedelta(days=1)


def hashed(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def ticket_named_for(message_id: str) -> str:
    return f"mail-{hashed(message_id)[:16]}"


class Stored(NamedTuple):
    events: Sequence[Event] = ()
    erased: datetime | None = None
    """When the event with that key came, if it has been erased since."""
    ticket_erased: bool = False


Archive = Callable[[Sequence[str], str, str], Stored]
"""Gives the stored mails that have one of some keys, are on a ticket, or have an event's key."""


class _Mail:
    __slots__ = ("event_id", "headers", "lines", "message_id", "opens", "people", "root", "sender", "source", "ticket")

    def __init__(self, event: Event, data: Created | Message) -> None:
        self.source, self.ticket, self.event_id = event.source, event.subject, event.id
        self.message_id, self.sender = data.message_id or "", data.author.email or ""
        self.opens = isinstance(data, Created)
        self.headers = data.mail_headers or _as_far_as_known(data)
        self.root = next(iter(self.headers.references), self.headers.id)
        self.people = (*self.headers.outsiders, *(bounce.address for bounce in data.bounces))
        # Not the text, since a whole mbox is held in memory.
        self.lines = array("q", map(hash, _lines(data)))

    def own_keys(self) -> list[str]:
        named = [("id", self.headers.id), ("from", self.root, self.sender)]
        return self._keys([*named, *(("to", self.root, one) for one in self.people)])

    def keys_of_relatives(self) -> list[str]:
        named = [*(("id", one) for one in (self.headers.id, *self.headers.references)), ("to", self.root, self.sender)]
        return self._keys([*named, *(("from", self.root, one) for one in (self.sender, *self.people))])

    def _keys(self, named: Iterable[tuple[str, ...]]) -> list[str]:
        return [key_of(self.source, "mail", *parts) for parts in dict.fromkeys(named)]


def keys_of(event: Event) -> list[str]:
    """Those by which an `Archive` is to find the event. None unless it is a mail."""
    data = event.data
    return _Mail(event, data).own_keys() if isinstance(data, Created | Message) and data.mail_headers else []


def is_mail(event: Event) -> bool:
    return getattr(event.data, "mail_headers", None) is not None


class Threads:
    """It remembers the mails that it has placed, and asks `archive` for earlier ones."""

    def __init__(self, archive: Archive = lambda *_: Stored()) -> None:
        self._archive = archive
        self._by_key: dict[str, list[_Mail]] = defaultdict(list)
        self._by_ticket: dict[tuple[str, str], list[_Mail]] = defaultdict(list)

    def place(self, event: Event) -> None:
        """Sets a mail's `subject`, `id` and `message_id`, whatever they were. Other events stay as they are."""
        data = event.data
        if not (isinstance(data, Created | Message) and is_mail(event)):
            return
        mail = _Mail(event, data)
        headers = mail.headers
        home, keys = ticket_named_for(mail.root), mail.keys_of_relatives()
        stored = self._archive(
            keys, key_of(mail.source, home), key_of(mail.source, hashed(headers.id, headers.mailbox))
        )
        known = [_Mail(one, one.data) for one in stored.events if isinstance(one.data, Created | Message)]
        known += self._by_ticket.get((mail.source, home), [])[:MOST_OF_A_TICKET]
        known += [one for key in keys for one in self._by_key.get(key, [])[-MOST_FOR_A_KEY:]]
        namesakes = [one for one in known if one.headers.id == headers.id]

        if twin := next((one for one in namesakes if _is_same(mail, one)), None):
            mail.message_id, mail.ticket = twin.message_id, twin.ticket
        else:
            # Of an erased mail only the time is left to go by, and its text must not come back.
            is_repeat = stored.erased and not (event.time and event.time > stored.erased + _REDELIVERED_WITHIN)
            mail.message_id = headers.id
            if (namesakes or stored.erased) and not is_repeat:
                mail.message_id += " " + hashed(mail.sender, headers.date, headers.subject, *_lines(data))
            mail.ticket = _ticket_of(mail, known, home_is_erased=stored.ticket_erased)
        mail.event_id = hashed(mail.message_id, headers.mailbox)
        event.subject, event.id, data.message_id = mail.ticket, mail.event_id, mail.message_id
        for key in mail.own_keys():
            self._by_key[key].append(mail)
        self._by_ticket[mail.source, mail.ticket].append(mail)


def _as_far_as_known(data: Created | Message) -> MailHeaders:
    """For a mail that was stored before events kept their headers."""
    return MailHeaders.model_construct(
        id=data.message_id or "",
        outsiders=[*data.to, *((data.cc if isinstance(data, Created) else data.audience) or ())],
        subject=(data.title or "")[:200] if isinstance(data, Created) else "",
        from_us=data.author.role != "customer",
    )


def _lines(data: Created | Message) -> list[str]:
    text = (data.body or "") if data.original is None else data.original
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]


def _is_same(mail: _Mail, other: _Mail) -> bool:
    new, old = mail.headers, other.headers
    if mail.sender != other.sender or old.date not in ("", new.date):
        return False
    if other.event_id == hashed(other.message_id, new.mailbox):
        return mail.lines == other.lines and old.subject in ("", new.subject)
    # On the way to another mailbox it may have gained a banner, a footer or a tag.
    fewer, more = sorted((set(mail.lines), set(other.lines)), key=len)
    return fewer <= more and (old.subject in new.subject or new.subject in old.subject)


def _ticket_of(mail: _Mail, known: list[_Mail], *, home_is_erased: bool) -> str:
    references, home, own = mail.headers.references, ticket_named_for(mail.root), ticket_named_for(mail.message_id)
    if not references:
        return own

    def closeness(other: _Mail) -> tuple[bool, bool, bool, int]:
        place = references.index(other.headers.id) if other.headers.id in references else -1
        acquainted = _are_acquainted(mail, other)
        return acquainted and place >= 0, acquainted, other.headers.subject in mail.headers.subject, place

    if fitting := [one for one in reversed(known) if _continues(mail, one, home)]:
        return max(fitting, key=closeness).ticket
    # The ticket that is named for the thread goes to the first who writes there.
    is_free = not home_is_erased and all(
        not one.opens and (_are_acquainted(mail, one) or (one.headers.from_us and not one.people))
        for one in known
        if one.ticket == home
    )
    if is_free or mail.headers.from_us:
        return home
    # The bounces and automatic replies that a mailing sets off are kept together, and away from any customer.
    return own if mail.opens else ticket_named_for(f"{mail.root} automatic")


def _continues(mail: _Mail, other: _Mail, home: str) -> bool:
    answers = other.headers.id in mail.headers.references
    if other.headers.from_us or other.sender == mail.headers.mailbox != "":
        # Those who answer a mailing have nothing to do with each other.
        is_personal = bool(other.headers.references) or len(other.people) == 1
        return answers and (other.sender == mail.sender or (is_personal and mail.sender in other.people))
    in_the_thread = other.root == mail.root or other.ticket == home
    return other.opens and (answers or (in_the_thread and _are_acquainted(mail, other)))


def _are_acquainted(mail: _Mail, other: _Mail) -> bool:
    return bool(mail.sender) and (mail.sender in (other.sender, *other.people) or other.sender in mail.people)
