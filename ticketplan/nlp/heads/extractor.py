"""The embedded extractor: embeddings and TF-IDF, with one head a fact."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from ticketplan.domain.extraction import Dialogue, Extraction, Questions, Reading, TextFact, Usage, Utterance
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.dialogue.message import Message
from ticketplan.nlp.dialogue.readings import utterance_of
from ticketplan.nlp.heads.scorer import Seen
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.local.cache import converted_model
from ticketplan.nlp.metrics import metered
from ticketplan.nlp.readings import no_idea, why_unlearnable
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.nlp.trained_models import TrainedModel, TrainedModels
from ticketplan.nlp.vectors import Floats
from ticketplan.text.sentences import passages, sentences

if TYPE_CHECKING:
    from ticketplan.nlp.local.encoder import Encoder

# Raise this when features, training or the background examples change, so that stored heads are trained again.
RECIPE = 12
_PASSAGES_AT_ONCE = 128
# An order number, a link or a handle is many tokens, and in a short text it would outweigh the words.
_IDENTIFIER = re.compile(r"(?:[A-Za-z]{1,5}-?)?[0-9]{5,}")
_NO_WORDS = re.compile(r"https?://[!-~]+|(?<![\w.])@[A-Za-z0-9_]+")


class EmbeddedExtractor:
    def __init__(self, config: NlpConfig) -> None:
        self._coverage, self._cache_dir = config.coverage, config.cache_dir
        self._folder = converted_model(config) if config.has_embedding_model else None
        if self._folder:
            digest = json.loads((self._folder / "model.json").read_bytes())["digest"]
            self.name = f"{config.embedding_name}+tfidf"
            self.identity = f"embedded {RECIPE} {self._folder.name} {digest}"
        else:
            self.name = "tfidf"
            self.identity = f"embedded {RECIPE}"

    def learn(self, questions: Questions) -> TrainedModel:
        facts = {name: fact for name, fact in questions.facts.items() if not why_unlearnable(fact)}
        arrays = {}
        if facts:
            from ticketplan.nlp.heads.trainer import train

            arrays = train(facts, self.embed)
        if questions.dialogue and questions.dialogue.requests:
            from ticketplan.nlp.dialogue.background import background_model
            from ticketplan.nlp.dialogue.trainer import train_dialogue

            known = background_model(TrainedModels(self._cache_dir / "background", self.identity), self.embed)
            arrays |= train_dialogue(questions.dialogue, known, self.embed)
        return TrainedModel(questions, arrays)

    def read(
        self, trained_model: TrainedModel, texts: Sequence[str], token_budget: TokenBudget, *, evidence: bool
    ) -> list[Extraction]:
        questions = trained_model.questions
        dialogue = questions.dialogue or Dialogue()
        unread = {name: no_idea(fact) for name, fact in questions.facts.items()}
        if not trained_model.arrays:
            return [Extraction(facts=unread, model=self.name) for _ in texts]
        has_heads = "terms" in trained_model.arrays
        with metered("embedded") as bill:
            cut = [passages(text) for text in texts] if has_heads else []
            messages = [Message(text, with_values=bool(dialogue.values)) for text in texts if dialogue.requests]
            parts = [part for parts in cut for part in parts]
            embeddings = self.embed(parts + [text for message in messages for text in message.worded])
            read = [unread] * len(texts)
            for at, seen in enumerate(self._see(trained_model, cut, embeddings)):
                read[at] = self._read_facts(trained_model, texts[at], seen)
            utterances = dict(enumerate(self._utterances(trained_model, messages, embeddings[len(parts) :])))
            tokens = [len(self._encoder.tokens(text)) if self._encoder else 0 for text in texts]
            bill.input_tokens = sum(tokens)
        share = round(1000 * bill.seconds / max(len(texts), 1))
        quotes = self._evidence(trained_model, texts, read) if evidence and has_heads else [{} for _ in texts]
        return [
            Extraction(
                facts=facts,
                model=self.name,
                usage=Usage(input_tokens=tokens[at], milliseconds=share),
                evidence=quotes[at],
                utterance=utterances.get(at),
            )
            for at, facts in enumerate(read)
        ]

    def embed(self, texts: Sequence[str]) -> Floats:
        if not self._encoder:
            return np.zeros((len(texts), 0, 0), np.float32)
        # A short message is its own passage and its own clause.
        rows: dict[str, int] = {}
        bare = (_IDENTIFIER.sub("#", _NO_WORDS.sub("", text).strip() or text) for text in texts)
        order = [rows.setdefault(text, len(rows)) for text in bare]
        return self._encoder.embed(list(rows))[order]

    @cached_property
    def _encoder(self) -> "Encoder | None":
        if not self._folder:
            return None
        from ticketplan.nlp.local.encoder import shared_encoder

        return shared_encoder(self._folder)

    def _see(self, trained_model: TrainedModel, texts: Sequence[Sequence[str]], embeddings: Floats) -> Iterator[Seen]:
        """Several at once is quicker, and all at once would take memory for every passage times every example."""
        done = 0
        starts = accumulate(map(len, texts), initial=0)
        for _, group in groupby(texts, key=lambda _: next(starts) // _PASSAGES_AT_ONCE):
            some = list(group)
            ends = list(accumulate(map(len, some), initial=0))
            seen = trained_model.heads.see(
                [part for parts in some for part in parts], embeddings[done : done + ends[-1]]
            )
            done += ends[-1]
            yield from (seen.part(slice(*rows)) for rows in pairwise(ends))

    def _utterances(
        self, trained_model: TrainedModel, messages: Sequence[Message], embeddings: Floats
    ) -> Iterator[Utterance]:
        for message in messages:
            own, embeddings = np.split(embeddings, [len(message.texts)])
            yield utterance_of(message, trained_model.dialogue_heads.score(message.worded, own))

    def _read_facts(self, trained_model: TrainedModel, text: str, seen: Seen) -> dict[str, Reading]:
        plain_text = plain(text)

        def reading(name: str, fact: TextFact) -> Reading:
            if not (plain_text and trained_model.heads.knows(name)):
                return no_idea(fact)
            if labels := trained_model.labels.get((name, plain_text)):
                values, times = zip(*Counter(labels).most_common(), strict=True)
                return Reading(value=values[0], confidence=round(times[0] / len(labels), 4), plausible=values)
            return trained_model.heads.read(name, fact, seen, self._coverage)

        return {name: reading(name, fact) for name, fact in trained_model.questions.facts.items()}

    def _evidence(
        self, trained_model: TrainedModel, texts: Sequence[str], read: list[dict[str, Reading]]
    ) -> list[dict[str, str]]:
        cut = [parts if len(parts := sentences(text)) <= _PASSAGES_AT_ONCE else passages(text) for text in texts]
        long = [parts for parts in cut if len(parts) > 1]
        several = self._see(trained_model, long, self.embed([part for parts in long for part in parts]))
        found = []
        for parts, facts in zip(cut, read, strict=True):
            seen = next(several) if len(parts) > 1 else None
            found.append(
                {
                    name: parts[trained_model.heads.most_telling(name, fact, seen, facts[name].value) if seen else 0]
                    for name, fact in trained_model.questions.facts.items()
                    # That a text does not say something rests on no sentence.
                    if parts and trained_model.heads.knows(name) and facts[name].value != fact.default
                }
            )
        return found
