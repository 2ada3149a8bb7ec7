"""The policy for returns on real servers, with the embedded model and a shop on a loopback port."""

from datetime import UTC, datetime, timedelta

from tests.engine.conversation.returns import ORDERS, POLICY, Shop
from tests.support.remote import Answer

KETTLE, BOOTS = "I want to send the kettle back", "I want to send back the jacket and the boots"
ORDER_LABELS = ["AB-1001, kettle, lamp, blue mug", "AB-1002, jacket, boots", "AB-1003, tent"]


def serve_orders(remote):
    """All were delivered last week."""
    shop = Shop([order | {"delivered_on": str(datetime.now(UTC).date() - timedelta(7))} for order in ORDERS])
    remote.fault = lambda request: Answer(200, shop({"method": request.method, "json": request.body}))


def open_desk(bench, remote, policy=POLICY):
    serve_orders(remote)
    bench.read_with_the_embedded_model()
    bench.publish_policy(policy)
