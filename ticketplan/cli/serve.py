"""`ticketplan serve`."""

import gc
import signal
import sys
from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import show_result
from ticketplan.gateway.listener import HOST, PORT, address_of, listen

Host = Annotated[str, typer.Option(envvar="TICKETPLAN_HOST", help="The address to listen on; 0.0.0.0 for all.")]
Port = Annotated[int, typer.Option(envvar="TICKETPLAN_PORT", min=0, max=65535, help="With 0, any free one.")]


def serve(host: Host = HOST, port: Port = PORT, as_json: options.Json = False) -> None:
    """Run the HTTP gateway until SIGTERM. The workers do the work; `up` runs both."""
    listener = listen(host, port)
    import structlog

    from ticketplan.consumers.worker_loop import WorkerLoop
    from ticketplan.gateway.server import server
    from ticketplan.gateway_setup import wiring
    from ticketplan.probes import counting, exposing
    from ticketplan.telemetry import tracing
    from ticketplan.telemetry.logs import configure_logs
    from ticketplan.telemetry.metrics import meters

    with listener, options.installation(quiet=True) as here:
        configure_logs(here.settings.log_level, "gateway")
        here.enter_context(counting(here.settings))
        tracing.export_spans("gateway")
        meters()
        worker_loop = WorkerLoop(grace=here.settings.stuck_after)
        gateway = server(wiring(here), worker_loop)
        # The server sends itself the signal again once it has shut down.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, gateway.handle_exit)
        here.enter_context(exposing(here.settings, worker_loop))
        structlog.get_logger().info("serving", installation=here.name)
        show_result(as_json, {"url": address_of(listener)}, f"The gateway listens on {address_of(listener)}.")
        # All that start-up made lives for good, and the collector would walk it again and again.
        gc.freeze()
        # A thread whose statement is answered would otherwise wait 5 ms for its turn, and keep Postgres idle.
        sys.setswitchinterval(0.0005)
        gateway.run([listener])
