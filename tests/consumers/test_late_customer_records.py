"""A ticket may say something of its customer that is dated before what the record holds."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.shop import changed, created


@pytest.mark.parametrize(("tier", "refunds"), [("free", 0), ("pro", 1)])
def test_a_write_must_be_right_also_with_a_value_that_lost_by_its_date_alone(bench, remote, tier, refunds):
    bench.publish_policy(changed("rules:\n", "rules:\n  - {name: no_free, never: refund, when: {tier: free}}\n"))
    now = datetime.now(UTC)
    bench.work(created("A", "#delivery", requester={"tier": "pro"}) | {"time": now.isoformat()})

    late = created("B", "#refund AB-123456", requester={"tier": tier})
    bench.work(late | {"time": (now - timedelta(hours=1)).isoformat()})

    assert len(remote.refunds) == refunds
