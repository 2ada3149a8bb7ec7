"""The faults. Each sends a wave of tickets, waits until it has work in its grip, and strikes.

Each gives the moment from which the installation is free to recover, or raises Missed. `turn` says how often its kind
has come before, and picks the variant.
"""

import itertools
import random
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.chaos import backups
from benchmarks.chaos.backlog import count_down
from benchmarks.chaos.evidence import ERASED, Cause
from benchmarks.chaos.scene import Missed, Scene, at_work, come_to_rest, in_its_write, orders, swapped, until
from benchmarks.chaos.stand_ins import call_of, drip
from benchmarks.chaos.supervisor import ROLES
from benchmarks.chaos.tripwires import tripwire
from benchmarks.chaos.workload import BROKER, GATEWAY, LONG_LIST, LOOK_UP, WRITES, Letter
from tests.support.fake_llm import failure
from tests.support.remote import DROP
from ticketplan.embedded.process import StartFailed

# Longer than the sweeper waits, and than Redis lets ingest keep an event.
_PAUSE = 7
_DRIP = 5
_OUTAGE = 2


def schedule(kinds: list[str], count: int, seed: int) -> list[str]:
    """Every kind comes once before any comes again."""
    chance, order = random.Random(f"faults {seed}"), []
    while len(order) < count:
        order += chance.sample(kinds, len(kinds))
    return order[:count]


def kill(scene: Scene, role: str) -> float:
    with at_work(scene, role) as backends, scene.causing("cut") if role == "effects" else nullcontext():
        struck = time.monotonic()
        scene.rig.supervisor.kill(role)
    # A commit that was under way leaves work which the dead process should have sent on.
    until(lambda: scene.rig.backlog.are_gone(backends), "its transaction to end")
    scene.send(scene.wave.tail)
    return struck


def pause(scene: Scene) -> float:
    others = [role for role in ROLES if role not in ("effects", "gateway")]
    # Whichever it is, what it has locked can keep a call's outcome out until the lease is over.
    with scene.causing("cut"):
        return _pause(scene, scene.random.choice(others) if scene.turn % 2 else "effects")


