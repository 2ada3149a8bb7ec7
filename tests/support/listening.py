"""What every loopback stand-in shares."""

import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def on_loopback(handler, port=0):
    return serving(ThreadingHTTPServer(("127.0.0.1", port), handler))


class Listening:
    """Serves while it is entered. The handler finds it as `self.server.owner`."""

    def __init__(self, handler, port=0):
        self._handler, self.port = handler, port

    def __enter__(self):
        self._serving = on_loopback(self._handler, self.port)
        self._server = self._serving.__enter__()
        self._server.owner, self.port = self, self._server.server_port
        return self

    def __exit__(self, *_):
        self._serving.__exit__(None, None, None)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"
