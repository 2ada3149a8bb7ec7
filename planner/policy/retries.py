"""How long a call may take, and how it is tried again."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import Count, Section

USUAL_TIMEOUT = timedelta(seconds=10)
_LONGEST_RETRY_AFTER = timedelta(hours=24)


def _ends_soon(timeout: timedelta) -> timedelta:
    if timeout > timedelta(minutes=10):
        raise ValueError("must be at most 10m")
    return timeout


Timeout = Annotated[Duration, AfterValidator(_ends_soon)]


class Retry(Section):
    """How often, and how far apart, a call is tried."""

    attempts: Count = Field(5, description="How many times it is tried in all.")
    backoff: Duration = Field(timedelta(seconds=1), description="The first pause, which doubles each time.")
    max_backoff: Duration = Field(timedelta(minutes=5), description="The longest that the pause grows by doubling.")

    def pause(self, attempts_made: int, asked_seconds: float = 0) -> timedelta:
        backoff: timedelta = min(self.backoff * 2 ** min(max(attempts_made - 1, 0), 20), self.max_backoff)
        return max(backoff, timedelta(seconds=min(asked_seconds, _LONGEST_RETRY_AFTER.total_seconds())))
