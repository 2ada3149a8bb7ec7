"""A real llama-server with a tiny model. Its answers are near chance: assert the protocol, never the quality.

with llama_server() as base_url:
    ...
"""

import json
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx2
import numpy as np
from filelock import FileLock
from huggingface_hub import snapshot_download
from safetensors import deserialize

from tests.support.waiting import wait_until
from ticketplan.embedded.process import die_with_parent
from ticketplan.embedded.programs import default_cache_dir, install

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def llama_server(context=4096):
    program = install("llama", ["llama.cpp * cpu*"]) / "bin" / "llama-server"
    model = _model_file()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", port, "-c", context, "-np", 1, "--threads", 1]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            list(map(str, command)), stdout=log, stderr=log, preexec_fn=die_with_parent(signal.SIGKILL)
        ) as server,
    ):

        def is_ready():
            if server.poll() is not None:
                log.seek(0)
                raise AssertionError(f"llama-server stopped:\n{log.read().decode(errors='replace')[-2000:]}")
            try:
                return httpx2.get(f"http://127.0.0.1:{port}/health", verify=False).is_success
            except httpx2.TransportError:
                return False

        try:
            wait_until(is_ready, 120, "llama-server")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _model_file():
    path = default_cache_dir() / "test-models" / "SmolLM2-135M-Instruct-q8_0.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
            _write_gguf(Path(snapshot_download(MODEL, allow_patterns=files)), path.with_suffix(".partial"))
            path.with_suffix(".partial").rename(path)
    return path


def _write_gguf(source, target):
    shape = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, shape)
    _add_tokenizer(writer, source, shape)
    _add_weights(writer, source, shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer, shape):
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
    ]:
        add(shape[key])
    writer.add_rope_dimension_count(shape["hidden_size"] // shape["num_attention_heads"])


def _add_tokenizer(writer, source, shape):
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(m) if isinstance(m, list) else m for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(shape["bos_token_id"])
    writer.add_eos_token_id(shape["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])


def _add_weights(writer, source, shape):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, shape["num_hidden_layers"])
    head_width = shape["hidden_size"] // shape["num_attention_heads"]
    for name, stored in deserialize((source / "model.safetensors").read_bytes()):
        assert stored["dtype"] == "BF16"
        weights = gguf.dequantize(np.frombuffer(stored["data"], np.uint8), gguf.GGMLQuantizationType.BF16)
        weights = weights.reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # transformers rotates the two halves of a head against each other; llama.cpp rotates neighbours.
            order = np.arange(len(weights)).reshape(-1, 2, head_width // 2).transpose(0, 2, 1)
            weights = weights[order.ravel()]
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
