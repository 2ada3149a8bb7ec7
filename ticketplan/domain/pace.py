"""The pace of the messages to staff on a connection that has asked for a pause, or has failed."""

from datetime import datetime, timedelta

from ticketplan.domain.breakers import LONGEST_PAUSE, Breaker

# Slack takes one message a second, and short bursts.
GAP = timedelta(seconds=1.1)


class Pace(Breaker):
    """It is stored as a breaker is, from a failed message until the queue behind it has gone."""

    failing_since: datetime | None = None
    free_at: datetime
    last_turn: datetime

    def take_turn(self, now: datetime) -> datetime | None:
        """None if a message may go now, and otherwise when to come back."""
        # With some slack, since work is released on a tick.
        if now < self.free_at - GAP / 2 or now < (self.probe_at or now):
            return self.join_queue()
        self.free_at = max(self.free_at, now) + GAP
        return None

    def join_queue(self) -> datetime:
        self.last_turn = max(self.last_turn + GAP, self.free_at)
        return self.last_turn

    def pause(self, now: datetime, asked_to_wait: timedelta) -> None:
        """The longer the trouble has lasted, the rarer the tries."""
        self.failing_since = self.failing_since or now
        pause = max(GAP, asked_to_wait, min(LONGEST_PAUSE, (now - self.failing_since) / 2))
        self.probe_at = self.free_at = max(self.probe_at or now, now + pause)

    def is_over(self, now: datetime) -> bool:
        return now > self.last_turn + LONGEST_PAUSE
