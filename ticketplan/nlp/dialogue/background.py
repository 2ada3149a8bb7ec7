"""The examples that ship with Ticketplan: what wants nothing, and what customers ask of any support team."""

import tomllib
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.domain.extraction import Example, Questions, TextFact
from ticketplan.nlp.heads.trainer import Embed, train
from ticketplan.nlp.trained_models import TrainedModel, TrainedModels

HEAD = "topic"
WORDING_SHARE = 1.0
"""More than for a fact: one verb tells two requests apart, while an embedding is mostly about the nouns."""


class Background(NamedTuple):
    examples: dict[str, list[str]]
    """By built-in class or topic."""
    roles: dict[str, list[str]]
    """The topics of each role that the file explains."""


@cache
def background() -> Background:
    file = tomllib.loads((files("ticketplan.nlp.dialogue") / "background.toml").read_text("utf-8"))
    examples = {
        name: lines.strip().replace("\n", "|").split("|") for name, lines in (file["built_in"] | file["topics"]).items()
    }
    return Background(examples, file["roles"])


def as_fact(examples: dict[str, list[str]]) -> TextFact:
    """Its values are the classes' positions, so that the trainer takes no name for an example."""
    labelled = (Example(text=text, label=at) for at, texts in enumerate(examples.values()) for text in texts)
    return TextFact(values=tuple(range(len(examples))), examples=tuple(labelled))


def background_model(store: TrainedModels, embed: Embed) -> TrainedModel:
    """Learned once on a machine, since embedding the examples takes seconds."""
    questions = Questions(facts={HEAD: as_fact(background().examples)})
    if (model := store.get("", questions.hash)) is None:
        model = TrainedModel(questions, train(questions.facts, embed, WORDING_SHARE))
        with suppress(UsageError):  # A cache that cannot be written only costs time.
            store.put("", questions.hash, model)
    return model
