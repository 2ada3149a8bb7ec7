"""The shop and the model endpoint, both on loopback."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator

from benchmarks.chaos.evidence import Served
from benchmarks.chaos.workload import LOOK_UP, WRITE, Story
from tests.support.fake_llm import Raw, completion
from tests.support.remote import Answer, Remote, Request

_DRIPS = 20


class Shop(Remote):
    """Only refunds drop repeats by key. A pickup or a voucher is applied as often as it is asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.log: list[Served] = []
        self.on_call: Callable[[str, str, str], None] = lambda tenant, order, cue: None
        self._applied: set[tuple[str, str, str]] = set()

    def stock(self, stories: Iterable[Story]) -> None:
        self.owners |= {(story.tenant, story.order): story.owner for story in stories}

    def serve(self, request: Request) -> Answer:
        call = tenant, action, order = call_of(request)
        if action == "look_up":
            answer = {"email": self.owners.get((tenant, order))}
            self.log.append(Served(*call, None, answer))
            self.on_call(tenant, order, LOOK_UP)
            return Answer(200, answer)
        if request.method == "GET":
            return Answer(200, {"order": order}) if call in self._applied else Answer(404)
        key = request.headers["Idempotency-Key"]
        with self._lock:
            if action != "refund" or key not in self._keys:
                self._keys.add(key)
                self._applied.add(call)
                self.log.append(Served(*call, key, request.body))
        self.on_call(tenant, order, WRITE)
        return Answer(201, {"order": order})


def call_of(request: Request) -> tuple[str, str, str]:
    """The tenant, the action and the order."""
    return tuple(request.path.split("/")[1:])


def read(text: str) -> dict[str, str]:
    """The texts name their own intent, as in "#refund"."""
    return {"intent": re.search(r"#(\w+)", text)[1]}


def drip(text: str, seconds: float, *, cut: bool) -> Raw:
    """The right answer, a little at a time. With `cut`, its end never comes."""
    body = json.dumps(completion(json.dumps(read(text))).body).encode()

    def pieces() -> Iterator[bytes]:
        for place in range(_DRIPS):
            yield body[place : place + 1]
            time.sleep(seconds / _DRIPS)
        if not cut:
            yield body[_DRIPS:]

    return Raw(pieces(), headers={"Content-Length": str(len(body))})
