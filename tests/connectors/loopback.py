"""A loopback server for stand-ins, and for putting faults between a connector and a real helpdesk."""

import json
from collections import namedtuple
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.listening import Listening

SECRET = "a webhook secret for tests"
DROP = "drop the connection"

Answer = namedtuple("Answer", "status body headers", defaults=(None, {}))
"""A body of bytes is sent as it is, and anything else as JSON."""


class Request(namedtuple("Request", "method target headers raw")):
    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def body(self):
        return json.loads(self.raw) if self.raw else None


class Loopback(Listening):
    def __init__(self, serve):
        super().__init__(_Handler)
        self.serve = serve
        self.requests = []
        self.fault = lambda request: None
        """Gives an Answer or DROP to use in place of serving the request. It may call `serve` itself, and may block."""


def passing_to(url):
    """A `serve` that hands each request to another loopback server."""
    target = urlsplit(url)

    def serve(request):
        connection = HTTPConnection(target.hostname, target.port, timeout=60)
        try:
            connection.request(request.method, target.path or request.target, request.raw, dict(request.headers))
            answer = connection.getresponse()
            kept = {name: value for name, value in answer.getheaders() if name.lower() in ("etag", "content-type")}
            return Answer(answer.status, answer.read(), kept)
        finally:
            connection.close()

    return serve


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        loopback = self.server.owner
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, raw)
        loopback.requests.append(request)
        answer = loopback.fault(request) or loopback.serve(request)
        if answer == DROP:
            return
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        body = b"" if answer.status == 204 else body
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in (answer.headers | {"Content-Length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
