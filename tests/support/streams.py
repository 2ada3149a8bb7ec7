"""A reader of server-sent events."""

import json
import threading
from contextlib import contextmanager, suppress

import httpx2

from tests.support.waiting import wait_until


def parsed(lines):
    """Each event's data, with its `id`."""
    fields = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if line:
            fields[name] = value
        elif "data" in fields:
            event = json.loads(fields.pop("data"))
            assert event["type"] == fields["event"]
            yield event | {"id": fields["id"]}


def so_far(api, key, after="0", path="/v1/stream", **query):
    answer = api(key, "GET", path, params=query | {"follow": "false"}, headers={"Last-Event-ID": after})
    return list(parsed(answer.text.split("\n")))


class Heard(list):
    has_ended = False

    def until(self, **wanted):
        return wait_until(lambda: next((one for one in self if wanted.items() <= one.items()), None), what=wanted)


@contextmanager
def following(api, key, after=None, **query):
    """Fills a list in the background. The thread ends with the gateway."""
    heard, is_open = Heard(), threading.Event()
    headers = {"Authorization": f"Bearer {key}"} | ({"Last-Event-ID": after} if after else {})

    def listen():
        with (
            suppress(httpx2.HTTPError),
            httpx2.stream("GET", f"{api.url}/v1/stream", params=query, headers=headers, timeout=60) as answer,
        ):
            answer.raise_for_status()
            is_open.set()
            for event in parsed(answer.iter_lines()):
                heard.append(event)
        heard.has_ended = True

    threading.Thread(target=listen, daemon=True).start()
    assert is_open.wait(30)
    yield heard
