"""A shop that would refund an order twice: it drops a repeat only by its key, and never says that it has refunded."""

from tests.releases.driving import CUSTOMER
from tests.support.remote import Answer, Remote

LARGE = "AB-900000"
"""Its refund needs a lead."""


class Shop(Remote):
    def __init__(self, paid=()):
        super().__init__()
        self.paid = dict(paid)
        """The order for each idempotency key."""

    def serve(self, request):
        if request.method == "POST":
            self.paid[request.headers["Idempotency-Key"]] = request.body["order"]
            return Answer(201, {"id": f"refund-{request.body['order']}"})
        if not request.path.startswith("/orders/"):
            return Answer(404)
        total = 349 if request.path.endswith(LARGE) else 20
        return Answer(200, {"email": CUSTOMER, "status": "delivered", "total": total, "currency": "EUR"})
