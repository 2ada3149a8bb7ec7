"""Makes the tickets. All tenants use the same ticket, event, order and customer ids, with different stories."""

import json
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from benchmarks.chaos.evidence import TENANTS, mark_of

WRITES = ("voucher", "pickup", "refund")
BROKER, GATEWAY, LONG_LIST = "broker", "gateway", "long list"
LOOK_UP, WRITE = "look-up", "write"

# What follows the request, and how often.
_SEQUELS = {(): 45, ("stop",): 25, ("stop", "again"): 8, ("hold",): 12, ("hold", "release"): 10}
_ROUTES = {BROKER: 55, GATEWAY: 35, LONG_LIST: 10}
_CUSTOMERS = 500
_START = datetime(2026, 3, 27, 15, tzinfo=UTC)


@dataclass(frozen=True)
class Letter:
    tenant: str
    raw: bytes
    route: str
    delay: float = 0
    cue: str | None = None
    """It is kept back until the shop gets this call for its order."""
    repeat: bool = False


@dataclass(frozen=True)
class Story:
    tenant: str
    order: str
    owner: str
    """Whose order it is, as the shop will say."""
    letters: tuple[Letter, ...]


@dataclass(frozen=True)
class Wave:
    """The tickets that go with one fault: before it is armed, to set it off, and after it has struck."""

    lead: list[Story]
    bait: list[Story]
    """Nothing withdraws these, so they reach every stage."""
    rest: list[Story]
    tail: list[Story]


class Workload:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(f"workload {seed}")
        self._made = 0

    def wave(self, size: int, bait_route: str) -> Wave:
        writes = WRITES if size >= len(WRITES) else self._random.sample(WRITES, size)
        bait = [self._story(write, (), bait_route) for write in writes]
        others = [self._any_story() for _ in range(size - len(bait))]
        return Wave(others[2::3], bait, others[1::3], others[::3])

    def _any_story(self) -> Story:
        intent = self._random.choice((*WRITES, "tracking"))
        if self._random.random() < 0.05:
            return self._story(intent, (), self._pick(_ROUTES), theirs=False)
        return self._story(intent, self._pick(_SEQUELS), self._pick(_ROUTES))

    def _story(self, intent: str, sequel: tuple[str, ...], route: str, *, theirs: bool = True) -> Story:
        number, place = divmod(self._made, len(TENANTS))
        self._made += 1
        tenant, order = TENANTS[place], f"AB-{number:06}"
        mark, who = mark_of(tenant), f"c-{number % _CUSTOMERS}"
        customer = {"role": "customer", "id": who, "email": f"{who}@{mark}.test", "verified": True}

        def event(position: int, kind: str, data: dict, **more: str) -> bytes:
            time = _START + timedelta(minutes=number, seconds=position)
            head = {"specversion": "1.0", "id": f"{order}/{position}", "source": "shop", "subject": order}
            return json.dumps(head | {"type": f"ticket.{kind}", "time": time.isoformat(), "data": data} | more).encode()

        request = {"body": f"#{intent} {order} {mark}", "author": customer}
        letters = [Letter(tenant, event(0, "created", request | {"title": mark, "fields": {"hold": False}}), route)]
        for position, turn in enumerate(sequel, 1):
            if turn in ("stop", "again"):
                raw = event(position, "message", request | ({"body": f"#stop {mark}"} if turn == "stop" else {}))
            else:
                change = {"fields": {"hold": turn == "hold", "by": mark}, "author": {"role": "agent", "id": "a-1"}}
                # It names a neighbour, which must count for nothing.
                raw = event(position, "updated", change, tenant=TENANTS[place - 1])
            cue = self._pick({None: 5, LOOK_UP: 4, WRITE: 1}) if position == 1 and intent in WRITES else None
            delay = 0 if cue else self._random.uniform(0, 2)
            letters.append(Letter(tenant, raw, GATEWAY if cue else self._pick(_ROUTES), delay, cue))
        return Story(tenant, order, customer["email"] if theirs else f"another@{mark}.test", tuple(letters))

    def _pick(self, weights: dict):
        return self._random.choices(list(weights), list(weights.values()))[0]
