"""The tickets at rest that a new policy has something to say about. All others stay as they are."""

from datetime import datetime
from typing import Literal, NamedTuple

from ticketplan.domain.clocks import dated_facts, timer_due
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Policy


class Wakeup(NamedTuple):
    ticket: Ticket
    reason: Literal["approval", "question", "timer", "sla"]
    at: datetime


class PolicyChange:
    def __init__(self, old: Policy, new: Policy) -> None:
        self._timers = [timer for name, timer in new.timers.items() if old.timers.get(name) != timer]
        self._slas = bool(new.slas) and (old.slas, old.calendars) != (new.slas, new.calendars)
        before = dated_facts(old) if old.timezone == new.timezone else []
        self._dated_facts = any(fact not in before for fact in dated_facts(new))

    @property
    def concerns_time(self) -> bool:
        return bool(self._timers or self._slas or self._dated_facts)

    def waking(self, ticket: Ticket, now: datetime) -> Wakeup | None:
        if ticket.pinned_policy or ticket.is_inactive or ticket.parked or ticket.created is None:
            return None
        if ticket.asking:
            return Wakeup(ticket, "approval" if ticket.approvals else "question", now)
        if ticket.erased and ticket.message is None:
            return None
        fields = ticket.fields()
        is_solved = fields["status"] in ("solved", "closed")
        if self._slas and not is_solved:
            return Wakeup(ticket, "sla", now)
        if self._dated_facts and not is_solved:
            return Wakeup(ticket, "timer", now)
        # All of a team's history is solved, so only a timer that names that status reaches it.
        timers = [timer for timer in self._timers if not is_solved or dict(timer.during).get("status")]
        due = min(filter(None, (timer_due(ticket, timer, fields) for timer in timers)), default=None)
        return Wakeup(ticket, "timer", max(due, now)) if due else None
