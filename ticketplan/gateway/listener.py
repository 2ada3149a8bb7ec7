"""The gateway's socket. Importing this is cheap, so that a busy port is reported before anything starts."""

import socket

from ticketplan.domain.errors import UsageError

HOST, PORT = "127.0.0.1", 8080


def listen(host: str, port: int, choice: str = "--host or --port") -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UsageError(f"Cannot listen on {host}, port {port} ({cause}). Choose another {choice}.") from None
    # Connections inherit it. Without it, each answer's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Otherwise a reader that has been dropped would keep its connection for as long as it takes nothing.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 300_000)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
