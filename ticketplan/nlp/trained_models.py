"""What an extractor learned from a policy, kept for each tenant in memory and on disk."""

import hashlib
import tempfile
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load, save

from ticketplan.domain.errors import UsageError
from ticketplan.domain.extraction import Dialogue, Questions, Value
from ticketplan.nlp.dialogue.scorer import DialogueHeads
from ticketplan.nlp.heads.scorer import Heads
from ticketplan.nlp.heads.tfidf import plain

MEMORY_BYTES = 96 * 1024 * 1024
"""As stored. In use they take about three times that."""
IN_MEMORY = 64
ON_DISK_A_TENANT = 16


@dataclass(frozen=True)
class TrainedModel:
    questions: Questions
    arrays: dict[str, NDArray[Any]]

    @cached_property
    def heads(self) -> Heads:
        return Heads(self.arrays)

    @cached_property
    def dialogue_heads(self) -> DialogueHeads:
        return DialogueHeads(self.arrays)

    @cached_property
    def labels(self) -> dict[tuple[str, str], list[Value]]:
        """The labels that the examples give, by fact and plain text."""
        labels: dict[tuple[str, str], list[Value]] = {}
        for name, fact in self.questions.facts.items():
            for example in fact.examples:
                labels.setdefault((name, plain(example.text)), []).append(example.label)
        return labels


class TrainedModels:
    def __init__(self, folder: Path, extractor: str) -> None:
        """`extractor` changes whenever the same questions would give another model."""
        self._folder = folder
        self._extractor = extractor
        self._recent: OrderedDict[Path, tuple[TrainedModel, int]] = OrderedDict()

    def get(self, tenant: str, questions_hash: str) -> TrainedModel | None:
        path = self._path(tenant, questions_hash)
        if path in self._recent:
            self._recent.move_to_end(path)
            return self._recent[path][0]
        try:
            stored = path.read_bytes()
            arrays = load(stored)
            trained_model = TrainedModel(Questions.model_validate_json(arrays.pop("questions").tobytes()), arrays)
        except (OSError, SafetensorError, KeyError, ValueError):
            # A missing or damaged file is learned again.
            return None
        self._remember(path, trained_model, len(stored))
        return trained_model

    def put(self, tenant: str, questions_hash: str, trained_model: TrainedModel) -> None:
        path = self._path(tenant, questions_hash)
        questions = np.frombuffer(trained_model.questions.model_dump_json().encode(), np.uint8)
        stored = save({**trained_model.arrays, "questions": questions})
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as partial:
                partial.write(stored)
            Path(partial.name).replace(path)
        except OSError as error:
            raise UsageError(f"cannot write to {self._folder}: {error.strerror}; make it writable") from None
        self._remember(path, trained_model, len(stored))
        with suppress(FileNotFoundError):  # Another worker is clearing up too.
            # An erasure on another machine shows here only as a policy that has lost examples.
            for old, asked in _stored(path.parent.iterdir()):
                if _names(asked) == _names(trained_model.questions) and _texts(asked) - _texts(trained_model.questions):
                    old.unlink()
            for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime_ns)[:-ON_DISK_A_TENANT]:
                old.unlink()

    def _path(self, tenant: str, questions_hash: str) -> Path:
        return self._folder / _digest(tenant) / f"{_digest(f'{self._extractor} {questions_hash}')}.safetensors"

    def _remember(self, path: Path, trained_model: TrainedModel, size: int) -> None:
        self._recent[path] = trained_model, size
        self._recent.move_to_end(path)
        while len(self._recent) > IN_MEMORY or (
            len(self._recent) > 1 and sum(size for _, size in self._recent.values()) > MEMORY_BYTES
        ):
            self._recent.popitem(last=False)


def forget(folder: Path, is_erased: Callable[[str], bool]) -> None:
    """Remove what was learned from an example that has been erased."""
    for path, questions in _stored(folder.glob("*/*")):
        if any(map(is_erased, _texts(questions))):
            path.unlink(missing_ok=True)


def _stored(paths: Iterable[Path]) -> Iterator[tuple[Path, Questions]]:
    for path in paths:
        try:
            with safe_open(path, "numpy") as file:
                questions = Questions.model_validate_json(file.get_tensor("questions").tobytes())
        except (OSError, SafetensorError, ValueError):
            continue
        yield path, questions


def _names(questions: Questions) -> set[str]:
    return {*questions.facts, *(questions.dialogue or Dialogue()).requests}


def _texts(questions: Questions) -> set[str]:
    texts = {example.text for fact in questions.facts.values() for example in fact.examples}
    dialogue = questions.dialogue or Dialogue()
    meanings = (meaning for group in (dialogue.requests, *dialogue.values.values()) for meaning in group.values())
    return texts.union(dialogue.counter_examples, *(meaning.examples for meaning in meanings))


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:32]
