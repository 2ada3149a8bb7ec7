"""One run on one broker: strike, let it recover, strike again; then let it come to rest, and check."""

import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.chaos import checker
from benchmarks.chaos.backlog import count_down
from benchmarks.chaos.faults import KINDS, Missed, Scene, schedule
from benchmarks.chaos.rig import Rig, rig
from benchmarks.chaos.workload import BROKER, GATEWAY, Wave, Workload

# Waves wait while more than this is pending, so that resumption is not timed at the end of an ever longer queue.
_MOST_PENDING = 100


@dataclass(frozen=True)
class Options:
    tickets: int
    faults: int
    seed: int
    kinds: list[str]
    without: list[str]
    quick: bool
    logs: Path | None


@dataclass
class Course:
    """How the faults went."""

    struck: Counter = field(default_factory=Counter)
    missed: list[str] = field(default_factory=list)
    resumed: dict[str, float] = field(default_factory=dict)
    """The slowest resumption after each kind, in seconds."""


def run(broker: str, options: Options, say: Callable[[str], None]) -> dict:
    began = time.monotonic()
    if logs := options.logs and options.logs.absolute() / broker:
        logs.mkdir(parents=True, exist_ok=True)
    with rig(broker, options.without, logs, quick=options.quick) as here:
        course = _strike_all(here, options, say)
        if not count_down(lambda: _unfinished(here), pause=0.1):
            say("the work does not come to rest")
        if unsent := here.producer.unsent():
            course.missed.append(f"the end: {unsent} events could not be sent")
        ledger = here.producer.ledger()
        verdict = checker.check(here.postgres.url, ledger, list(here.shop.log))
    kills = [seconds for kind, seconds in course.resumed.items() if kind.startswith("kill-")]
    return {
        "broker": broker,
        "seed": options.seed,
        "tickets": verdict.tickets,
        "faults": course.struck.total(),
        **verdict.counts(),
        "events": len(ledger),
        "resent_after_wipe": here.producer.resent,
        "writes": sum(served.action != "look_up" for served in here.shop.log),
        **verdict.tally,
        "worst_resume_s": max(kills, default=None),
        "resume_s": dict(sorted(course.resumed.items())),
        "struck": dict(sorted(course.struck.items())),
        "missed": course.missed,
        "crashes": here.supervisor.crashes,
        "without": options.without,
        "findings": verdict.summary(),
        "seconds": round(time.monotonic() - began),
    }


def _strike_all(here: Rig, options: Options, say: Callable[[str], None]) -> Course:
    course, workload = Course(), Workload(options.seed)
    kinds = schedule(options.kinds, options.faults, options.seed)
    for number, kind in enumerate(kinds):
        size = len(range(number, options.tickets, len(kinds)))
        wave = workload.wave(size, GATEWAY if kind == "kill-gateway" else BROKER)
        _begin(here, wave)
        scene = Scene(here, wave, kinds[:number].count(kind), random.Random(f"{options.seed} {number}"))
        heading = f"fault {number + 1} of {len(kinds)}, {kind}"
        try:
            since = KINDS[kind](scene)
        except Missed as missed:
            # Something is stuck. More faults would only wait in turn, and the checker will say what it is.
            course.missed.append(f"{kind}: {missed}")
            say(f"{heading}: {missed}")
            break
        course.struck[kind] += 1
        if options.quick:
            say(heading)
            continue
        count, seconds = _resumption(here, since)
        course.resumed[kind] = max(seconds, course.resumed.get(kind, 0))
        say(f"{heading}: {count} pending, all moving after {seconds} s")
    return course


def _begin(here: Rig, wave: Wave) -> None:
    count_down(lambda: max(0, len(here.backlog.now().work) - _MOST_PENDING) + (not here.supervisor.all_ready()))
    here.model.requests.clear()
    here.shop.requests.clear()
    here.shop.stock(wave.lead + wave.bait + wave.rest + wave.tail)
    here.producer.tell(wave.lead)


def _resumption(here: Rig, since: float) -> tuple[int, float]:
    """Until every role is up and the last of what was pending has moved, whichever role it waited for."""
    pending = here.backlog.now()

    def left() -> int:
        return len(here.backlog.left_of(pending)) + (not here.supervisor.all_ready())

    if not count_down(left):
        here.backlog.write_off(here.backlog.left_of(pending).events)
    return len(pending), round(time.monotonic() - since, 1)


def _unfinished(here: Rig) -> int:
    # In the order in which work travels, so that none slips between two looks; a call may cue one more event.
    unsent, nothing_to_come = here.producer.unsent(), here.lane.is_surely_empty()
    pending = here.backlog.now()
    return unsent + (0 if nothing_to_come else len(pending.events)) + len(pending.work) + here.producer.unsent()
