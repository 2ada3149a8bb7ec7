import gc
import os
import signal
import uuid

import psycopg
import pytest

from tests.support import servers
from tests.support.api import gateway
from tests.support.bench import Bench
from tests.support.channels import connected
from tests.support.fake_llm import FakeLlm
from tests.support.remote import Remote
from tests.support.shop import read_tags

# These start first, or one process would be left with them at the end while the others idle.
SLOWEST = ("test_main_job", "chaos/test_runs", "test_every_route", "test_embedded_mode", "tests/pipeline/", "test_link")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may skip in CI: {report.longrepr}"
    return report


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In a parallel run, tests that share a deployment, or a file's fixtures, stay in one process."""
    for item in items:
        broker = getattr(item, "callspec", None) and item.callspec.params.get("deployment")
        item.add_marker(pytest.mark.xdist_group(broker or f"{item.path.parent.name}-{item.path.stem}"))
    items.sort(key=lambda item: not any(part in item.nodeid for part in SLOWEST))


def pytest_collection_finish():
    # All that the tests import lives on, and each full collection would walk it again.
    gc.freeze()


def pytest_configure():
    # The developer's own installation must never be touched by a test.
    for name in [name for name in os.environ if name.startswith("TICKETPLAN_") and name != "TICKETPLAN_CACHE_DIR"]:
        del os.environ[name]
    os.environ["COLUMNS"] = "160"
    # A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres():
    with servers.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with servers.redis() as server:
        yield server


@pytest.fixture(scope="session")
def rabbitmq():
    with servers.rabbitmq() as server:
        yield server


@pytest.fixture(scope="session")
def new_database(postgres):
    """Makes an empty database, and gives its superuser's URL."""

    def create():
        name = f"test_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{postgres.url.rpartition('/')[0]}/{name}"

    return create


@pytest.fixture(scope="session")
def database_url(new_database):
    """A migrated database that tests share, each with a tenant of its own."""
    from ticketplan.store.migrator import migrate

    url = new_database()
    migrate(url)
    return url


@pytest.fixture(scope="session")
def tag_reader():
    with FakeLlm(read_tags) as llm:
        yield llm


@pytest.fixture
def remote():
    with Remote() as server:
        yield server


@pytest.fixture
def bench(database_url, redis, tag_reader, remote, tmp_path):
    with Bench(database_url, redis.url, tag_reader.url, remote.url, tmp_path) as made:
        yield made


@pytest.fixture
def channels(bench, remote):
    with connected(bench, remote) as mailbox_and_chat:
        yield mailbox_and_chat


@pytest.fixture
def api(bench):
    with gateway(bench) as running:
        yield running


@pytest.fixture
def neighbour(database_url, redis, tag_reader, remote, tmp_path_factory):
    """Another tenant in the bench's database."""
    with Bench(database_url, redis.url, tag_reader.url, remote.url, tmp_path_factory.mktemp("neighbour")) as made:
        yield made
