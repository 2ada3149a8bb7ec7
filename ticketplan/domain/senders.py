"""`verified` is about who asked as well as who answered: a plan also rests on what earlier messages said."""

from typing import Any

from ticketplan.domain.events import Stamp
from ticketplan.domain.field_groups.helpdesk import NEVER
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.addresses import same_address

Sender = dict[str, Any]


def note_sender(ticket: Ticket, stamp: Stamp, sender: Sender) -> None:
    """Call it before the message becomes the ticket's newest."""
    if (newest := ticket.message) is None:
        return
    older, author = (newest.stamp, newest.author) if stamp >= newest.stamp else (stamp, sender)
    if not (author.get("verified") and _is_same(sender, newest.author)):
        ticket.unvouched = max(older, ticket.unvouched or NEVER)


def vouched_author(ticket: Ticket) -> Sender:
    """The newest message's author, who counts as verified only if they wrote all that still counts."""
    assert ticket.message is not None
    author, since = ticket.message.author, ticket.unvouched
    if since is None or not author.get("verified"):
        return author
    is_over = any(since <= solved < ticket.message.stamp for solved in ticket.solvings)
    lingers = any(mention.stamp <= since for mention in ticket.mentions.values())
    return author if is_over and not lingers else author | {"verified": False}


def _is_same(one: Sender, other: Sender) -> bool:
    if one.get("email") and other.get("email"):
        return same_address(one["email"], other["email"])
    return one.get("id") == other.get("id") and bool(one.get("id") or one.get("email") == other.get("email"))
