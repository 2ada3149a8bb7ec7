"""Takes spans by OTLP over HTTP, as a collector does, and reads them with OpenTelemetry's own definitions."""

import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

Span = namedtuple("Span", "service name trace id parent attributes failed nanoseconds")


class Collector:
    def __enter__(self):
        self.spans, self.bodies = [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.collector = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def take(self, body):
        self.bodies.append(body)
        for source in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = _plain(source.resource.attributes)["service.name"]
            for one in (span for scope in source.scope_spans for span in scope.spans):
                ids = (one.trace_id.hex(), one.span_id.hex(), one.parent_span_id.hex())
                took = one.end_time_unix_nano - one.start_time_unix_nano
                self.spans.append(Span(service, one.name, *ids, _plain(one.attributes), one.status.code == 2, took))


def _plain(attributes):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in attributes}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        known = (self.path, self.headers["Content-Type"]) == ("/v1/traces", "application/x-protobuf")
        if known:
            self.server.collector.take(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if known else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
