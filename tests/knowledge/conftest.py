import shutil

import pytest

from tests.knowledge.helping import ARTICLES, POLICY, Scripted, load
from tests.support.bench import Bench


@pytest.fixture
def model():
    with Scripted() as made:
        yield made


@pytest.fixture
def desk(database_url, redis, model, remote, tmp_path):
    with Bench(database_url, redis.url, model.url, remote.url, tmp_path) as made:
        made.publish_policy(POLICY)
        shutil.copytree(ARTICLES, tmp_path / "articles")
        load(made, tmp_path / "articles")
        yield made
