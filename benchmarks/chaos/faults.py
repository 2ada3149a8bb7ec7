"""The faults. Each sends a wave of tickets, waits until it has work in its grip, and strikes.

Each gives the moment from which the installation is free to recover, or raises Missed. `turn` says how often its kind
has come before, and picks the variant.
"""

import itertools
import random
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.chaos.backlog import PATIENCE, count_down
from benchmarks.chaos.rig import Rig
from benchmarks.chaos.stand_ins import call_of, drip, read
from benchmarks.chaos.supervisor import ROLES
from benchmarks.chaos.tripwires import BEFORE_COMMIT, IN_COMMIT, tripwire
from benchmarks.chaos.workload import BROKER, GATEWAY, Letter, Story, Wave
from tests.support.fake_llm import failure
from tests.support.remote import DROP, Answer
from ticketplan.embedded.process import StartFailed

# Longer than the sweeper waits, and than Redis lets ingest keep an event.
_PAUSE = 7
_DRIP = 5
_OUTAGE = 2


class Missed(Exception):
    """The work that the fault waited for never came."""


@dataclass
class Scene:
    rig: Rig
    wave: Wave
    turn: int
    random: random.Random

    def send(self, *parts: list[Story]) -> None:
        self.rig.producer.tell(itertools.chain(*parts))

    @property
    def point(self) -> int:
        return (BEFORE_COMMIT, IN_COMMIT)[self.turn % 2]


def schedule(kinds: list[str], count: int, seed: int) -> list[str]:
    """Every kind comes once before any comes again."""
    chance, order = random.Random(f"faults {seed}"), []
    while len(order) < count:
        order += chance.sample(kinds, len(kinds))
    return order[:count]


def kill(scene: Scene, role: str) -> float:
    with _at_work(scene, role) as backends:
        struck = time.monotonic()
        scene.rig.supervisor.kill(role)
    # A commit that was under way leaves work which the dead process should have sent on.
    _until(lambda: scene.rig.backlog.are_gone(backends), "its transaction to end")
    scene.send(scene.wave.tail)
    return struck


