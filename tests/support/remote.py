"""A loopback order service. It drops repeats by Idempotency-Key, and `fault` can spoil any answer."""

import json
import threading
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.support.listening import Listening
from tests.support.shop import EMAIL

Request = namedtuple("Request", "method path headers body")
Answer = namedtuple("Answer", "status body headers", defaults=(None, {}))
DROP = "drop the connection"


class Remote(Listening):
    def __init__(self):
        super().__init__(_Handler)
        self.requests = []
        self.refunds = []
        self.owners = {}
        self.fault = lambda request: None
        """Gives an Answer or DROP to use in place of serving the request. It may call `serve` itself, and may block."""
        self._keys = set()
        self._lock = threading.Lock()

    def posts(self):
        return [request for request in self.requests if request.method == "POST"]

    def serve(self, request):
        _, collection, *order = request.path.split("/")
        if collection == "orders":
            return Answer(200, {"email": self.owners.get(order[0], EMAIL), "total": 40, "card": "4111-1111"})
        if request.method == "GET":
            return Answer(200, {"order": order[0]}) if order and order[0] in self.refunds else Answer(404)
        with self._lock:
            if (key := request.headers["Idempotency-Key"]) not in self._keys:
                self._keys.add(key)
                self.refunds.append(request.body["order"])
        return Answer(201, {"order": request.body["order"]})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        remote = self.server.owner
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, json.loads(content) if content else None)
        remote.requests.append(request)
        answer = remote.fault(request) or remote.serve(request)
        if answer == DROP:
            return
        pieces = answer.body if hasattr(answer.body, "__next__") else [json.dumps(answer.body).encode()]
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
