"""Serves the application."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.gateway.app import create_app
from ticketplan.gateway.services import Wiring

_GRACE = 20
# Longer than load balancers keep an idle connection, or they would send requests down one that has just closed.
_KEEP_ALIVE = 75


class _Server(uvicorn.Server):
    """Shows the probes that its event loop turns, and when it has been told to stop."""

    def __init__(self, config: uvicorn.Config, worker_loop: WorkerLoop) -> None:
        super().__init__(config)
        self._worker_loop = worker_loop

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A stream would never end by itself.
        if services := getattr(self.config.app.state, "services", None):  # type: ignore[union-attr]
            services.streams.stop()
        await super().shutdown(sockets)

    async def on_tick(self, counter: int) -> bool:
        self._worker_loop.heartbeat()
        if stops := await super().on_tick(counter):
            self._worker_loop.stop()
        return stops


def server(wiring: Wiring, worker_loop: WorkerLoop | None = None) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(wiring),
        http="httptools",
        ws="none",
        lifespan="on",
        # An address can hold a customer's id or a sign-in code.
        access_log=False,
        log_config=None,
        server_header=False,
        forwarded_allow_ips=wiring.config.gateway_proxies,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_GRACE,
    )
    return _Server(config, worker_loop or WorkerLoop())


@contextmanager
def in_background(wiring: Wiring, listener: socket.socket) -> Iterator[None]:
    """Requests that come before it has started wait at the socket."""
    gateway = server(wiring)
    thread = threading.Thread(target=gateway.run, args=([listener],), name="gateway", daemon=True)
    thread.start()
    try:
        yield
    finally:
        gateway.should_exit = True
        thread.join(_GRACE + 5)
