"""A careless order service, and what the tests of the promises share."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from tests.support.remote import Answer, Remote
from tests.support.shop import EMAIL, changed, raw
from ticketplan.domain.events import parse_event
from ticketplan.domain.needs import needs_of
from ticketplan.service import inbox
from ticketplan.service.ingestion import Arrival
from ticketplan.store import runs

SMALL, LARGE = "AB-100001", "AB-100002"
ASK = f"#refund {SMALL}"

NO_ONCE = changed(", idempotent: true", "", changed('    once: "refund {{ details.order_id }}"\n', ""))
WITH_A_HOLD = changed(
    "needs: {order_is_theirs: true, refunded: false}",
    "needs: {order_is_theirs: true, refunded: false, held: false}",
    changed("  noted:", "  held: {from: record, expr: ticket.fields.hold, default: false}\n  noted:"),
).replace("rules:\n", "rules:\n  - {name: never_on_hold, never: refund, when: {held: true}}\n")


class Shop(Remote):
    def __init__(self):
        super().__init__()
        self.totals, self.status = {LARGE: "349.00"}, "delivered"

    def serve(self, request):
        url = urlsplit(request.path)
        if url.path.startswith("/orders/"):
            order = url.path.removeprefix("/orders/")
            about = {"email": self.owners.get(order, EMAIL), "status": self.status, "currency": "EUR"}
            return Answer(200, about | {"total": self.totals.get(order, "24.90"), "card": "4111111111111111"})
        if request.method == "GET":
            asked = parse_qs(url.query).get("order", self.refunds)
            return Answer(200, {"refunds": [{"order": order} for order in self.refunds if order in asked]})
        self.refunds.append(request.body["order"])
        return Answer(201, {"id": "R-1", "order": request.body["order"], "token": "tok_secret"})


def dated(event, **offset):
    """From the real clock, since an event's date is judged by its arrival."""
    return event | {"time": (datetime.now(UTC) + timedelta(**offset)).isoformat()}


def dry_run(bench):
    with bench.transaction() as transaction:
        return runs.start(transaction, runs.RunTerms(live=False))


def accept_list(bench, *events):
    inbox.put(bench.uow_factory, bench.name, [Arrival(parse_event(raw(one)), raw(one)) for one in events])


def needs(bench, subject):
    """As the lists have it."""
    found = needs_of(bench.ticket(subject))
    assert bench.sql("SELECT needs_person FROM tickets WHERE subject = %s", [subject]) == [(bool(found),)]
    return found
