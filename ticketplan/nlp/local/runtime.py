"""Loads a converted model."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class LocalModel:
    threads = 0
    """For one run of the graph. 0 means all cores."""

    def __init__(self, folder: Path) -> None:
        self.card = json.loads((folder / "model.json").read_bytes())
        self.width: int = self.card["width"]
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self.opening, self.closing = self._tokenizer.encode("", padding=None).ids
        self.words = np.memmap(folder / "words.f32", np.float32, "r").reshape(-1, self.width)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = self.threads
        # Spinning threads would take the cores from the other workers on this machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids
