"""One trace for each event. Its id travels with the work, so logs carry it whether or not spans are exported.

Spans hold ids, names from the policy, counts and times: never a customer's text.
"""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Span

Attributes = Mapping[str, Any]

_TRACEPARENT = re.compile(r"00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}")
# The SDK's default would drop most of the spans of a backlog between two exports.
_SPANS_QUEUED = "20000"

_provider: "TracerProvider | None" = None


def export_spans(role: str) -> None:
    """Start exporting, if OpenTelemetry's own variables name an endpoint."""
    global _provider
    if not endpoint():
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    os.environ.setdefault("OTEL_BSP_MAX_QUEUE_SIZE", _SPANS_QUEUED)
    name = os.environ.get("OTEL_SERVICE_NAME") or f"ticketplan-{role}"
    # Not the global provider: FastAPI would use that, and put addresses that hold customers' ids on its spans.
    _provider = TracerProvider(resource=Resource.create({"service.name": name}))
    _provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))


def endpoint() -> str | None:
    return os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")


def is_exporting() -> bool:
    return _provider is not None


def flush() -> None:
    """For a process that ends without running its exit handlers, as a prefork child does."""
    if _provider:
        _provider.shutdown()


def begin(name: str, parent: object, started_ns: int) -> tuple[str, "Span | None"]:
    """The `traceparent` for what follows from this. A span that is never ended is never exported."""
    given = parent if isinstance(parent, str) and _TRACEPARENT.fullmatch(parent) else None
    if _provider is None:
        random = os.urandom(24).hex()
        return given or f"00-{random[:32]}-{random[32:]}-01", None
    span = _start(name, given, started_ns)
    context = span.get_span_context()
    return f"00-{context.trace_id:032x}-{context.span_id:016x}-{context.trace_flags:02x}", span


def record(name: str, parent: str | None, started_ns: int, attributes: Attributes, failure: str | None = None) -> None:
    """A span that ends now."""
    if _provider and parent:
        end(_start(name, parent, started_ns), attributes, failure)


def end(span: "Span", attributes: Attributes, failure: str | None = None) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attributes({name: value for name, value in attributes.items() if value is not None})
    if failure:
        span.set_status(StatusCode.ERROR, failure)
    span.end()


def about(tenant: str, ticket: object) -> dict[str, Any]:
    """The attributes that every span has."""
    return {"ticketplan.tenant": tenant, "ticketplan.ticket": str(ticket)}


def ids(tenant: str, ticket: object, traceparent: str | None) -> dict[str, str | None]:
    """The keys that every log line about a ticket has."""
    return {"tenant": tenant, "ticket": str(ticket), "trace_id": traceparent and traceparent[3:35]}


def _start(name: str, parent: str | None, started_ns: int) -> "Span":
    tracer, propagator = _tools(_provider)
    context = propagator.extract({"traceparent": parent} if parent else {})
    span: Span = tracer.start_span(name, context, start_time=started_ns)
    return span


@cache
def _tools(provider: "TracerProvider") -> tuple[Any, Any]:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return provider.get_tracer("ticketplan"), TraceContextTextMapPropagator()
