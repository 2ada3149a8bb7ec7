"""Takes spans by OTLP over HTTP, as a collector does, and reads them with OpenTelemetry's own definitions."""

from collections import namedtuple
from http.server import BaseHTTPRequestHandler

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.listening import Listening

Span = namedtuple("Span", "service name trace id parent attributes failed nanoseconds")


class Collector(Listening):
    def __init__(self):
        super().__init__(_Handler)
        self.spans, self.bodies = [], []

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
            self.server.owner.take(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if known else 404)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
