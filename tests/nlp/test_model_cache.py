"""Fetching and converting, with a small BERT of random weights."""

import json
import math
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler

import numpy as np
import psutil
import pytest
from safetensors.numpy import save_file

from tests.support.fake_llm import FakeLlm
from tests.support.listening import on_loopback
from tests.support.servers import is_running
from tests.support.waiting import wait_until
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.domain.extraction import Questions
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.local.cache import converted_model
from ticketplan.nlp.local.encoder import Encoder
from ticketplan.nlp.service import Reader
from ticketplan.nlp.startup import prepare

WORDS = ["[UNK]", "[CLS]", "[SEP]", "late", "parcel", "refund"]
WIDTH, HEADS, LAYERS = 8, 2, 4


def random_weights():
    shapes = {
        "embeddings.word_embeddings.weight": (len(WORDS), WIDTH),
        "embeddings.position_embeddings.weight": (16, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
        "embeddings.LayerNorm.weight": (WIDTH,),
        "embeddings.LayerNorm.bias": (WIDTH,),
    }
    parts = {f"attention.{part}": (WIDTH, WIDTH) for part in ("self.query", "self.key", "self.value", "output.dense")}
    parts |= {"intermediate.dense": (12, WIDTH), "output.dense": (WIDTH, 12)}
    parts |= {"attention.output.LayerNorm": (WIDTH,), "output.LayerNorm": (WIDTH,)}
    for layer in range(LAYERS):
        for part, shape in parts.items():
            shapes |= {f"encoder.layer.{layer}.{part}.weight": shape, f"encoder.layer.{layer}.{part}.bias": shape[:1]}
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def bert(weights, tokens):
    """The mean of each layer, computed as the architecture defines it."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    table = {part: weights[f"embeddings.{part}_embeddings.weight"] for part in ("word", "position", "token_type")}
    x = norm(
        table["word"][tokens].astype(float) + table["position"][: len(tokens)] + table["token_type"][0], "embeddings"
    )
    for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        parts = [np.hsplit(dense(x, f"{name}.attention.self.{part}"), HEADS) for part in ("query", "key", "value")]
        heads = []
        for query, key, value in zip(*parts, strict=True):
            shares = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(shares / shares.sum(1, keepdims=True) @ value)
        x = norm(x + dense(np.hstack(heads), f"{name}.attention.output.dense"), f"{name}.attention.output")
        wide = dense(x, f"{name}.intermediate.dense")
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(x + dense(wide, f"{name}.output.dense"), f"{name}.output")
        yield x.mean(0) / np.linalg.norm(x.mean(0))


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "small-bert"
    folder.mkdir()
    save_file(random_weights(), folder / "model.safetensors")
    shape = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, "max_position_embeddings": 16}
    shape |= {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": {word: at for at, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
    (folder / "config.json").write_text(json.dumps(shape))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def configure(tmp_path):
    return lambda model: NlpConfig(embedding_model=str(model), cache_dir=tmp_path / "cache", state_dir=tmp_path)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback port that refuses connections until it is told to listen, and an empty cache."""
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://user:secret@127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield hub


def test_the_graph_computes_bert_whatever_the_padding_and_reads_long_texts_whole(source, configure):
    encoder = Encoder(converted_model(configure(source)))
    short, _, long = encoder.embed(["late parcel", "refund " * 9, "late " * 14 + "refund " * 14])
    layers = list(bert(random_weights(), [1, 3, 4, 2]))
    # Products are rounded to bytes, and the layers are much further apart than that.
    assert short[0] @ layers[3] > 0.999 and short[1] @ layers[2] > 0.999 and layers[2] @ layers[3] < 0.9
    assert (short == encoder.embed(["late parcel"])[0]).all()
    halves = sum(list(bert(random_weights(), [1, *[word] * 14, 2]))[3] for word in (3, 5))
    assert long[0] @ halves / np.linalg.norm(halves) > 0.999


def test_two_at_once_end_with_one_model_and_later_starts_say_nothing(source, configure):
    config = configure(source)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(converted_model, [config, config])
    assert [path for path in first.parent.iterdir() if path.is_dir()] == [first] == [second]
    prepare(config, pytest.fail)


def test_a_conversion_that_was_cut_short_is_done_again(source, configure):
    folder = converted_model(configure(source))
    (folder / "encoder.onnx").write_bytes(b"half")
    folder.rename(f"{folder}.partial")
    assert Encoder(converted_model(configure(source))).embed(["late"]).any()


def test_lessons_are_not_shared_with_another_model(source, configure):
    Reader(configure(source)).learn("shop", Questions())
    assert Reader(configure(source)).knows("shop", Questions().hash)
    assert not Reader(configure("none")).knows("shop", Questions().hash)
    os.utime(source / "model.safetensors", (0, 0))
    assert not Reader(configure(source)).knows("shop", Questions().hash)


def test_an_unreachable_hub_gives_one_line_that_names_the_way_out(hub, configure, capfd):
    with pytest.raises(
        OutageError, match=r"cannot reach the model hub at 127.*TICKETPLAN_EMBEDDING_MODEL=none"
    ) as caught:
        prepare(configure("someone/model"), lambda line: None)
    assert "\n" not in str(caught.value) and "secret" not in str(caught.value)
    assert capfd.readouterr() == ("", "")


def test_a_hub_that_answers_with_errors_is_an_outage(hub, configure, monkeypatch):
    with FakeLlm() as not_a_hub:
        monkeypatch.setenv("HF_ENDPOINT", not_a_hub.url)
        with pytest.raises(OutageError, match=r"HTTP 501.*TICKETPLAN_EMBEDDING_MODEL=none"):
            prepare(configure("someone/model"), print)


def test_a_mirror_that_answers_a_plain_404_for_an_optional_file_is_no_outage(hub, source, configure, monkeypatch):
    class Mirror(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(source / path.rpartition("/")[2]) if "Pooling" not in path else "missing"

        def end_headers(self):
            self.send_header("ETag", self.path.encode().hex())
            self.send_header("X-Repo-Commit", "a" * 40)
            super().end_headers()

    with on_loopback(Mirror) as mirror:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{mirror.server_port}")
        assert converted_model(configure("someone/model")).is_dir()


def test_the_download_ends_when_its_parent_is_killed(hub, configure):
    hub.listen()
    hub.settimeout(60)
    script = "import sys; from ticketplan.nlp.startup import *; "
    script += "prepare(NlpConfig.model_validate_json(sys.argv[1]), print)"
    with subprocess.Popen([sys.executable, "-c", script, configure("someone/model").model_dump_json()]) as parent:
        connection, _ = hub.accept()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    with connection:
        # Sooner than the child would give up on the silent hub.
        wait_until(lambda: not is_running(child), timeout=5, what="the child to end")


def test_a_wrong_model_is_named_as_the_problem(source, configure, hub):
    with pytest.raises(UsageError, match="neither a folder nor"):
        prepare(configure(source / "missing"), print)
    with pytest.raises(UsageError, match=r"has no model\.safetensors"):
        prepare(configure(source.parent), print)
    (source / "config.json").write_text('{"model_type": "mpnet"}')
    with pytest.raises(UsageError, match="BERT architecture"):
        prepare(configure(source), print)
