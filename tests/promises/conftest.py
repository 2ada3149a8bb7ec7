import pytest

from tests.promises.shops import Shop
from ticketplan.policy_files import STARTERS, load_to_run
from ticketplan.store import policies


@pytest.fixture
def shop(bench):
    """Ignores idempotency keys, and pays an order as often as it is asked to."""
    with Shop() as server:
        bench.connect(shop={"kind": "http", "url": server.url})
        yield server


@pytest.fixture
def starter(bench, shop):
    """The bench under the unchanged refunds starter."""
    with bench.transaction() as transaction:
        policies.publish(transaction, load_to_run(STARTERS / "refunds"), note="", by="test")
    return bench
