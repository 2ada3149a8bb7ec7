"""What the rest of Ticketplan calls. Importing this is cheap: each model's libraries load when it is first used."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from nlp.config import NlpConfig
from nlp.details import find_details
from nlp.metrics import meters
from nlp.purse import Purse
from nlp.readings import why_unlearnable
from nlp.slate import Slate
from tickets.cleaning import clean_text
from tickets.drafts import Brief, Draft, quote
from tickets.errors import Unreadable
from tickets.extraction import Extraction, Questions
from tickets.missions import Question, Turn
from tickets.similarity import Embedding

if TYPE_CHECKING:
    from nlp.chat.provider import Provider
    from nlp.drafting.writer import Writer
    from nlp.lessons import Lesson, Lessons

MAX_TEXT_CHARACTERS = 100_000
NO_ENDPOINT = "a specialist needs a language model; set TICKETPLAN_LLM_BASE_URL and TICKETPLAN_LLM_MODEL"


class NotLearned(LookupError):
    """`read` was called for questions that the reader does not know. Ask `knows` first."""


class Extractor(Protocol):
    identity: str
    """Lessons are shared only between extractors of one identity."""

    def learn(self, questions: Questions) -> "Lesson": ...

    def read(self, lesson: "Lesson", texts: Sequence[str], purse: Purse, *, evidence: bool) -> list[Extraction]: ...


def unlearnable(config: NlpConfig, questions: Questions) -> dict[str, str]:
    """The facts that the configured extractor cannot read, each with the reason."""
    if config.llm_base_url:
        return {}
    return {name: why for name, fact in questions.facts.items() if (why := why_unlearnable(fact))}


class Reader:
    """Reads and drafts for any tenant. Make one in each process, after the fork, and use it from one thread."""

    def __init__(self, config: NlpConfig, slate: Slate | None = None) -> None:
        self._config = config
        self._slate = slate or Slate()

    def knows(self, tenant: str, questions_hash: str) -> bool:
        return self._lessons.get(tenant, questions_hash) is not None

    def learn(self, tenant: str, questions: Questions) -> None:
        if not self.knows(tenant, questions.hash):
            self._lessons.put(tenant, questions.hash, self._extractor.learn(questions))

    def read(
        self,
        tenant: str,
        questions_hash: str,
        texts: Sequence[str],
        *,
        embed: bool = False,
        evidence: bool = False,
        purse: Purse | None = None,
    ) -> list[Extraction]:
        """One extraction a text. Raises Unreadable if any one of them is, and Outage if the model is away."""
        lesson = self._lessons.get(tenant, questions_hash)
        if lesson is None:
            raise NotLearned(questions_hash)
        if (longest := max(map(len, texts), default=0)) > MAX_TEXT_CHARACTERS:
            raise Unreadable(f"the text has {longest:,} characters and the limit is {MAX_TEXT_CHARACTERS:,}")
        texts = [clean_text(text) for text in texts]
        matches = [find_details(lesson.questions.details, text) for text in texts]
        vectors = self._embed(texts) if embed else [None] * len(texts)
        read = self._extractor.read(lesson, texts, purse or Purse(), evidence=evidence)
        return [
            extraction.model_copy(update={"details": extraction.details | found, "embedding": vector})
            for extraction, found, vector in zip(read, matches, vectors, strict=True)
        ]

    def embed_query(self, query: str) -> Embedding | None:
        """None where there is no model, and only words can be searched for."""
        return self._embed([query])[0] if self._config.has_embedding_model else None

    def draft(self, brief: Brief, purse: Purse | None = None, watch: Callable[[str], None] | None = None) -> Draft:
        """`watch` gets the text so far, unchecked, as it is written. Raises Unreadable or Outage."""
        draft = self._writer.draft(brief, purse or Purse(), watch) if self._config.llm_base_url else quote(brief)
        meters().drafts.labels(draft.verdict).inc()
        return draft

    def take_turn(self, question: Question, purse: Purse | None = None) -> Turn:
        """Raises Outage."""
        if not self._config.llm_base_url:
            return Turn(problem=NO_ENDPOINT, is_hopeless=True)
        from nlp.chat.turns import take_turn

        return take_turn(self._provider, question, purse or Purse())

    def _embed(self, texts: Sequence[str]) -> Sequence[Embedding | None]:
        from nlp.meanings import embeddings

        return embeddings(self._config, texts)

    @cached_property
    def _extractor(self) -> Extractor:
        from nlp.heads.extractor import EmbeddedExtractor

        if not self._config.llm_base_url:
            return EmbeddedExtractor(self._config)
        from nlp.cascade import Cascade
        from nlp.chat.extractor import LlmExtractor

        asking = LlmExtractor(self._provider)
        return Cascade(EmbeddedExtractor(self._config), asking) if self._config.llm_cascade else asking

    @cached_property
    def _provider(self) -> "Provider":
        from nlp.chat.provider import Provider

        return Provider(self._config, self._slate)

    @cached_property
    def _writer(self) -> "Writer":
        from nlp.drafting.writer import Writer

        return Writer(self._config, self._slate)

    @cached_property
    def _lessons(self) -> "Lessons":
        from nlp.lessons import Lessons

        return Lessons(self._config.state_dir / "lessons", self._extractor.identity)
