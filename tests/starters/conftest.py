import importlib.util
from pathlib import Path

import httpx2
import pytest

from tests.support.listening import serving
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader

SERVER = Path(__file__).parents[2] / "examples" / "order_service" / "server.py"


@pytest.fixture(scope="package")
def reader(tmp_path_factory):
    return Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))


@pytest.fixture
def service():
    spec = importlib.util.spec_from_file_location("order_service", SERVER)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with (
        serving(module.OrderService("127.0.0.1", 0)) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{server.server_port}") as client,
    ):
        client.server = server
        yield client
