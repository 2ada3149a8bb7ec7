"""The clocks against stopwatches that are moved on one minute at a time."""

import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from ticketplan.domain.calendars import WorkingTime
from ticketplan.domain.sla import KINDS, TARGETS, sla_clocks
from ticketplan.planner.policy.schedules import Calendar, Sla

MINUTE = timedelta(minutes=1)
# The clocks go back in the third hour.
TIMES = [datetime(2026, 10, 24, 22, 30, tzinfo=UTC) + index * MINUTE for index in range(1700)]
WALLS = [moment.astimezone(ZoneInfo("Europe/Berlin")) for moment in TIMES]
OPEN = ["00:00" <= f"{wall:%H:%M}" < "02:20" or "03:00" <= f"{wall:%H:%M}" < "04:00" for wall in WALLS]
NIGHTS = WorkingTime(Calendar(timezone="Europe/Berlin", hours={"mon-sun": ["00:00-02:20", "03:00-04:00"]}))


@dataclass
class Stopwatch:
    limit: int
    owed: bool
    used: int = 0
    ran_out: int | None = None
    outcome: str = "none"

    def finish(self, minute):
        if self.owed:
            self.owed, self.outcome = False, "met" if self.ran_out in (None, minute) else "none"

    def read(self, status, warn_at):
        if not self.owed or status == "solved":
            return self.outcome
        if status == "pending":
            return "paused"
        if self.used >= self.limit:
            return "breached"
        return "warning" if warn_at and self.used >= self.limit * warn_at else "running"


def simulate(happenings, limits, warn_at):
    """For each minute and target: its state, and the minute at which it ran out."""
    first, following, resolution = (Stopwatch(limit, owed) for limit, owed in zip(limits, (1, 0, 1), strict=True))
    status, readings = "running", []
    for minute in range(len(TIMES)):
        kinds = happenings.get(minute, ())
        if "customer" in kinds and not first.owed and not following.owed:
            following = Stopwatch(limits[1], True)
        if "response" in kinds:
            first.finish(minute)
            following.finish(minute)
        for kind in ("customer", "running", "pending", "solved"):
            status = kind.replace("customer", "running") if kind in kinds else status
        if status == "solved":
            resolution.finish(minute)
            following.owed = False
        else:
            resolution.owed = True
        watches = (first, following, resolution)
        readings.append([(watch.read(status, warn_at), watch.ran_out) for watch in watches])
        for watch in watches:
            if watch.owed and status == "running" and OPEN[minute]:
                watch.used += 1
                watch.ran_out = minute + 1 if watch.used == watch.limit else watch.ran_out
    return readings


def random_ticket(rng):
    happenings = {0: ["created", "customer"]}
    for _ in range(rng.randrange(12)):
        kinds = rng.choices(KINDS[1:], weights=[4, 3, 1, 2, 1], k=rng.choice([1, 1, 2, 3]))
        happenings.setdefault(rng.randrange(0, 300, 5), []).extend(kinds)
    limits = [20 * rng.randint(1, most) for most in (3, 2, 8)]
    warn_at = rng.choice([None, 0.25, 0.75])
    sla = Sla(name="a", warn_at=warn_at, **{name: f"{limit}m" for name, limit in zip(TARGETS, limits, strict=True)})
    return happenings, limits, sla


def timeline_of(happenings, rng):
    return [(WALLS[at], kind) for at in sorted(happenings) for kind in rng.sample(happenings[at], len(happenings[at]))]


def test_the_clocks_equal_a_simulation_in_whatever_order_simultaneous_moments_come():
    seen = set()
    for seed in range(150):
        rng = random.Random(seed)
        happenings, limits, sla = random_ticket(rng)
        readings, last = simulate(happenings, limits, sla.warn_at), max(happenings)
        for now in range(0, 400, 5):
            known = {at: kinds for at, kinds in happenings.items() if at <= now}
            found = sla_clocks(timeline_of(known, rng), sla, NIGHTS, WALLS[now])
            for index, clock in enumerate(found[name] for name in TARGETS):
                state = readings[now][index][0]
                assert clock.state == state, (seed, now, index)
                seen.add((index, state))
                if now in (last, last + 20):
                    change = next((at for at in range(now, len(TIMES)) if readings[at][index][0] != state), None)
                    due = readings[-1][index][1] if state in ("running", "warning", "breached") else None
                    assert (clock.changes_at, clock.due) == (change and TIMES[change], due and TIMES[due]), (seed, now)
    assert len(seen) == 3 * 6


@pytest.mark.parametrize("seed", range(3))
def test_a_state_holds_until_the_announced_moment_and_no_longer_even_if_moments_lie_ahead(seed):
    rng, changes = random.Random(seed), 0
    for _ in range(100):
        happenings, _, sla = random_ticket(rng)
        timeline, now = timeline_of(happenings, rng), TIMES[0] + rng.uniform(-30, 200) * MINUTE
        for name, clock in sla_clocks(timeline, sla, NIGHTS, now).items():
            until = clock.changes_at or TIMES[-1]
            assert until > now
            assert sla_clocks(timeline, sla, NIGHTS, until - timedelta(microseconds=1))[name] == clock
            assert (sla_clocks(timeline, sla, NIGHTS, until)[name].state != clock.state) == bool(clock.changes_at)
            changes += bool(clock.changes_at)
    assert changes > 30
