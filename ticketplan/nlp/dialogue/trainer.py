"""Learns a policy's requests, from its own examples and from those of the background."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Dialogue, Meaning
from ticketplan.nlp.dialogue.background import HEAD, as_fact, background
from ticketplan.nlp.dialogue.scorer import CLASSES, PREFIX, REASON, REQUESTS, TOPIC, strengths
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.heads.trainer import Embed, train
from ticketplan.nlp.trained_models import TrainedModel
from ticketplan.nlp.vectors import Floats

# How strongly a request's texts must read as a topic, on average, for the request to be that topic or a part of it.
_SAME, _AKIN = 0.5, 0.3
# The cosine from which a background example says what a request's own text says.
_TWIN = 0.75


def train_dialogue(dialogue: Dialogue, known: TrainedModel, embed: Embed) -> dict[str, NDArray[Any]]:
    """The arrays that `DialogueHeads` reads. `known` is the background's model."""
    own = {name: _texts(name, meaning) for name, meaning in dialogue.requests.items()}
    lists = {
        key: {value: _texts(value, meaning) for value, meaning in values.items()}
        for key, values in dialogue.values.items()
    }
    shipped = dict.fromkeys(example.text for example in known.questions.facts[HEAD].examples)
    vectors = dict(zip(shipped, known.arrays["examples"].astype(np.float32), strict=True))
    new = list({text: None for group in (own, *lists.values()) for texts in group.values() for text in texts})
    fresh = embed(new)
    has_model = bool(fresh.size)
    vectors |= zip(new, fresh, strict=True)

    def embedded(texts: Sequence[str]) -> Floats:
        return np.stack([vectors[text] for text in texts]) if has_model else embed(texts)

    classes = _with_background(own, known, embedded)
    heads = {REQUESTS: classes} | {key: _with_silence(values, embedded) for key, values in lists.items()}
    arrays = train({name: as_fact(examples) for name, examples in heads.items()}, embedded)
    names = {name: list(examples) for name, examples in heads.items()}
    arrays[CLASSES] = np.frombuffer(json.dumps(names).encode(), np.uint8)
    # With no slash, so that the facts' heads do not take these for theirs.
    return {PREFIX + key.replace("/", "|", 1): array for key, array in arrays.items()}


def _texts(name: str, meaning: Meaning) -> list[str]:
    texts = (name.replace("_", " "), meaning.describe, *meaning.examples)
    return list({plain(text): text for text in texts if text.strip()}.values()) or ["-"]


def _with_background(own: dict[str, list[str]], known: TrainedModel, embed: Embed) -> dict[str, list[str]]:
    """A topic joins the request that means the same, gives way to those that it is akin to, or else stays apart."""
    examples, reasons = background()
    reads_as = np.stack([strengths(known.heads.see(texts, embed(texts)), HEAD).mean(axis=0) for texts in own.values()])
    classes = {name: list(texts) for name, texts in own.items()}
    all_own = [text for texts in own.values() for text in texts]
    for at, (topic, texts) in enumerate(examples.items()):
        claims = np.where(reads_as.argmax(axis=1) == at, reads_as[:, at], 0)
        first, second = np.sort(np.append(claims, 0))[::-1][:2]
        if topic in (NOTHING, OTHER, WITHDRAW):
            classes[topic] = _unlike(texts, all_own, embed, 0.9)
        elif first >= _SAME and second < _AKIN:
            taker = list(own)[claims.argmax()]
            others = [text for name, its in own.items() if name != taker for text in its]
            classes[taker] += _unlike(texts, others, embed, 0.9)
        elif first < _AKIN:
            name = topic if topic == PERSON else (REASON if topic in reasons else TOPIC) + topic
            classes[name] = _unlike(texts, all_own, embed, _TWIN)
    return {name: texts for name, texts in classes.items() if texts}


def _with_silence(values: dict[str, list[str]], embed: Embed) -> dict[str, list[str]]:
    """Most texts state no value of a list."""
    texts = [text for examples in background().examples.values() for text in examples]
    return values | {NOTHING: _unlike(texts, [text for its in values.values() for text in its], embed, 0.5)}


def _unlike(texts: list[str], own: list[str], embed: Embed, twin: float) -> list[str]:
    said = set(map(plain, own))
    texts = [text for text in texts if plain(text) not in said]
    if not (texts and own and (vectors := embed(own)).size):
        return texts
    nearest = (embed(texts)[:, 0] @ vectors[:, 0].T).max(axis=1)
    return [text for text, cosine in zip(texts, nearest, strict=True) if cosine < twin]
