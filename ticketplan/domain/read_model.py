"""A ticket as the console's lists, inbox and charts need it."""

from datetime import datetime
from typing import Any

from ticketplan.domain.clocks import sla_of
from ticketplan.domain.display import excerpt
from ticketplan.domain.events import PRIORITIES
from ticketplan.domain.knowledge import search_words
from ticketplan.domain.needs import NEEDS, needs_of, open_approvals
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Policy

SEARCHED_CHARACTERS = 400
"""Of the distinct words of a ticket's id, customer, details, title, and first and newest message."""

_MOST_WORDS = 12
_AS_URGENT_AS = {"breached": "urgent", "warning": "high"}


def title_of(ticket: Ticket) -> str:
    return excerpt(ticket.fields().get("title") or ticket.body[:1000], 120)


def card_of(ticket: Ticket, policy: Policy, now: datetime, *, helped: bool) -> dict[str, Any]:
    """`helped` says that a person has at some time been asked something, or has stepped in."""
    fields, needs, agenda = ticket.fields(real=True), needs_of(ticket), ticket.real_agenda
    has_clocks = ticket.facts and not ticket.merged
    clocks = sla_of(policy, ticket.facts, [*ticket.timeline, *agenda.moments], now)[1].values() if has_clocks else []
    ranks = [fields["priority"], *(_AS_URGENT_AS.get(clock.state) for clock in clocks)]
    deadlines = [*(clock.due for clock in clocks), *(approval.until for _, approval in open_approvals(ticket))]
    rank = max((PRIORITIES.index(one) for one in ranks if one in PRIORITIES), default=1)
    with_people = helped or agenda.hand_offs or ticket.taken_over or ticket.is_inactive or agenda.drafted is not None
    asks = [need for need in needs if need != "unanswered"]
    return {
        "ticket_id": ticket.key,
        "opened_at": ticket.created and ticket.created[0],
        "due_at": min(filter(None, deadlines), default=None),
        # What the agent asks of people comes before the tickets that merely await their answer.
        "urgency": rank * len(NEEDS) - NEEDS.index(asks[0]) if asks else rank - len(NEEDS) - len(PRIORITIES),
        "sla_met": sum(clock.state == "met" and not clock.missed for clock in clocks),
        "sla_missed": sum(clock.missed for clock in clocks),
        "unaided": not (with_people or asks or ticket.shadowed is not None),
        "standing": ticket.standing,
        "source": ticket.source,
        "subject": ticket.subject,
        "title": title_of(ticket),
        "requester": ticket.requester_email or ticket.requester_id,
        "needs": needs or None,
        "hand_offs": sorted(set(agenda.hand_offs)),
        "tags": [tag[:100] for tag in (fields["tags"] or ())[:50]],
        "words": _words(ticket),
    } | {name: fields.get(name) and str(fields[name])[:200] for name in ("status", "priority", "team", "assignee")}


def search_patterns(query: str) -> list[str]:
    """For LIKE, against a card's words."""
    # They are letters and digits only, so none is a wildcard. The longest rules out most, and goes first.
    words = sorted(search_words(query)[:_MOST_WORDS], key=len, reverse=True)
    return [f"% {word}%" if word.isascii() else f"%{word}%" for word in words]


def _words(ticket: Ticket) -> str:
    details = (match for mention in ticket.mentions.values() for match in mention.matches)
    texts = [ticket.body, ticket.message.body if ticket.message else ""]
    parts = [ticket.subject, ticket.requester_email, *details, ticket.fields().get("title")]
    said = " ".join(filter(None, (*parts, *(text[:SEARCHED_CHARACTERS] for text in texts))))
    return f" {' '.join(dict.fromkeys(search_words(said[: 4 * SEARCHED_CHARACTERS])))}"[:SEARCHED_CHARACTERS]
