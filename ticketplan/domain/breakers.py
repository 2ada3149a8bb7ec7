"""A connection's circuit breaker. It tells an outage, which is no ticket's fault, from one ticket's bad call."""

from datetime import datetime, timedelta

from pydantic import Field

from ticketplan.domain.stored import Stored

TICKETS_TO_OPEN = 3
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=1)


class Breaker(Stored):
    """It exists from a failed call until the next that gets an answer."""

    failing: list[str] = Field(default_factory=list)
    opened_at: datetime | None = None
    probe_at: datetime | None = None
    """While it is open: when one call may next find out whether the outage is over."""

    def note_failure(self, ticket: str, now: datetime, asked_to_wait: timedelta) -> None:
        if self.opened_at is None:
            self.failing = sorted({*self.failing, ticket})
            if len(self.failing) < TICKETS_TO_OPEN:
                return
            self.opened_at = now
            self.note_probe(now)
        self.probe_at = max(self.probe_at or now, now + asked_to_wait)

    def note_probe(self, now: datetime) -> None:
        """The longer the outage has lasted, the rarer the probes."""
        self.probe_at = now + min(LONGEST_PAUSE, max(SHORTEST_PAUSE, (now - (self.opened_at or now)) / 2))
