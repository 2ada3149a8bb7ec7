"""A loopback stand-in for an OpenAI-compatible endpoint.

    with FakeLlm(lambda text: {"urgency": "high"}) as llm:
        ...  # llm.url is the base URL; llm.requests holds the chat requests so far

`answer` gets the ticket's text and may block. It returns a dict (the model's JSON answer), a str (the model's
words as they are) or a Raw (the whole HTTP reply). It can be replaced while the server runs.
"""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.support.listening import Listening


@dataclass
class Raw:
    body: dict | bytes | Iterable[bytes] = b""
    """An iterable is sent piece by piece."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    headers: dict
    """By lower-case name."""
    body: dict
    query: str = ""

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def text(self):
        return self.body["messages"][-1]["content"]


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    return Raw({"id": "chatcmpl-1", "object": "chat.completion", "created": 0, "model": "fake", "choices": [choice]})


def counted(answer, prompt_tokens, completion_tokens):
    reply = completion(json.dumps(answer))
    reply.body["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}
    return reply


def streamed(pieces):
    """A completion as server-sent events. `pieces` may block."""

    def chunks():
        for piece in pieces:
            yield f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': piece}}]})}\n\n".encode()
        yield b'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\n'
        yield b'data: {"choices": [], "usage": {"prompt_tokens": 70, "completion_tokens": 7}}\n\ndata: [DONE]\n\n'

    return Raw(chunks(), headers={"Content-Type": "text/event-stream"})


def in_turn(*replies):
    """The last one from then on."""
    left = list(replies)
    return lambda text: left.pop(0) if len(left) > 1 else left[0]


def failure(status, message="failed", **error):
    return Raw({"error": {"message": message, "type": None, "param": None, "code": None, **error}}, status)


class FakeLlm(Listening):
    def __init__(self, answer=lambda text: {}, port=0):
        super().__init__(_Handler, port)
        self.answer = answer
        self.models = Raw({"object": "list", "data": [{"id": "fake", "object": "model"}]})
        self.requests = []
        self.current = threading.local()
        """Its `request` is the one that `answer` has been called for."""

    @property
    def url(self):
        return f"{super().url}/v1"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.owner.models if self.path == "/v1/models" else failure(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        _, _, path, query, _ = urlsplit(self.path)  # As a proxy, it is given the whole address.
        if path != "/v1/chat/completions":
            self._send(failure(404))
            return
        request = Request({name.lower(): value for name, value in self.headers.items()}, body, query)
        self.server.owner.requests.append(request)
        self.server.owner.current.request = request
        reply = self.server.owner.answer(request.text)
        if not isinstance(reply, Raw):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        self._send(reply)

    def _send(self, reply):
        body = json.dumps(reply.body).encode() if isinstance(reply.body, dict) else reply.body
        with suppress(ConnectionError):  # The client gave up or was killed.
            self.send_response(reply.status)
            for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass
