"""What every loopback stand-in shares."""

import threading
from http.server import ThreadingHTTPServer


class Listening:
    """Serves while it is entered. The handler finds it as `self.server.owner`."""

    def __init__(self, handler, port=0):
        self._handler, self.port = handler, port

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), self._handler)
        self._server.owner, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"
