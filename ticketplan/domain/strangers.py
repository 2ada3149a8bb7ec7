"""Who has written on a ticket that is not theirs. Knowing a ticket's number must not be enough to join it."""

from collections.abc import Iterable, Mapping
from typing import Any

from ticketplan.domain.events import Author
from ticketplan.domain.keys import key_of
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.addresses import fold_address


def name_key(name: object) -> str:
    """An erasure replaces it with a keyed hash, since a plain one confirms a guess."""
    return key_of("name", fold_address(str(name)))


def note_voice(ticket: Ticket, author: Author) -> None:
    """An author with neither id nor address is taken for the requester, as the source has said no more."""
    if author.role == "customer" and (names := _keys((author.id, author.email))):
        ticket.voices.setdefault(" ".join(sorted(names)), False)
    own = _keys((ticket.requester_id, ticket.requester_email))
    ticket.voices = {voice: admitted for voice, admitted in ticket.voices.items() if own.isdisjoint(voice.split())}


def has_stranger(ticket: Ticket, requester: Mapping[str, Any]) -> bool:
    unknown = [voice for voice, admitted in ticket.voices.items() if not admitted]
    if not unknown or not (ticket.requester_id or ticket.requester_email):
        return False
    known = _keys((ticket.requester_id, ticket.requester_email, requester.get("id"), requester.get("email")))
    known.update(ticket.cc[1] if ticket.cc else ticket.first_cc)
    return any(known.isdisjoint(voice.split()) for voice in unknown)


def _keys(names: Iterable[object]) -> set[str]:
    return {name_key(name) for name in names if name}


def is_requester(ticket: Ticket, requester: Mapping[str, Any], author: Author) -> bool:
    """Stricter than not being a stranger: someone in copy may write, and cannot say yes for the requester."""
    addresses, ids = (
        _keys((ticket.requester_email, requester.get("email"))),
        _keys((ticket.requester_id, requester.get("id"))),
    )
    if author.email and addresses:
        return name_key(author.email) in addresses
    return name_key(author.id) in ids if author.id and ids else not ((author.id or author.email) and (ids or addresses))
