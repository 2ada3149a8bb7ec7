"""Why a fact that a ticket was planned on has no value any more."""

import re
from datetime import UTC, datetime

from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.policy.values import spell


def lapse(ticket: Ticket, name: str, fact: Fact) -> str | None:
    """For a fact that is now unknown or at its default. None if it never was anything else."""
    if ticket.work or (was := ticket.facts.get(name)) in (None, fact.default):
        return None
    named, now = re.findall(r"\w+", fact.expr or ""), datetime.now(UTC)
    for action, result in ticket.agenda.results.items():
        if action in named and result.expires and result.expires <= now:
            return f"was {spell(was)}; {action} has expired"
    # Its text was erased, or the customer's record or the policy has changed.
    return f"was {spell(was)} at the last plan"