def _pause(scene: Scene, role: str) -> float:
    rig = scene.rig
    with at_work(replace(scene, turn=scene.turn // 2), role):
        frozen = rig.supervisor.freeze(role)
    scene.send(scene.wave.tail)
    if role == "effects":
        # Until its relief has settled its calls. What it has locked cannot move, so there is a limit.
        held, limit = rig.backlog.now(), time.monotonic() + rig.call_timeout + _PAUSE
        until(lambda: not rig.backlog.left_of(held).work or time.monotonic() > limit, "the leases to run out")
    else:
        time.sleep(_PAUSE)
    frozen.signal(signal.SIGCONT)
    # It finishes what it holds, which is now stale, and leaves the role to its relief.
    frozen.process.terminate()
    thawed = time.monotonic()
    until(lambda: frozen.process.poll() is not None, f"the thawed {role} worker to end")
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
    with at_work(scene, scene.random.choice(("ingest", "decide", "actions"))):
        rig.backlog.close()
        (rig.postgres.stop if scene.turn % 3 == 2 else rig.postgres.kill)()
    # An intent may have been committed without its worker hearing of it.
    with scene.causing("cut"):
        scene.send(scene.wave.tail)
        return _start(rig.postgres)


def restore_backup(scene: Scene) -> float:
    """All is killed after writes that the backup lacks. Nobody tells Ticketplan of the restore."""
    rig, bait = scene.rig, orders(scene.wave.bait)
    # What people did after a backup is theirs to do again, so here they do nothing after it.
    count_down(rig.staff.make_round, pause=0.2)
    with scene.causing("restore"):
        with scene.causing("rollback"), rig.staff.away, tempfile.TemporaryDirectory() as folder:
            with at_work(scene, "actions"):
                restore = (backups.dump, backups.copy_of_files)[scene.turn % 2](rig.postgres, Path(folder))
            scene.send(scene.wave.tail)
            until(lambda: bait <= rig.shop.written, "the writes")
            with rig.supervisor.all_killed():
                until(lambda: not rig.backlog.has_workers(), "their transactions to end")
                ledger = rig.producer.ledger()
                not_yet_in = set(rig.backlog.uncommitted(ledger))
                rig.backlog.close()
                restore()
                forgotten = [one for one in rig.backlog.uncommitted(ledger) if one not in not_yet_in]
                rig.backlog.await_again(forgotten)
                rig.producer.make_up_for_restore(forgotten)
        back = time.monotonic()
        if not come_to_rest(rig):
            raise Missed("the work did not come to rest after the restore")
        # Until someone says that all is caught up with, a write that cannot be checked is parked.
        rig.supervisor.command("restored", "--over")
    return back


def erase_customer(scene: Scene) -> float:
    """Of their tickets one is at rest, one waits for an approval, one has a write out, and one waits in a list."""
    rig = scene.rig
    stories = [scene.workload.story() for _ in range(10)][::3]  # All of one tenant.
    settled, waiting, writing, listed = stories
    intents = ("tracking", "payout", WRITES[scene.turn % len(WRITES)], "tracking")
    for story, intent in zip(stories, intents, strict=True):
        story.customer = f"{ERASED}-{scene.turn}"
        story.letters.append(story.request(intent, LONG_LIST if story is listed else GATEWAY, routine=False))
    scene.send([settled, waiting])
    with ExitStack() as stack:
        for order in orders(stories):
            stack.enter_context(scene.causing("erasure", order))
        stack.enter_context(in_its_write(scene, writing))
        stack.enter_context(at_work(replace(scene, wave=replace(scene.wave, rest=[])), "ingest"))
        scene.send([listed])
        until(lambda: all(rig.producer.is_accepted(one.letters[0]) for one in stories), "the tickets to be accepted")
        rig.supervisor.command("audit", "erase", "--customer", settled.email, tenant=settled.tenant)
    scene.send(scene.wave.rest, scene.wave.tail)
    return time.monotonic()


def merge_tickets(scene: Scene) -> float:
    """Into a ticket that asks for the same, and that has time to begin its own write while the first is out."""
    story, write = scene.workload.story(), WRITES[scene.turn % len(WRITES)]
    story.letters.append(story.request(write, GATEWAY))
    merge = [story.request(write, GATEWAY, second=True), story.merge(GATEWAY)]
    with scene.causing("cut", (story.tenant, story.order)), in_its_write(scene, story):
        scene.rig.producer.post(merge)
        until(lambda: all(map(scene.rig.producer.is_accepted, merge)), "the merge to be accepted")
        scene.send(scene.wave.bait, scene.wave.rest, scene.wave.tail)
        time.sleep(_OUTAGE)
    return time.monotonic()


def overtake_list(scene: Scene) -> float:
    """Holds come in a long list that ingest cannot get to, while their tickets' next steps are free to start."""
    rig, stories = scene.rig, [scene.workload.story() for _ in WRITES]
    for story, write in zip(stories, WRITES, strict=True):
        story.letters += [story.request(write, GATEWAY), story.hold(True, LONG_LIST, cue=LOOK_UP)]
    with at_work(replace(scene, wave=replace(scene.wave, rest=[])), "ingest"):
        scene.send(stories)
        limit = time.monotonic() + _PAUSE
        # What ingest has locked may stand in their way, so there is a limit.
        until(lambda: all(rig.producer.is_accepted(one.letters[1]) for one in stories) or time.monotonic() > limit, "")
        time.sleep(1)
    scene.send(scene.wave.rest, scene.wave.tail)
    return time.monotonic()


def duplicate_events(scene: Scene) -> float:
    """Each event of the wave three times and by both routes, and old ones again."""
    rig, wave, chance = scene.rig, scene.wave, scene.random
    ledger = rig.producer.ledger()
    old = chance.sample(ledger, min(len(ledger), 50))
    # Only those that are there: a copy of a lost one would hide the loss.
    missing = rig.backlog.uncommitted(old)
    letters = [Letter(one.tenant, one.raw, BROKER) for one in old if one not in missing]
    letters += [one for story in wave.bait + wave.rest + wave.tail for one in story.letters if not one.cue]
    with at_work(scene, "ingest"):
        scene.send(wave.tail)
        for route in (BROKER, GATEWAY):
            rig.producer.post(replace(one, route=route) for one in letters)
    until(lambda: not rig.producer.unsent(), "the copies to be sent")
    return time.monotonic()


def reorder_events(scene: Scene) -> float:
    """Each ticket's events newest first, so that a withdrawal comes before what it withdraws."""
    for story in scene.wave.bait + scene.wave.rest + scene.wave.tail:
        backwards = enumerate(reversed(story.letters))
        letters = [replace(one, route=BROKER, delay=0.1 * place, cue=None) for place, one in backwards]
        scene.send([replace(story, letters=letters)])
    until(lambda: not scene.rig.producer.unsent(BROKER), "the events to be sent")
    return time.monotonic()


def fail_model(scene: Scene) -> float:
    statuses = itertools.cycle((500, 429, 503))
    return _spoil_model(scene, lambda _: failure(next(statuses)))


def drip_model(scene: Scene) -> float:
    cuts = itertools.cycle((False, True))
    return _spoil_model(scene, lambda text: drip(text, _DRIP, cut=next(cuts)))


def drop_answers(scene: Scene) -> float:
    """For each kind of write. Every third time the write is dropped too, which looks the same to the caller."""
    shop, left = scene.rig.shop, orders(scene.wave.bait)

    def drop(request):
        tenant, _, order = call_of(request)
        if request.method != "POST" or (tenant, order) not in left:
            return None
        if scene.turn % 3 != 2:
            shop.serve(request)
        scene.rig.causes.append(Cause("cut", time.time(), time.time(), (tenant, order)))
        left.discard((tenant, order))
        return DROP

    with swapped(shop, "fault", drop):
        scene.send(scene.wave.bait, scene.wave.rest, scene.wave.tail)
        until(lambda: not left, "the writes")
    return time.monotonic()


KINDS: dict[str, Callable[[Scene], float]] = {f"kill-{role}": partial(kill, role=role) for role in ROLES} | {
    "pause": pause,
    "restart-broker": restart_broker,
    "wipe-broker": wipe_broker,
    "restart-postgres": restart_postgres,
    "restore-backup": restore_backup,
    "erase-customer": erase_customer,
    "merge-tickets": merge_tickets,
    "overtake-list": overtake_list,
    "duplicate-events": duplicate_events,
    "reorder-events": reorder_events,
    "fail-model": fail_model,
    "drip-model": drip_model,
    "drop-answers": drop_answers,
}


@contextmanager
def _broker_in_use(scene: Scene) -> Iterator[None]:
    """Steps pile up behind the actions worker, and events behind ingest."""
    rig = scene.rig
    with at_work(scene, "actions"), tripwire(rig.postgres.url, "ingest", scene.point):
        for story in scene.wave.tail:
            # One by one, so that ingest cannot take them all before it is held.
            scene.send([replace(story, letters=[replace(story.letters[0], route=BROKER), *story.letters[1:]])])
            time.sleep(0.02)
        yield


def _spoil_model(scene: Scene, spoil: Callable[[str], object]) -> float:
    asked = threading.Event()
    with swapped(scene.rig.model, "answer", lambda text: asked.set() or spoil(text)):
        scene.send(scene.wave.bait, scene.wave.rest)
        until(asked.is_set, "a request to the model")
        time.sleep(0 if scene.rig.quick else _OUTAGE)
    scene.send(scene.wave.tail)
    return time.monotonic()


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
