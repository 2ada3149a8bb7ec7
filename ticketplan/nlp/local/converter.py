"""Turns a model's files from the hub into those that Ticketplan runs.

The word table is most of a model and a text touches few of its rows. It stays outside the graph, as a plain file
that is mapped into memory.
"""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from safetensors import SafetensorError, safe_open

from ticketplan.domain.errors import UsageError
from ticketplan.nlp.local.bert import Bert
from ticketplan.nlp.local.cache import EMBEDDING, Purpose
from ticketplan.nlp.local.deberta import Deberta

_ROWS_AT_ONCE = 32_768
_DEBERTA_V3 = {"model_type": "deberta-v2", "share_att_key": True, "position_biased_input": False}


def convert(source: Path, target: Path, purpose: Purpose) -> None:
    """Write words.f32, encoder.onnx, tokenizer.json and model.json into `target`."""
    weights = source / "model.safetensors"
    builder, describe = (Bert, _encoder_card) if purpose == EMBEDDING else (Deberta, _entailment_card)
    try:
        shape = _settings(source / "config.json")
        card = describe(source, shape) | {"width": shape["hidden_size"]}
        _write_words(weights, f"{builder.prefix}embeddings.word_embeddings.weight", target / "words.f32")
        with safe_open(weights, "numpy") as tensors:
            onnx.save(builder(tensors, shape).model(), target / "encoder.onnx")
    except (ValueError, KeyError, TypeError, SafetensorError):
        raise UsageError(
            f"{purpose.setting} is not a whole {purpose.architecture}; name one that is, or {purpose.way_out}"
        ) from None
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    with (target / "encoder.onnx").open("rb") as graph:
        card["digest"] = hashlib.file_digest(graph, "sha256").hexdigest()
    (target / "model.json").write_text(json.dumps(card))


def _encoder_card(source: Path, shape: dict[str, Any]) -> dict[str, Any]:
    _require(shape, {"model_type": "bert"})
    trained_on = _settings(source / "sentence_bert_config.json").get("max_seq_length", 128)
    by_first_token = _settings(source / "1_Pooling" / "config.json").get("pooling_mode_cls_token", False)
    return {
        "max_tokens": min(trained_on, shape["max_position_embeddings"]),
        "pooling": "first" if by_first_token else "mean",
    }


def _entailment_card(_: Path, shape: dict[str, Any]) -> dict[str, Any]:
    _require(shape, _DEBERTA_V3)
    return {
        "max_tokens": shape["max_position_embeddings"],
        "heads": shape["num_attention_heads"],
        "buckets": shape["position_buckets"],
        "entailment": {label.lower(): int(at) for at, label in shape["id2label"].items()}["entailment"],
    }


def _require(shape: dict[str, Any], wanted: dict[str, Any]) -> None:
    if any(shape.get(key) != value for key, value in (wanted | {"hidden_act": "gelu"}).items()):
        raise ValueError("another architecture")


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _write_words(weights: Path, name: str, path: Path) -> None:
    with safe_open(weights, "numpy") as tensors:
        rows = tensors.get_slice(name).get_shape()[0]
    with path.open("wb") as table:
        for start in range(0, rows, _ROWS_AT_ONCE):
            # Opening the file anew for each part unmaps the pages that were read so far.
            with safe_open(weights, "numpy") as tensors:
                part = tensors.get_slice(name)[start : min(rows, start + _ROWS_AT_ONCE)]
                table.write(part.astype(np.float32).tobytes())
