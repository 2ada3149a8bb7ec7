"""The people who step in on tickets, through the API, while the faults go on."""

import json
import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from benchmarks.chaos.evidence import LEAD, TENANTS, Act
from benchmarks.chaos.lanes import GatewayLane, NotKnown
from benchmarks.chaos.producer import Producer
from benchmarks.chaos.workload import Letter, Move, Story

_BETWEEN_ROUNDS = 1.5


class Staff:
    def __init__(self, gateway: GatewayLane, producer: Producer) -> None:
        self.acts: list[Act] = []
        self.away = threading.RLock()
        """Nobody steps in while another thread holds it."""
        self._gateway, self._producer = gateway, producer
        self._stories: list[Story] = []
        self._awaited: dict[tuple[str, str], Letter] = {}
        self._stop = threading.Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._working = self._thread.submit(self._work)
        return self

    def __exit__(self, *_) -> None:
        self._stop.set()
        self._thread.shutdown(wait=False)

    def follow(self, stories: Iterable[Story]) -> None:
        self._stories += [story for story in stories if story.script]

    def make_round(self) -> int:
        """Makes the next move on each ticket that is at rest. Gives how many had one to come, if they are there."""
        if self._working.done():
            self._working.result()
        with self.away:
            return sum(self._attend(story) for story in list(self._stories))

    def listed(self) -> set[tuple[str, str]]:
        return {(one, item["ticket"]) for one in TENANTS for item in self._items(one, "tickets?needs_person=true&")}

    def _work(self) -> None:
        while not self._stop.wait(_BETWEEN_ROUNDS):
            with self.away:
                for story in list(self._stories):
                    self._attend(story)

    def _attend(self, story: Story) -> bool:
        name = story.tenant, story.order
        with suppress(NotKnown):
            if name in self._awaited and not self._producer.is_accepted(self._awaited[name]):
                return True
            status, ticket = self._gateway.ask(story.tenant, LEAD, f"tickets/{story.order}")
            if status == 404 or ticket["outcome"] == "working":
                return status != 404
            if isinstance(move := story.script[0], Letter):
                self._producer.post([move])
                self._awaited[name] = move
            else:
                self._make(story, move)
            del story.script[0]
            if not story.script:
                self._stories.remove(story)
        return True

    def _make(self, story: Story, move: Move) -> None:
        """Raises NotKnown, and is then made again. Whether it was right to accept it is the checker's to say."""
        path, body = ("corrections", {"facts": move.facts}) if move.facts else (move.verb, {})
        if move.verb in ("approve", "deny"):
            waiting = [one["id"] for one in self._items(story.tenant, "approvals?") if one["ticket"] == story.order]
            if not waiting:
                return
            path = f"approvals/{waiting[0]}/{move.verb}"
        self.acts.append(act := Act(story.tenant, story.order, move.user, move.verb, move.facts or {}, time.time()))
        status, said = self._gateway.ask(act.tenant, act.user, f"tickets/{act.order}/{path}", json.dumps(body).encode())
        if status not in (200, 403, 409):
            raise RuntimeError(f"the gateway answered {move.verb} with {status}: {str(said)[:300]}")
        act.accepted = status == 200

    def _items(self, tenant: str, query: str) -> list[dict]:
        items, cursor = [], ""
        while cursor is not None:
            status, page = self._gateway.ask(tenant, LEAD, f"{query}limit=500{cursor}")
            if status != 200:
                raise RuntimeError(f"the gateway answered {query} with {status}: {str(page)[:300]}")
            items, cursor = items + page["items"], page["next"] and f"&cursor={page['next']}"
        return items
