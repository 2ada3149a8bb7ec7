"""One run on one broker: strike, let it recover, strike again; then let it come to rest, and check."""

import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from benchmarks.chaos import checker
from benchmarks.chaos.backlog import count_down
from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.faults import KINDS, schedule
from benchmarks.chaos.report import history
from benchmarks.chaos.rig import Rig, rig
from benchmarks.chaos.scene import Missed, Scene, come_to_rest
from benchmarks.chaos.workload import BROKER, GATEWAY, Workload

# Waves wait while more than this is pending, so that a fault's bait is not at the end of an ever longer queue.
_MOST_PENDING = 100
# A pause lasts long and stops little, so it gets a larger share of the tickets.
_SHARES = {"pause": 5}
_ANSWERS = {True: "accepted", False: "refused", None: "unanswered"}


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
    """The resumption after each kind of kill, in seconds."""


def run(broker: str, options: Options, say: Callable[[str], None]) -> dict:
    began = time.monotonic()
    if logs := options.logs and options.logs.absolute() / broker:
        logs.mkdir(parents=True, exist_ok=True)
    with rig(broker, options.without, logs, quick=options.quick) as here:
        course = _strike_all(here, options, say)
        if not come_to_rest(here):
            say("the work does not come to rest")
        if unsent := here.producer.unsent():
            course.missed.append(f"the end: {unsent} events could not be sent")
        ledger = here.producer.ledger()
        evidence = Evidence(ledger, list(here.shop.log), here.staff.acts, here.causes, here.staff.listed())
        verdict, crashes = checker.check(here.postgres.url, evidence), here.supervisor.crashes()
    for place, dossier in verdict.examples.items() if logs else ():
        (logs / f"{place.replace('/', '-')}.txt").write_text(history(dossier))
    return {
        "broker": broker,
        "seed": options.seed,
        "tickets": verdict.tickets,
        "faults": course.struck.total(),
        **verdict.counts(),
        "crashed": len(crashes),
        "events": len(ledger),
        "resent_after_wipe": here.producer.resent,
        "writes": sum(served.action != "look_up" for served in here.shop.log),
        **verdict.tally,
        "steps": dict(sorted(verdict.steps.items())),
        "acts": dict(sorted(Counter(f"{act.verb} {_ANSWERS[act.accepted]}" for act in evidence.acts).items())),
        "worst_resume_s": max(course.resumed.values(), default=None),
        "resume_s": dict(sorted(course.resumed.items())),
        "struck": dict(sorted(course.struck.items())),
        "missed": course.missed,
        "crashes": crashes,
        "without": options.without,
        "findings": verdict.summary(),
        "seconds": round(time.monotonic() - began),
    }


def _strike_all(here: Rig, options: Options, say: Callable[[str], None]) -> Course:
    course, workload = Course(), Workload(options.seed)
    kinds = schedule(options.kinds, options.faults, options.seed)
    shares = list(accumulate((_SHARES.get(kind, 1) for kind in kinds), initial=0))
    for number, kind in enumerate(kinds):
        size = options.tickets * shares[number + 1] // shares[-1] - options.tickets * shares[number] // shares[-1]
        turn = kinds[:number].count(kind)
        # Only each role's first kill is timed, with a worker that starts cold. The other faults overlap.
        timed = kind.startswith("kill-") and not turn and not options.quick
        _make_ready(here, timed=timed)
        here.supervisor.cold = timed
        wave = workload.wave(max(size, 1), GATEWAY if kind == "kill-gateway" else BROKER)
        scene = Scene(here, workload, wave, turn, random.Random(f"{options.seed} {number}"))
        scene.send(wave.lead)
        heading = f"fault {number + 1} of {len(kinds)}, {kind}"
        try:
            since = KINDS[kind](scene)
        except Missed as missed:
            # Something is stuck. More faults would only wait in turn, and the checker will say what it is.
            course.missed.append(f"{kind}: {missed}")
            say(f"{heading}: {missed}")
            break
        course.struck[kind] += 1
        if not timed:
            say(heading)
            continue
        count, seconds = _resumption(here, since)
        course.resumed[kind] = seconds
        say(f"{heading}: {count} pending, all moving after {seconds} s")
    return course


def _make_ready(here: Rig, *, timed: bool) -> None:
    """Resumption is not timed while work still waits because of an earlier fault."""
    if timed:
        come_to_rest(here)
    count_down(lambda: max(0, len(here.backlog.now().work) - _MOST_PENDING) + (not here.supervisor.all_ready()))
    here.model.requests.clear()
    here.shop.requests.clear()


def _resumption(here: Rig, since: float) -> tuple[int, float]:
    """Until every role is up and the last of what was pending has moved, whichever role it waited for."""
    pending = here.backlog.now()

    def left() -> int:
        return len(here.backlog.left_of(pending)) + (not here.supervisor.all_ready())

    if not count_down(left):
        here.backlog.write_off(here.backlog.left_of(pending).events)
    return len(pending), round(time.monotonic() - since, 1)
