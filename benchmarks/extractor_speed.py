"""The timed parts of the extractor's benchmark. They import only what the NLP service does."""

import re
import time
from pathlib import Path

from ticketplan.nlp.service import Reader

BATCH = 64


def peak_mb():
    """Not getrusage, which starts from the size of the parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def reading(config, questions_hash, texts):
    reader = Reader(config)
    reader.read("bench", questions_hash, texts[:1])
    began = time.perf_counter()
    for start in range(0, len(texts), BATCH):
        reader.read("bench", questions_hash, texts[start : start + BATCH])
    batched, began = time.perf_counter() - began, time.perf_counter()
    for text in texts[:300]:
        reader.read("bench", questions_hash, [text])
    return {
        "tickets_per_s": len(texts) / batched,
        "singly_per_s": 300 / (time.perf_counter() - began),
        "peak_mb": peak_mb(),
    }


def training(config, questions):
    began = time.perf_counter()
    Reader(config).learn("bench", questions)
    return {"seconds": time.perf_counter() - began, "peak_mb": peak_mb()}
