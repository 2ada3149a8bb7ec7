import pytest

from tests.engine.conversation.returns import POLICY, Shop
from tests.support.chat import Chat
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader


@pytest.fixture(scope="package")
def reader(tmp_path_factory):
    return Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))


@pytest.fixture
def chat(reader):
    return Chat(POLICY, reader, Shop())
