"""Serves a role's metrics and probes. No probe goes through the broker or the database."""

import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from wsgiref.simple_server import WSGIRequestHandler
from wsgiref.types import StartResponse, WSGIEnvironment

import structlog
from prometheus_client import CollectorRegistry, ProcessCollector, disable_created_metrics, make_wsgi_app, values
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.gateway.listener import address_of, listen
from ticketplan.settings import Settings

log = structlog.get_logger()

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


@contextmanager
def counting(settings: Settings, *, supervised: bool = False) -> Iterator[None]:
    """Counts go into files, so that those of all children add up, a dead one's included. Enter it before any is made.

    A supervised worker counts into its supervisor's folder, if that has one.
    """
    with ExitStack() as stack:
        if not supervised:
            # Another program's folder would mix its counts with ours.
            os.environ.pop(_FOLDER, None)
            if settings.metrics_port is not None:
                os.environ[_FOLDER] = stack.enter_context(tempfile.TemporaryDirectory(prefix="ticketplan-metrics-"))
        # The library chose when it was imported.
        values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        disable_created_metrics()  # type: ignore[no-untyped-call]
        yield


@contextmanager
def exposing(settings: Settings, worker_loop: WorkerLoop, *collectors: Collector) -> Iterator[None]:
    """Inside `counting`, once the role is ready."""
    if settings.metrics_port is None:
        yield
        return
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    ProcessCollector(registry=registry)
    for collector in collectors:
        registry.register(collector)
    metrics = make_wsgi_app(registry)

    def answer(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, start)  # type: ignore[no-any-return]
        # A worker that is finishing its last call must not be restarted for it.
        stuck = worker_loop.stuck_for > settings.stuck_after and not worker_loop.is_stopping
        troubles = {
            "/healthz": stuck and "stuck",
            "/readyz": (stuck and "stuck")
            or (worker_loop.is_stopping and "stopping")
            or (worker_loop.is_in_outage and "outage"),
        }
        status = "404 Not Found" if path not in troubles else "503 Service Unavailable" if troubles[path] else "200 OK"
        start(status, [("Content-Type", "text/plain")])
        return [f"{troubles.get(path, 'Try /metrics.') or 'ok'}\n".encode()]

    listener = listen(settings.metrics_host, settings.metrics_port, "TICKETPLAN_METRICS_PORT")
    with listener, ThreadingWSGIServer(("", 0), _Quiet, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.server_name, server.server_port = (
            listener,
            settings.metrics_host,
            listener.getsockname()[1],
        )
        server.setup_environ()
        server.set_app(answer)
        # Or a child that outlives its parent would keep the port from the next one.
        os.register_at_fork(after_in_child=listener.close)
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        log.info("metrics_served", url=f"{address_of(listener)}/metrics")
        try:
            yield
        finally:
            server.shutdown()


class _Quiet(WSGIRequestHandler):
    timeout = 30

    def log_message(self, *_: object) -> None:
        pass
