"""The service that the retail starter calls, on loopback, with a copy of the database for each account."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit

from benchmarks.retail import writes
from benchmarks.retail.writes import Write
from tests.support.listening import Listening

_ORDER_ROUTES = {
    "cancellation": writes.CANCEL,
    "return": writes.RETURN,
    "exchange": writes.EXCHANGE,
    "items": writes.ITEMS,
    "payment": writes.PAYMENT,
    "address": writes.ADDRESS,
}


@dataclass
class Account:
    """One user, in a database of their own. `written` has every write that was tried, even one that could not work."""

    db: dict
    user_id: str
    written: list = field(default_factory=list)
    keys: set = field(default_factory=set)

    def profile(self):
        user = self.db["users"][self.user_id]
        methods = [method | {"name": method_name(method)} for method in user["payment_methods"].values()]
        return {"payment_methods": methods, "orders": [_shown(self.db["orders"][one]) for one in user["orders"]]}


def method_name(method):
    if method["source"] == "credit_card":
        return f"{method['brand'].title()} credit card {method['last_four']}"
    return {"paypal": "PayPal", "gift_card": "gift card"}[method["source"]]


def _shown(order):
    lines = [line | {"id": f"line-{number}"} for number, line in enumerate(order["items"], 1)]
    return {"id": order["order_id"], "status": order["status"], "lines": lines, "payments": order["payment_history"]}


class Shop(Listening):
    def __init__(self, port=0):
        super().__init__(_Handler, port)
        self.accounts = {}  # by mail address
        self._lock = threading.Lock()

    def answer(self, method, address, body, key):
        """Gives the status and the JSON."""
        parts = urlsplit(address)
        route = [unquote(part) for part in parts.path.split("/")[1:]]
        with self._lock:
            try:
                match method, route:
                    case "GET", ["customers", email]:
                        return 200, self.accounts[email].profile()
                    case "GET", ["customers", email, "variants"]:
                        products = self.accounts[email].db["products"]
                        wanted = parse_qs(parts.query)["products"][0].split(",")
                        return 200, {one: list(products[one]["variants"].values()) for one in wanted}
                    case "POST", ["customers", email, "address"]:
                        account = self.accounts[email]
                        write = Write.of(writes.DEFAULT_ADDRESS, body | {"user_id": account.user_id})
                    case "POST", ["customers", email, "orders", order, what]:
                        account = self.accounts[email]
                        write = Write.of(_ORDER_ROUTES[what], body | {"order_id": order})
                    case _:
                        return 404, {"error": "no such route"}
                if key is None or key not in account.keys:
                    account.keys.add(key)
                    account.written.append(write)
                    writes.apply(account.db, write)
            except KeyError as missing:
                return 404, {"error": f"there is no {missing}"}
        return 200, {"ok": True}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers.get("Idempotency-Key")
        status, answer = self.server.owner.answer(self.command, self.path, json.loads(sent or "{}"), key)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
