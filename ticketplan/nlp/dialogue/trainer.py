"""Learns a policy's requests, from its own examples and from those of the background."""

import math
import re
from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Dialogue, Meaning
from ticketplan.nlp.dialogue.background import HEAD, WORDING_SHARE, as_fact, background
from ticketplan.nlp.dialogue.scorer import REQUESTS, TOPIC, Legend, packed, strengths
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.heads.trainer import Embed, train
from ticketplan.nlp.trained_models import TrainedModel
from ticketplan.nlp.vectors import Floats

Classes = dict[str, list[str]]

# How strongly a request's texts read as a topic on average, if it is that topic, and if it is a part of it.
_SAME, _AKIN = 0.38, 0.28
_LEAD = 0.12
# A request also covers a topic that a twelfth of its texts read as. One that reads less strongly counts in part.
_COVERS = 0.65
# The cosines from which a background example says what a policy's own text says, much the same, or a related thing.
_TWIN, _COUSIN, _STRANGER = 0.9, 0.75, 0.45
# More examples draw more strangers near, so the floor rises with each tenfold.
_FLOOR, _FLOOR_RISE = 0.2, 0.1
_HIGHEST_FLOOR = 0.35


def train_dialogue(dialogue: Dialogue, known: TrainedModel, embed: Embed) -> dict[str, NDArray[Any]]:
    """The arrays that `DialogueHeads` reads. `known` is the background's model."""
    own = _texts(dialogue.requests)
    lists = {key: _texts(values) for key, values in dialogue.values.items() if values}
    shipped = dict.fromkeys(example.text for example in known.questions.facts[HEAD].examples)
    vectors = dict(zip(shipped, known.arrays["examples"].astype(np.float32), strict=True))
    counter = {TOPIC + OTHER: list(dialogue.counter_examples)} if dialogue.counter_examples else {}
    new = list(dict.fromkeys(text for classes in (own, counter, *lists.values()) for text in _all(classes)))
    fresh = embed(new)
    vectors |= zip(new, fresh, strict=True)

    def embedded(texts: Sequence[str]) -> Floats:
        return np.stack([vectors[text] for text in texts]) if fresh.size else embed(texts)

    roles = background().roles
    # A reason stays a reason, although "I ordered it by mistake" may be all of a request's example.
    classes, class_of = _with_background(own, known, embedded, apart={NOTHING, OTHER, WITHDRAW, *roles["answer"]})
    roles = {role: [class_of[topic] for topic in topics if topic in class_of] for role, topics in roles.items()}
    heads = {REQUESTS: classes | counter}
    heads |= {key: _with_silence(values, own, known, embedded) for key, values in lists.items()}
    examples = median(len(meaning.examples) for meaning in dialogue.requests.values())
    floor = min(_FLOOR + _FLOOR_RISE * math.log10(max(examples, 1)), _HIGHEST_FLOOR)
    arrays = train({name: as_fact(texts) for name, texts in heads.items()}, embedded, WORDING_SHARE)
    return packed(arrays, Legend({name: list(texts) for name, texts in heads.items()}, roles, floor))


def _texts(meanings: dict[str, Meaning]) -> Classes:
    """A name and a description count as examples."""
    texts = {name: (name.replace("_", " "), one.describe, *one.examples) for name, one in meanings.items()}
    return {name: list({plain(t): t for t in its if t.strip()}.values()) or ["-"] for name, its in texts.items()}


def _all(classes: Classes, but: str | None = None) -> list[str]:
    return [text for name, texts in classes.items() if name != but for text in texts]


def _with_background(
    own: Classes, known: TrainedModel, embed: Embed, apart: set[str]
) -> tuple[Classes, dict[str, str]]:
    """A topic joins the class that means the same, gives way to those that it is akin to, or else stays apart.

    Also gives the class that each topic has become.
    """
    fits = [strengths(known.heads.see(texts, embed(texts)), HEAD) for texts in own.values()]
    claims, means = np.stack(list(map(_claims, fits))), np.stack([its.mean(axis=0) for its in fits])
    classes, class_of = {name: list(texts) for name, texts in own.items()}, {}
    for (topic, texts), claimed, mean in zip(background().examples.items(), claims.T, means.T, strict=True):
        first, second = claimed.max(), np.delete(np.maximum(claimed, mean), claimed.argmax()).max(initial=0)
        name = topic if topic in (NOTHING, OTHER, PERSON, WITHDRAW) else TOPIC + topic
        if topic in apart:
            texts = _unlike(texts, _all(own), embed, _STRANGER if topic == OTHER else _TWIN)
        elif first >= _SAME and first - second >= _LEAD:
            name = list(own)[claimed.argmax()]
            texts = _unlike(texts, _all(own, but=name), embed, _COUSIN if second >= _AKIN else _TWIN)
        else:
            texts = _unlike(texts, _all(own), embed, _COUSIN) if first < _AKIN else []
        if texts:
            classes.setdefault(name, []).extend(texts)
            class_of[topic] = name
    return classes, class_of


def _claims(fits: Floats) -> Floats:
    """How strongly one request lays claim to each topic, from how each of its texts reads."""
    mean = fits.mean(axis=0)
    claims = np.where(mean >= mean.max() - _LEAD / 2, mean, 0)
    # A request that is halfway between two topics is akin to both, and the same as neither.
    if np.count_nonzero(claims) > 1:
        claims = np.minimum(claims, _AKIN)
    best = np.where(fits == fits.max(axis=1, keepdims=True), fits, 0)
    is_covered = (np.clip(best / _COVERS, 0, 1) * (best >= _SAME)).sum(axis=0) >= max(1, len(fits) / 12)
    return np.asarray(np.maximum(claims, _SAME * is_covered), np.float32)


def _with_silence(values: Classes, requests: Classes, known: TrainedModel, embed: Embed) -> Classes:
    """Most texts state no value of a list. A sample of them is enough, and a policy may have many lists."""
    classes, _ = _with_background(values, known, embed, apart={NOTHING, OTHER, PERSON, WITHDRAW})
    every = {NOTHING, *(TOPIC + topic for role in ("answer", "reason") for topic in background().roles[role])}
    silent = {name: texts for name, texts in classes.items() if name in every}
    silent[OTHER] = [text for name in classes if name not in {*every, *values} for text in classes[name][::4]]
    silent[OTHER] += [text for texts in requests.values() for text in texts[:3]]
    # A request's example may give a reason, and "the blue one" is a value of a list of colours.
    stated = re.compile("|".join(rf"\b{re.escape(texts[0])}\b" for texts in values.values()), re.IGNORECASE)
    silent = {name: [text for text in texts if not stated.search(text)] for name, texts in silent.items()}
    return {name: classes[name] for name in values} | {TOPIC + name: texts for name, texts in silent.items() if texts}


def _unlike(texts: list[str], own: list[str], embed: Embed, cosine: float) -> list[str]:
    said = set(map(plain, own))
    texts = [text for text in texts if plain(text) not in said]
    if not (texts and own and (vectors := embed(own)).size):
        return texts
    nearest = (embed(texts)[:, 0] @ vectors[:, 0].T).max(axis=1)
    return [text for text, near in zip(texts, nearest, strict=True) if near < cosine]
