import pytest

from tests.actions.clients.a2a_peer import Reviewer
from tests.actions.clients.asking import POLICY
from tests.support.hosting import hosted


@pytest.fixture
def agent(bench, remote, request):
    reviewer = Reviewer()
    with hosted(lambda url: reviewer.app(url, streaming=getattr(request, "param", True))) as reviewer.host:
        bench.connect(reviewer={"kind": "a2a", "url": reviewer.host.url}, shop={"kind": "http", "url": remote.url})
        bench.publish_policy(POLICY)
        yield reviewer
        reviewer.may_finish.set()
    bench.assert_log_is_sound()
