"""What a fault has to hand, and the ways in which it gets a role in its grip."""

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.chaos.backlog import PATIENCE, count_down
from benchmarks.chaos.evidence import Cause
from benchmarks.chaos.rig import Rig
from benchmarks.chaos.stand_ins import call_of, think
from benchmarks.chaos.tripwires import BEFORE_COMMIT, IN_COMMIT, tripwire
from benchmarks.chaos.workload import Story, Wave, Workload
from tests.support.remote import Answer


class Missed(Exception):
    """The work that the fault waited for never came."""


@dataclass
class Scene:
    rig: Rig
    workload: Workload
    wave: Wave
    turn: int
    random: random.Random

    def send(self, *parts: list[Story]) -> None:
        stories = list(itertools.chain(*parts))
        self.rig.shop.stock(stories)
        self.rig.producer.tell(stories)
        self.rig.staff.follow(stories)

    @contextmanager
    def causing(self, what: str, order: tuple[str, str] | None = None) -> Iterator[None]:
        """Tells the checker that a write which is out meanwhile may rightly end in doubt."""
        began = time.time()
        try:
            yield
        finally:
            self.rig.causes.append(Cause(what, began, time.time(), order))

    @property
    def point(self) -> int:
        return (BEFORE_COMMIT, IN_COMMIT)[self.turn % 2]


@contextmanager
def at_work(scene: Scene, role: str) -> Iterator[list[int]]:
    """Sends the bait and the rest, and holds the role in the middle of some work. Gives its Postgres backends."""
    rig = scene.rig
    grip = {"nlp": _in_a_reading, "effects": _in_a_write, "clock": _in_a_release}.get(role)
    with grip(scene) if grip else tripwire(rig.postgres.url, role, scene.point) as caught:
        scene.send(scene.wave.bait, scene.wave.rest)
        backends = until(caught, f"{role} to take work")
        yield backends if isinstance(backends, list) else []


@contextmanager
def _in_a_reading(scene: Scene) -> Iterator[Callable[[], bool]]:
    with _gate() as (hold, reached), swapped(scene.rig.model, "answer", lambda text: hold() or think(text)):
        yield reached


@contextmanager
def in_its_write(scene: Scene, story: Story) -> Iterator[None]:
    """Sends the story, and holds its write."""
    with _in_a_write(scene, story) as reached:
        scene.send([story])
        until(reached, "the write")
        yield


@contextmanager
def _in_a_write(scene: Scene, story: Story | None = None) -> Iterator[Callable[[], bool]]:
    """The shop has applied the story's, or one of the bait's, and has not answered yet."""
    shop, story = scene.rig.shop, story or scene.wave.bait[scene.turn % len(scene.wave.bait)]

    def apply_and_hold(request):
        answer = shop.serve(request)
        if request.method == "POST" and call_of(request)[::2] == (story.tenant, story.order):
            hold()
        return answer

    with _gate() as (hold, reached), swapped(shop, "fault", apply_and_hold):
        yield reached


@contextmanager
def _in_a_release(scene: Scene) -> Iterator[Callable[[], list[int]]]:
    """The clock has work only when some must wait, so the shop puts off one look-up."""
    [(tenant, order)] = orders(scene.wave.bait[:1])

    def busy(request):
        return Answer(429) if call_of(request) == (tenant, "look_up", order) else None

    with swapped(scene.rig.shop, "fault", busy), tripwire(scene.rig.postgres.url, "clock", scene.point) as caught:
        yield caught


@contextmanager
def _gate() -> Iterator[tuple[Callable[[], None], Callable[[], bool]]]:
    reached, opened = threading.Event(), threading.Event()

    def hold() -> None:
        reached.set()
        opened.wait()

    try:
        yield hold, reached.is_set
    finally:
        opened.set()


@contextmanager
def swapped(stand_in: object, name: str, behaviour: Callable) -> Iterator[None]:
    usual = getattr(stand_in, name)
    setattr(stand_in, name, behaviour)
    try:
        yield
    finally:
        setattr(stand_in, name, usual)


def orders(stories: list[Story]) -> set[tuple[str, str]]:
    return {(story.tenant, story.order) for story in stories}


def until(condition: Callable, what: str):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise Missed(f"waited {PATIENCE} s in vain for {what}")
        time.sleep(0.01)
    return value


def come_to_rest(rig: Rig) -> bool:
    """Until the staff have made their moves too. False if that does not happen."""

    def unfinished() -> int:
        # In the order in which work travels, so that none slips between two looks; a call may cue one more event.
        moves, unsent, nothing_to_come = rig.staff.make_round(), rig.producer.unsent(), rig.lane.is_surely_empty()
        pending = rig.backlog.now()
        return moves + unsent + (0 if nothing_to_come else len(pending.events)) + len(pending.work)

    return count_down(lambda: unfinished() or unfinished() + rig.producer.unsent(), pause=0.2)