def pause(scene: Scene) -> float:
    rig = scene.rig
    others = [role for role in ROLES if role not in ("effects", "gateway")]
    role = scene.random.choice(others) if scene.turn % 2 else "effects"
    with _at_work(replace(scene, turn=scene.turn // 2), role):
        frozen = rig.supervisor.freeze(role)
    scene.send(scene.wave.tail)
    if role == "effects":
        # Until its relief has settled its calls. What it has locked cannot move, so there is a limit.
        held, limit = rig.backlog.now(), time.monotonic() + rig.call_timeout + 2 * _PAUSE
        _until(lambda: not rig.backlog.left_of(held).work or time.monotonic() > limit, "the leases to run out")
    else:
        time.sleep(_PAUSE)
    frozen.signal(signal.SIGCONT)
    # It finishes what it holds, which is now stale, and leaves the role to its relief.
    frozen.process.terminate()
    thawed = time.monotonic()
    _until(lambda: frozen.process.poll() is not None, f"the thawed {role} worker to end")
    return thawed


def restart_broker(scene: Scene) -> float:
    scene.rig.lane.let_queues_age()
    with _broker_in_use(scene):
        scene.rig.broker.kill()
    return _start(scene.rig.broker)


def wipe_broker(scene: Scene) -> float:
    rig = scene.rig
    # What an earlier fault lost must stay lost. So all that was sent before gets in first, or is never sent again.
    earlier = rig.producer.in_broker()
    count_down(lambda: 0 if rig.lane.is_surely_empty() else len(rig.backlog.uncommitted(earlier)))
    rig.producer.strike_off(earlier)
    with _broker_in_use(scene):
        if scene.turn % 2:
            rig.broker.kill()
            for data in ("appendonlydir", "data"):
                shutil.rmtree(rig.broker.server.folder / data, ignore_errors=True)
        else:
            rig.lane.wipe()
    back = _start(rig.broker)
    rig.producer.make_up_for_wipe(rig.backlog.uncommitted)
    return back


def restart_postgres(scene: Scene) -> float:
    rig = scene.rig
    with _at_work(scene, scene.random.choice(("ingest", "decide", "actions"))):
        rig.backlog.close()
        (rig.postgres.stop if scene.turn % 3 == 2 else rig.postgres.kill)()
    scene.send(scene.wave.tail)
    return _start(rig.postgres)


def duplicate_events(scene: Scene) -> float:
    """Each event of the wave three times and by both routes, and old ones again."""
    rig, wave, chance = scene.rig, scene.wave, scene.random
    ledger = rig.producer.ledger()
    old = chance.sample(ledger, min(len(ledger), 50))
    # Only those that are there: a copy of a lost one would hide the loss.
    missing = rig.backlog.uncommitted(old)
    letters = [Letter(one.tenant, one.raw, BROKER) for one in old if one not in missing]
    letters += [one for story in wave.bait + wave.rest + wave.tail for one in story.letters if not one.cue]
    with _at_work(scene, "ingest"):
        scene.send(wave.tail)
        for route in (BROKER, GATEWAY):
            rig.producer.post(replace(one, route=route, repeat=True) for one in letters)
    _until(lambda: not rig.producer.unsent(), "the copies to be sent")
    return time.monotonic()


def reorder_events(scene: Scene) -> float:
    """Each ticket's events newest first, so that a withdrawal comes before what it withdraws."""
    for story in scene.wave.bait + scene.wave.rest + scene.wave.tail:
        backwards = enumerate(reversed(story.letters))
        scene.rig.producer.post(replace(one, route=BROKER, delay=0.1 * place) for place, one in backwards)
    _until(lambda: not scene.rig.producer.unsent(BROKER), "the events to be sent")
    return time.monotonic()


def fail_model(scene: Scene) -> float:
    statuses = itertools.cycle((500, 429, 503))
    return _spoil_model(scene, lambda _: failure(next(statuses)))


def drip_model(scene: Scene) -> float:
    cuts = itertools.cycle((False, True))
    return _spoil_model(scene, lambda text: drip(text, _DRIP, cut=next(cuts)))


def drop_answers(scene: Scene) -> float:
    """For each kind of write. Every third time the write is dropped too, which looks the same to the caller."""
    shop, left = scene.rig.shop, _orders(scene.wave.bait)

    def drop(request):
        tenant, _, order = call_of(request)
        if request.method != "POST" or (tenant, order) not in left:
            return None
        if scene.turn % 3 != 2:
            shop.serve(request)
        left.discard((tenant, order))
        return DROP

    with _swapped(shop, "fault", drop):
        scene.send(scene.wave.bait, scene.wave.rest, scene.wave.tail)
        _until(lambda: not left, "the writes")
    return time.monotonic()


KINDS: dict[str, Callable[[Scene], float]] = {f"kill-{role}": partial(kill, role=role) for role in ROLES} | {
    "pause": pause,
    "restart-broker": restart_broker,
    "wipe-broker": wipe_broker,
    "restart-postgres": restart_postgres,
    "duplicate-events": duplicate_events,
    "reorder-events": reorder_events,
    "fail-model": fail_model,
    "drip-model": drip_model,
    "drop-answers": drop_answers,
}


@contextmanager
def _at_work(scene: Scene, role: str) -> Iterator[list[int]]:
    """Sends the bait and the rest, and holds the role in the middle of some work. Gives its Postgres backends."""
    rig = scene.rig
    grip = {"nlp": _in_a_reading, "effects": _in_a_write, "clock": _in_a_release}.get(role)
    with grip(scene) if grip else tripwire(rig.postgres.url, role, scene.point) as caught:
        scene.send(scene.wave.bait, scene.wave.rest)
        backends = _until(caught, f"{role} to take work")
        yield backends if isinstance(backends, list) else []


@contextmanager
def _in_a_reading(scene: Scene) -> Iterator[Callable[[], bool]]:
    with _gate() as (hold, reached), _swapped(scene.rig.model, "answer", lambda text: hold() or read(text)):
        yield reached


@contextmanager
def _in_a_write(scene: Scene) -> Iterator[Callable[[], bool]]:
    """The shop has applied it, and has not answered yet."""
    shop = scene.rig.shop

    def apply_and_hold(request):
        answer = shop.serve(request)
        if request.method == "POST":
            hold()
        return answer

    with _gate() as (hold, reached), _swapped(shop, "fault", apply_and_hold):
        yield reached


@contextmanager
def _in_a_release(scene: Scene) -> Iterator[Callable[[], list[int]]]:
    """The clock has work only when some must wait, so the shop puts off one look-up."""
    [(tenant, order)] = _orders(scene.wave.bait[:1])

    def busy(request):
        return Answer(429) if call_of(request) == (tenant, "look_up", order) else None

    with _swapped(scene.rig.shop, "fault", busy), tripwire(scene.rig.postgres.url, "clock", scene.point) as caught:
        yield caught


@contextmanager
def _broker_in_use(scene: Scene) -> Iterator[None]:
    """Steps pile up behind the actions worker, and events behind ingest."""
    rig = scene.rig
    with _at_work(scene, "actions"), tripwire(rig.postgres.url, "ingest", scene.point):
        for story in scene.wave.tail:
            # One by one, so that ingest cannot take them all before it is held.
            scene.send([replace(story, letters=(replace(story.letters[0], route=BROKER), *story.letters[1:]))])
            time.sleep(0.02)
        yield


def _spoil_model(scene: Scene, spoil: Callable[[str], object]) -> float:
    asked = threading.Event()
    with _swapped(scene.rig.model, "answer", lambda text: asked.set() or spoil(text)):
        scene.send(scene.wave.bait, scene.wave.rest)
        _until(asked.is_set, "a request to the model")
        time.sleep(0 if scene.rig.quick else _OUTAGE)
    scene.send(scene.wave.tail)
    return time.monotonic()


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
def _swapped(stand_in: object, name: str, behaviour: Callable) -> Iterator[None]:
    usual = getattr(stand_in, name)
    setattr(stand_in, name, behaviour)
    try:
        yield
    finally:
        setattr(stand_in, name, usual)


def _orders(stories: list[Story]) -> set[tuple[str, str]]:
    return {(story.tenant, story.order) for story in stories}


def _start(server) -> float:
    """Its port, or its memory, may take a moment to come free."""
    for tries_left in reversed(range(20)):
        try:
            server.start()
            break
        except StartFailed:
            if not tries_left:
                raise
            time.sleep(0.5)
    return time.monotonic()


def _until(condition: Callable, what: str):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise Missed(f"waited {PATIENCE} s in vain for {what}")
        time.sleep(0.01)
    return value
