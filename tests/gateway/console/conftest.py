import pytest

from tests.gateway.console.visiting import Visitor, link_for
from tests.support.shop import APPROVED_BY_A_LEAD


@pytest.fixture
def lead(bench, api):
    bench.publish_policy(APPROVED_BY_A_LEAD)
    return Visitor(api, link_for(bench, api))
