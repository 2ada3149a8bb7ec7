"""What the rest of Ticketplan calls. Importing this is cheap: each model's libraries load when it is first used."""

from collections.abc import Callable, Sequence
from copy import copy
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from ticketplan.domain.async_steps import Question, SpecialistTurn
from ticketplan.domain.drafts import Brief, Draft, quote
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.extraction import Extraction, Questions, Utterance
from ticketplan.domain.sanitiser import clean_text
from ticketplan.domain.similarity import Embedding
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.details import Mentions, find_mentions, with_mentions
from ticketplan.nlp.languages import language_spoken
from ticketplan.nlp.metrics import meters
from ticketplan.nlp.readings import why_unlearnable
from ticketplan.nlp.shared_state import SharedState
from ticketplan.nlp.token_budget import TokenBudget

if TYPE_CHECKING:
    from ticketplan.nlp.chat.provider import Provider
    from ticketplan.nlp.drafting.writer import Writer
    from ticketplan.nlp.trained_models import TrainedModel, TrainedModels

MAX_TEXT_CHARACTERS = 100_000
NO_ENDPOINT = "a specialist needs a language model; set TICKETPLAN_LLM_BASE_URL and TICKETPLAN_LLM_MODEL"


class NotLearned(LookupError):
    """`read` was called for questions that the reader does not know. Ask `knows` first."""


class Extractor(Protocol):
    identity: str
    """Lessons are shared only between extractors of one identity."""

    def learn(self, questions: Questions) -> "TrainedModel": ...

    def read(
        self, trained_model: "TrainedModel", texts: Sequence[str], token_budget: TokenBudget, *, evidence: bool
    ) -> list[Extraction]: ...


def unlearnable(config: NlpConfig, questions: Questions) -> dict[str, str]:
    """The facts that the configured extractor cannot read, each with the reason."""
    if config.llm_base_url:
        return {}
    return {name: why for name, fact in questions.facts.items() if (why := why_unlearnable(fact))}


def _without_settled_details(trained_model: "TrainedModel", mentions: Sequence[Mentions]) -> "TrainedModel":
    """A language model is asked about a typed detail only where there are mentions to choose between."""
    questions = trained_model.questions
    asked = {
        name: detail
        for name, detail in questions.details.items()
        if not detail.type or (detail.describe and not detail.many and any(len(m.get(name, ())) > 1 for m in mentions))
    }
    if len(asked) == len(questions.details):
        return trained_model
    narrowed = copy(trained_model)
    vars(narrowed)["questions"] = Questions(facts=questions.facts, details=asked, dialogue=questions.dialogue)
    return narrowed


def _with_language(extraction: Extraction, text: str) -> Extraction:
    utterance = (extraction.utterance or Utterance()).model_copy(update={"language": language_spoken(text)})
    return extraction.model_copy(update={"utterance": utterance})


class Reader:
    """Reads and drafts for any tenant. Make one in each process, after the fork, and use it from one thread."""

    def __init__(self, config: NlpConfig, shared_state: SharedState | None = None) -> None:
        self._config = config
        self._shared_state = shared_state or SharedState()

    def knows(self, tenant: str, questions_hash: str) -> bool:
        return self._trained_models.get(tenant, questions_hash) is not None

    def learn(self, tenant: str, questions: Questions) -> None:
        if not self.knows(tenant, questions.hash):
            self._trained_models.put(tenant, questions.hash, self._extractor.learn(questions))

    def read(
        self,
        tenant: str,
        questions_hash: str,
        texts: Sequence[str],
        *,
        times: Sequence[datetime] = (),
        embed: bool = False,
        evidence: bool = False,
        token_budget: TokenBudget | None = None,
    ) -> list[Extraction]:
        """One extraction a text. Raises UnreadableError if any one of them is, and Outage if the model is away.

        A relative date counts from the text's entry in `times`, or else from now.
        """
        trained_model = self._trained_models.get(tenant, questions_hash)
        if trained_model is None:
            raise NotLearned(questions_hash)
        if (longest := max(map(len, texts), default=0)) > MAX_TEXT_CHARACTERS:
            raise UnreadableError(f"the text has {longest:,} characters and the limit is {MAX_TEXT_CHARACTERS:,}")
        texts = [clean_text(text) for text in texts]
        questions, times = trained_model.questions, times or [datetime.now(UTC)] * len(texts)
        mentions = [find_mentions(questions, text, at) for text, at in zip(texts, times, strict=True)]
        if self._config.llm_base_url:
            trained_model = _without_settled_details(trained_model, mentions)
        vectors = self._embed(texts) if embed else [None] * len(texts)
        read = self._extractor.read(trained_model, texts, token_budget or TokenBudget(), evidence=evidence)
        if questions.dialogue:
            read = [_with_language(extraction, text) for extraction, text in zip(read, texts, strict=True)]
        return [
            with_mentions(extraction, questions, text, found).model_copy(update={"embedding": vector})
            for extraction, text, found, vector in zip(read, texts, mentions, vectors, strict=True)
        ]

    def embed_query(self, query: str) -> Embedding | None:
        """None where there is no model, and only words can be searched for."""
        return self._embed([query])[0] if self._config.has_embedding_model else None

    def draft(
        self, brief: Brief, token_budget: TokenBudget | None = None, watch: Callable[[str], None] | None = None
    ) -> Draft:
        """`watch` gets the text so far, unchecked, as it is written. Raises UnreadableError or Outage."""
        draft = (
            self._writer.draft(brief, token_budget or TokenBudget(), watch)
            if self._config.llm_base_url
            else quote(brief)
        )
        meters().drafts.labels(draft.verdict).inc()
        return draft

    def take_turn(self, question: Question, token_budget: TokenBudget | None = None) -> SpecialistTurn:
        """Raises OutageError."""
        if not self._config.llm_base_url:
            return SpecialistTurn(problem=NO_ENDPOINT, is_hopeless=True)
        from ticketplan.nlp.chat.turns import take_turn

        return take_turn(self._provider, question, token_budget or TokenBudget())

    def _embed(self, texts: Sequence[str]) -> Sequence[Embedding | None]:
        from ticketplan.nlp.embeddings import embeddings

        return embeddings(self._config, texts)

    @cached_property
    def _extractor(self) -> Extractor:
        from ticketplan.nlp.heads.extractor import EmbeddedExtractor

        if not self._config.llm_base_url:
            return EmbeddedExtractor(self._config)
        from ticketplan.nlp.cascade import Cascade
        from ticketplan.nlp.chat.extractor import LlmExtractor

        asking = LlmExtractor(self._provider)
        return Cascade(EmbeddedExtractor(self._config), asking) if self._config.llm_cascade else asking

    @cached_property
    def _provider(self) -> "Provider":
        from ticketplan.nlp.chat.provider import Provider

        return Provider(self._config, self._shared_state)

    @cached_property
    def _writer(self) -> "Writer":
        from ticketplan.nlp.drafting.writer import Writer

        return Writer(self._config, self._shared_state)

    @cached_property
    def _trained_models(self) -> "TrainedModels":
        from ticketplan.nlp.trained_models import TrainedModels

        return TrainedModels(self._config.state_dir / "lessons", self._extractor.identity)
