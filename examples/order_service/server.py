"""A small order service for the `refunds` starter. It has no sign-in, and forgets its refunds when it stops.

GET /orders/ID      the order, or 404
POST /refunds       {"order": ID, "amount": TOTAL, "currency": CODE} refunds the whole order
GET /refunds        the refunds made so far; with ?order=ID, those of one order
"""

import argparse
import json
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

ORDERS = Path(__file__).with_name("orders.json")
MAX_BODY_BYTES = 64 * 1024

Json = dict[str, Any]
Answer = tuple[HTTPStatus, Json]


class Shop:
    def __init__(self, orders: dict[str, Json]) -> None:
        self.orders = orders
        self.refunds: list[Json] = []
        self._by_key: dict[str, tuple[Json, Json]] = {}
        self._lock = threading.Lock()

    def order(self, order_id: str) -> Answer:
        if order_id not in self.orders:
            return HTTPStatus.NOT_FOUND, {"error": "there is no such order"}
        return HTTPStatus.OK, {"id": order_id, **self.orders[order_id]}

    def refund(self, request: Json, key: str | None) -> Answer:
        """A request that repeats a refund's Idempotency-Key gets that refund again, and nothing more is paid."""
        with self._lock:
            if key in self._by_key:
                first_request, refund = self._by_key[key]
                if request != first_request:
                    return HTTPStatus.UNPROCESSABLE_ENTITY, {"error": "this Idempotency-Key was for another request"}
                return HTTPStatus.CREATED, refund
            order = self.orders.get(request["order"])
            if order is None:
                return HTTPStatus.NOT_FOUND, {"error": "there is no such order"}
            if order["status"] == "refunded":
                return HTTPStatus.CONFLICT, {"error": "the order has already been refunded"}
            paid = {"amount": order["total"], "currency": order["currency"]}
            if any(request.get(name) != value for name, value in paid.items()):
                return HTTPStatus.UNPROCESSABLE_ENTITY, {"error": "amount and currency must be the order's own"}
            order["status"] = "refunded"
            refund = {"id": f"R-{len(self.refunds) + 1}", "order": request["order"], **paid}
            self.refunds.append(refund)
            if key:
                self._by_key[key] = request, refund
            return HTTPStatus.CREATED, refund


class OrderService(ThreadingHTTPServer):
    def __init__(self, host: str, port: int) -> None:
        self.shop = Shop(json.loads(ORDERS.read_bytes()))
        super().__init__((host, port), Handler)


class Handler(BaseHTTPRequestHandler):
    server: OrderService
    timeout = 10

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/refunds":
            orders = parse_qs(query).get("order")
            refunds = [refund for refund in self.server.shop.refunds if not orders or refund["order"] in orders]
            self.answer(HTTPStatus.OK, {"refunds": refunds})
        elif self.path.startswith("/orders/"):
            self.answer(*self.server.shop.order(unquote(self.path.removeprefix("/orders/"))))
        else:
            self.answer(HTTPStatus.NOT_FOUND, {"error": "get /orders/ID or /refunds"})

    def do_POST(self) -> None:
        request = self.read_json()
        if self.path != "/refunds":
            self.answer(HTTPStatus.NOT_FOUND, {"error": "post to /refunds"})
        elif not isinstance(request, dict) or not isinstance(request.get("order"), str):
            error = f"send a JSON object with order, amount and currency, of at most {MAX_BODY_BYTES} bytes"
            self.answer(HTTPStatus.BAD_REQUEST, {"error": error})
        else:
            self.answer(*self.server.shop.refund(request, self.headers["Idempotency-Key"]))

    def read_json(self) -> object:
        """None for a body that is missing, too large or not JSON."""
        try:
            length = int(self.headers.get("Content-Length", 0))
            return json.loads(self.rfile.read(length)) if 0 < length <= MAX_BODY_BYTES else None
        except (ValueError, RecursionError):
            return None

    def answer(self, status: HTTPStatus, content: Json) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8750, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        service = OrderService(arguments.host, arguments.port)
    except (OSError, OverflowError) as error:
        parser.error(f"cannot start on {arguments.host}:{arguments.port}: {error}")
    with service, suppress(KeyboardInterrupt):
        print(f"Serving {len(service.shop.orders)} orders on http://{arguments.host}:{service.server_port}", flush=True)
        service.serve_forever()


if __name__ == "__main__":
    main()
