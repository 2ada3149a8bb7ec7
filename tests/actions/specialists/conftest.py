import pytest

from tests.actions.specialists.scripts import POLICY
from tests.support.bench import Bench
from tests.support.fake_llm import FakeLlm


@pytest.fixture
def model():
    with FakeLlm() as llm:
        yield llm


@pytest.fixture
def bench(database_url, redis, model, remote, tmp_path):
    with Bench(database_url, redis.url, model.url, remote.url, tmp_path) as made:
        made.publish_policy(POLICY)
        yield made
        made.assert_log_is_sound()
