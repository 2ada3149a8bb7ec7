import socket

import pytest

from tests.nlp.asking import GOOD, QUESTIONS
from tests.support.fake_llm import FakeLlm
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader


@pytest.fixture
def llm():
    with FakeLlm(lambda text: GOOD) as llm:
        yield llm


@pytest.fixture
def configure(llm, tmp_path):
    defaults = {"llm_base_url": llm.url, "llm_model": "fake", "cache_dir": tmp_path, "state_dir": tmp_path}
    return lambda **settings: NlpConfig(**defaults | settings)


@pytest.fixture
def read(configure):
    def read(text="Where is it?", questions=QUESTIONS, **settings):
        reader = Reader(configure(**settings))
        reader.learn("shop", questions)
        return reader.read("shop", questions.hash, [text])[0]

    return read


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
