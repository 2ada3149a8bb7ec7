"""Sends the events and keeps the ledger.

It sends an event again for three reasons only: the sending was not confirmed, the broker was wiped with the event in
it, or a restore took it out of the database. Anything more could mend a loss before the checker sees it.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from benchmarks.chaos.evidence import Sent
from benchmarks.chaos.lanes import NotKnown
from benchmarks.chaos.workload import BROKER, GATEWAY, LONG_LIST, Letter, Story

_BATCH = 40
_LONG = 100  # From this length on, the gateway leaves the folding to ingest.
_POLL = 0.01


class Producer:
    def __init__(self, broker, gateway) -> None:
        self.resent = 0
        self._lanes = {BROKER: broker, GATEWAY: gateway, LONG_LIST: gateway}
        self._ledger: dict[bytes, Sent] = {}
        self._due: dict[str, list[tuple[float, Letter]]] = {route: [] for route in self._lanes}
        self._cued: dict[tuple[str, str, str], list[Letter]] = defaultdict(list)
        self._in_broker: list[Letter] = []
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._sending = {route: threading.Lock() for route in self._lanes}

    def __enter__(self):
        self._threads = ThreadPoolExecutor(len(self._lanes))
        self._running = [self._threads.submit(self._work, route) for route in self._lanes]
        return self

    def __exit__(self, *_) -> None:
        self._stop.set()
        # One that hangs on a server ends when the server is stopped.
        wait(self._running, timeout=5)
        self._threads.shutdown(wait=False)

    def tell(self, stories: Iterable[Story]) -> None:
        for story in stories:
            for letter in filter(lambda letter: letter.cue, story.letters):
                self._cued[story.tenant, story.order, letter.cue].append(letter)
            self.post(letter for letter in story.letters if not letter.cue)

    def post(self, letters: Iterable[Letter]) -> None:
        with self._lock:
            for letter in letters:
                self._due[letter.route].append((time.monotonic() + letter.delay, letter))

    def cue(self, tenant: str, order: str, cue: str, patience: float) -> None:
        """Send what was kept back for this call, and give it time to get in while the call is out."""
        if letters := self._cued.pop((tenant, order, cue), None):
            self.post(letters)
            deadline = time.monotonic() + patience
            while time.monotonic() < deadline and not all(map(self.is_accepted, letters)):
                time.sleep(_POLL)

    def is_accepted(self, letter: Letter) -> bool:
        """By the gateway."""
        return bool((sent := self._ledger.get(letter.raw)) and sent.accepted_at)

    def ledger(self) -> list[Sent]:
        """Every event whose sending has begun."""
        with self._lock:
            return list(self._ledger.values())

    def unsent(self, *routes: str) -> int:
        for thread in self._running:
            if thread.done():
                thread.result()
        with self._lock:
            return sum(len(self._due[route]) for route in routes or self._due)

    def in_broker(self) -> list[Letter]:
        """What the broker has confirmed, and has not been struck off."""
        with self._lock:
            return list(self._in_broker)

    def strike_off(self, letters: list[Letter]) -> None:
        """No wipe will be a reason to send these again."""
        gone = set(map(id, letters))
        with self._lock:
            self._in_broker = [letter for letter in self._in_broker if id(letter) not in gone]

    def make_up_for_wipe(self, uncommitted: Callable[[list[Letter]], list[Letter]]) -> None:
        # A confirmation from before the wipe may still be on its way into the books.
        with self._sending[BROKER]:
            letters = self.in_broker()
            self.strike_off(letters)
        again = [letter for letter in uncommitted(letters) if not self.is_accepted(letter)]
        self.resent += len(again)
        for letter in again:
            self._ledger[letter.raw].confirmed = False
        self.post(replace(letter, delay=0) for letter in again)

    def make_up_for_restore(self, forgotten: list[Sent]) -> None:
        for sent in forgotten:
            sent.confirmed, sent.accepted_at = False, None
        self.post(Letter(sent.tenant, sent.raw, GATEWAY) for sent in forgotten)

    def _work(self, route: str) -> None:
        while not self._stop.wait(_POLL):
            for tenant, batch in self._take(route).items():
                try:
                    with self._sending[route]:
                        self._send(route, tenant, batch)
                except NotKnown:
                    self._stop.wait(0.1)

    def _take(self, route: str) -> dict[str, list[tuple[float, Letter]]]:
        batches, now = defaultdict(list), time.monotonic()
        with self._lock:
            for due, letter in self._due[route]:
                if due <= now and len(batches[letter.tenant]) < _BATCH:
                    batches[letter.tenant].append((due, letter))
                    self._ledger.setdefault(letter.raw, Sent(letter.tenant, letter.raw))
        return batches

    def _send(self, route: str, tenant: str, batch: list[tuple[float, Letter]]) -> None:
        raws = [letter.raw for _, letter in batch]
        # Copies within one request share its fate, so they can hide no loss.
        self._lanes[route].send(tenant, (raws * _LONG)[:_LONG] if route == LONG_LIST else raws)
        with self._lock:
            for due, letter in batch:
                self._due[route].remove((due, letter))
                sent = self._ledger[letter.raw]
                sent.confirmed = True
                if route == BROKER:
                    self._in_broker.append(letter)
                else:
                    sent.accepted_at = sent.accepted_at or time.time()
