import pytest

from tests.promises.shops import Shop
from tests.starters.playing import RELEASED_REFUNDS
from ticketplan.policy_files import load_to_run
from ticketplan.store import policies


@pytest.fixture
def shop(bench):
    """Ignores idempotency keys, and pays an order as often as it is asked to."""
    with Shop() as server:
        bench.connect(shop={"kind": "http", "url": server.url})
        yield server


@pytest.fixture
def starter(bench, shop):
    """The bench under the refunds starter from before requests. tests/starters/test_refunds.py has the present one."""
    with bench.transaction() as transaction:
        policies.publish(transaction, load_to_run(RELEASED_REFUNDS), note="", by="test")
    return bench
