"""The shop and the model endpoint, both on loopback."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator

from benchmarks.chaos.evidence import Served, mark_of
from benchmarks.chaos.workload import LOOK_UP, WRITE, Story
from tests.support.fake_llm import Raw, completion
from tests.support.remote import Answer, Remote, Request

_DRIPS = 20
_DROP_REPEATS = ("refund", "payout")


class Shop(Remote):
    """Only refunds and payouts drop repeats by key. Any other write is applied as often as it is asked for."""

    def __init__(self) -> None:
        super().__init__()
        self.log: list[Served] = []
        self.on_call: Callable[[str, str, str], None] = lambda tenant, order, cue: None
        self.written: set[tuple[str, str]] = set()
        """The tenants and orders that have had a write."""

    def stock(self, stories: Iterable[Story]) -> None:
        self.owners |= {(story.tenant, story.order): story.email if story.theirs else "another" for story in stories}

    def serve(self, request: Request) -> Answer:
        call = tenant, action, order = call_of(request)
        if action == "look_up":
            answer = {"email": self.owners.get((tenant, order))}
            self.log.append(Served(*call, None, answer, time.time()))
            self.on_call(tenant, order, LOOK_UP)
            return Answer(200, answer)
        if action == "invoice":
            return Answer(200, {"shows": f"{mark_of(tenant)} charged it once"})
        if request.method == "GET":
            return Answer(200, {"order": order}) if (tenant, order) in self.written else Answer(404)
        key = request.headers["Idempotency-Key"]
        with self._lock:
            if action not in _DROP_REPEATS or (tenant, key) not in self._keys:
                self._keys.add((tenant, key))
                self.written.add((tenant, order))
                self.log.append(Served(*call, key, request.body, time.time()))
        self.on_call(tenant, order, WRITE)
        return Answer(201, {"order": order})


def call_of(request: Request) -> tuple[str, str, str]:
    """The tenant, the action and the order."""
    return tuple(request.path.split("/")[1:])


def think(text: str) -> dict:
    """The model, as reader, writer, judge and specialist. What it says comes from what it was given."""
    if not text.startswith("{"):
        # The texts name their own intent, as in "#refund".
        return {"intent": re.search(r"#(\w+)", text)[1]}
    given = json.loads(text)
    if "sentences" in given:
        return dict.fromkeys(given["sentences"], "supported")
    if "articles" in given:
        return {"answerable": True, "sources": [1], "reply": f"answer: {given['articles'][0]['text']}"}
    seen = re.search(r"only-\w+ charged it once", text)
    call = {"tool": "finish", "arguments": {"finding": seen[0]}} if seen else {"tool": "invoice", "arguments": {}}
    return {"why": "it is next", "call": call}


def drip(text: str, seconds: float, *, cut: bool) -> Raw:
    """The right answer, a little at a time. With `cut`, its end never comes."""
    body = json.dumps(completion(json.dumps(think(text))).body).encode()

    def pieces() -> Iterator[bytes]:
        for place in range(_DRIPS):
            yield body[place : place + 1]
            time.sleep(seconds / _DRIPS)
        if not cut:
            yield body[_DRIPS:]

    return Raw(pieces(), headers={"Content-Length": str(len(body))})
