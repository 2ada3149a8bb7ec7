"""Reads one raw mail as a native event."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Any

from ticketplan.connectors.event_builders import author, event, said
from ticketplan.connectors.mail.automatic import answers_automatically, is_automatic
from ticketplan.connectors.mail.bounces import bounces_in, returned_mail
from ticketplan.connectors.mail.mime import Address, Content, addresses, content_of, parse_mail, words
from ticketplan.connectors.mail.threads import hashed, ticket_named_for
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.text.markup import without_quotes

_MOST_RECIPIENTS = 100
_MOST_REFERENCES = 20
_YEARS = range(1980, 2100)
_MESSAGE_ID = re.compile(r"<([^<>]+)>")
_ENVELOPE = re.compile(r"\bfor <([^<>\s]{1,64}@[^<>\s]{1,255})>")
_REPLY = re.compile(r"(?:\[[^\[\]]*\] ?)?(?:re|aw|sv|antw|odp|res|rif|r|回复|答复) ?(?:\[\d+\])?[:：]", re.IGNORECASE)
_FORWARD = re.compile(r"(?:\[[^\[\]]*\] ?)?(?:fwd?|wg|tr|rv|enc|i|vb|vl|pd|doorst|转发) ?[:：]", re.IGNORECASE)
_SENDS_MAILINGS = re.compile(r"(?:no-?reply|news|newsletter|marketing|help|support)@")
_VERDICT_TOKEN = re.compile(r'\\.|["();]|[^\\"();]+')


@dataclass(frozen=True)
class Mailroom:
    """What a deployment knows about its own mail. All in lower case."""

    source: str = "email"
    mailboxes: tuple[str, ...] = ()
    staff: tuple[str, ...] = ()
    """Addresses and domains."""
    trusted_server: str | None = None

    def is_staff(self, address: str) -> bool:
        return address in self.staff or address in self.mailboxes or address.rpartition("@")[2] in self.staff


def read_mail(raw: bytes, room: Mailroom, now: datetime | None = None) -> Event:
    """`now` is given for a mail that is being delivered, and not for a saved one. Raises InvalidEventError.

    The ticket is the one that its headers name, until `Threads.place` has compared it with earlier mails.
    """
    mail = parse_mail(raw)
    if not any(name in mail for name in ("from", "to", "subject", "message-id")):
        raise InvalidEventError(
            "not a mail: it has no From, To, Subject or Message-ID; send the raw message with its headers"
        )
    # Of a repeated header, the top one is the latest server's.
    headers = {name.lower(): value for name, value in reversed(mail.items())} | {"subject": words(mail["subject"])}
    content = content_of(mail)
    whole = "\n\n".join(content.written + content.enclosed)
    message_id = _own_id(mail) or hashed(*(mail.get(name, "") for name in ("from", "date", "subject")), whole)
    mailbox = _mailbox(mail)
    people = _People(mail, room, mailbox)
    data: dict[str, Any] = {"message_id": message_id, "author": people.author, "to": people.to}
    references = _references(mail)

    if answers_automatically(headers):
        bounces = bounces_in(mail, whole)
        if bounces is not None and (returned := returned_mail(mail, whole)):
            references = list(filter(None, [*_references(returned), _own_id(returned)])) or references
        data |= said(whole) | {"automatic": True} | ({"bounces": [b.model_dump() for b in bounces]} if bounces else {})
        kind = "message"
    else:
        title = headers["subject"]
        is_reply = bool(references or _REPLY.match(title)) and not _FORWARD.match(title)
        data |= said(_new_text(content) if is_reply else whole, whole)
        data |= {"automatic": True} if is_automatic(headers) else {}
        if people.by_staff and (references or people.outsiders):
            kind = "message"
            data |= {"public": bool(people.outsiders), "audience": _few(people.outsiders)}
        else:
            # Also for a reply, whose first mail may never have come here. It may not rename a ticket or open it to
            # others, since anyone who has seen one mail of a thread can write into it.
            kind = "created"
            data |= {"title": title, "cc": people.cc} if not references else {} if data["body"] else said(title)
    is_mailing = not references and (people.like_a_mailing or headers.get("precedence", "").lower() == "bulk")
    data["mail_headers"] = {
        "id": message_id,
        "references": references,
        "mailbox": mailbox or "",
        "outsiders": _few(people.outsiders),
        "date": mail.get("date", "")[:100],
        "subject": headers["subject"][:200],
        "from_us": (people.claims_to_be_ours or is_mailing) and not answers_automatically(headers),
    }
    ticket = ticket_named_for(references[0] if references else message_id)
    return event(room.source, kind, ticket, hashed(message_id, mailbox or ""), _time(mail, now), data)


class _People:
    def __init__(self, mail: Message, room: Mailroom, mailbox: str | None) -> None:
        ours = {*room.mailboxes, *filter(None, [mailbox])}
        to, cc = ([one.email for one in addresses(mail, header)] for header in ("to", "cc"))
        self.outsiders = [address for address in to + cc if address not in ours and not room.is_staff(address)]
        senders = addresses(mail, "from")
        sender = next(iter(senders), Address("", ""))
        passed = _passed_dmarc(mail, room.trusted_server, sender.email.rpartition("@")[2])
        verified = passed and len(senders) == len(mail.get_all("from", [])) == 1
        if sender.email in ours and not self.outsiders and (behind := addresses(mail, "reply-to")):
            # A contact form or a list writes from our own address. Nobody vouches for whom it names.
            sender, verified = behind[0], False
        # Anyone can write any address in From.
        self.by_staff = verified and room.is_staff(sender.email)
        self.claims_to_be_ours = room.is_staff(sender.email) or sender.email in ours
        self.like_a_mailing = set(to + cc) <= {sender.email} or bool(not ours and _SENDS_MAILINGS.match(sender.email))
        self.author = author("staff" if self.by_staff else "customer", None, sender.email, sender.name)
        self.author["verified"] = verified
        self.to = _few(filter(None, [mailbox, *to, *(address for address in cc if address in ours)]))
        # Where our own address is not known, it cannot be told from the others in To.
        self.cc = _few(address for address in (to + cc if ours else cc) if address not in (*ours, sender.email))


def _few(listed: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(listed))[:_MOST_RECIPIENTS]


def _new_text(content: Content) -> str:
    return "\n\n".join(filter(None, [without_quotes("\n\n".join(content.written)), *content.enclosed]))


def _first_id(value: str) -> str | None:
    found = _MESSAGE_ID.search(value)
    name = "".join(found[1].split()) if found else value if "@" in value and " " not in value else ""
    return f"<{name if len(name) < 400 else hashed(name)}>" if name else None


def _own_id(mail: Message) -> str | None:
    return _first_id(mail.get("message-id", ""))


def _references(mail: Message) -> list[str]:
    """The first mail of the thread that this one answers, and the latest."""
    lists = [mail.get(header, "") for header in ("references", "in-reply-to")]
    written = [one for listed in lists for one in [match[0] for match in _MESSAGE_ID.finditer(listed)] or [listed]]
    ids = list(dict.fromkeys(filter(None, map(_first_id, written))))
    return ids[:1] + ids[1:][-_MOST_REFERENCES:]


def _mailbox(mail: Message) -> str | None:
    """Which of our addresses this copy was delivered to."""
    for header in ("x-original-to", "envelope-to", "delivered-to"):
        if found := addresses(mail, header):
            return found[0].email
    envelope = _ENVELOPE.search(mail.get("received", ""))
    return fold_address(envelope[1]) if envelope else None


def _time(mail: Message, now: datetime | None) -> datetime | None:
    """Our own server's stamp. A sender's Date may be wrong, and an early one would make them the requester."""
    stamps = [mail.get("received", "").rpartition(";")[2], *([] if now else [mail.get("date", "")])]
    for stamp in stamps:
        with suppress(ValueError, OverflowError, IndexError):
            moment = parsedate_to_datetime(stamp)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
            if moment.year in _YEARS:
                return min(moment, now or moment)
    return now


def _passed_dmarc(mail: Message, server: str | None, domain: str) -> bool:
    """Whether the trusted server found the domain in From genuine.

    Only the top header counts: the sender may have written any that is further down.
    """
    name, *results = _clauses(mail.get("authentication-results", ""))
    verdicts = [result for result in results if result and result[0].startswith("dmarc=")]
    if server is None or name[:1] != [server] or not verdicts:
        return False
    return all(verdict[0] == "dmarc=pass" and f"header.from={domain}" in verdict for verdict in verdicts)


def _clauses(header: str) -> list[list[str]]:
    """The words between semicolons. Comments and quoted strings go, since they repeat what the sender said."""
    clauses, depth, quoted = [""], 0, False
    for token in _VERDICT_TOKEN.findall(header.lower()):
        if token == '"' and not depth:
            quoted = not quoted
        elif token in ("(", ")") and not quoted:
            depth = max(0, depth + (1 if token == "(" else -1))
        elif token == ";" and not (depth or quoted):
            clauses.append("")
        elif not (depth or quoted):
            clauses[-1] += token
    return [clause.split() for clause in clauses]
