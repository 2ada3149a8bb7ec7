"""Serves an ASGI application on a loopback port, behind a door that can spoil any request."""

import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn
from starlette.responses import Response

from tests.support.waiting import wait_until


@contextmanager
def hosted(make_app):
    """`make_app` gets the address. While the host's `status` is set, every request is answered with it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}", status=None, headers=[])
        app = make_app(host.url)

        async def door(scope, receive, send):
            if scope["type"] == "http":
                host.headers.append(dict(scope["headers"]))
            await (Response(status_code=host.status) if host.status and scope["type"] == "http" else app)(
                scope, receive, send
            )

        server = uvicorn.Server(uvicorn.Config(door, log_config=None, interface="asgi3", timeout_graceful_shutdown=0.2))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started, what="the peer")
        try:
            yield host
        finally:
            server.should_exit = True
            thread.join(10)
