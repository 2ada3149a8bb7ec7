"""The extractor that asks a language model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence

from nlp.config import NlpConfig
from nlp.endpoint import Endpoint
from nlp.form import Form
from nlp.lessons import Lesson
from nlp.metrics import metered
from tickets.extraction import Example, Extraction, Questions, TextFact

EXAMPLES_A_VALUE = 2
EXAMPLES_A_FACT = 24
EXAMPLE_CHARACTERS = 200


class LlmExtractor:
    identity = "llm 1"

    def __init__(self, config: NlpConfig) -> None:
        self._endpoint = Endpoint(config)

    def learn(self, questions: Questions) -> Lesson:
        facts = {name: fact.model_copy(update={"examples": _few(fact)}) for name, fact in questions.facts.items()}
        return Lesson(Questions(facts=facts, details=questions.details), {})

    def read(self, lesson: Lesson, texts: Sequence[str]) -> list[Extraction]:
        form = Form(lesson.questions)
        return [self._fill(form, text) for text in texts]

    def _fill(self, form: Form, text: str) -> Extraction:
        if form.is_empty:
            return Extraction(facts={}, model="patterns")
        with metered("endpoint") as bill:
            answer = self._endpoint.complete(form.messages(text), form.schema, form.max_tokens, bill)
            facts, details = form.read(answer, text)
        return Extraction(facts=facts, details=details, model=self._endpoint.model, usage=bill.usage)


def _few(fact: TextFact) -> tuple[Example, ...]:
    """The first short examples of each value, equally many for each. They are paid for with every ticket."""
    each = min(EXAMPLES_A_VALUE, EXAMPLES_A_FACT // len(fact.values))
    short = [example for example in fact.examples if len(example.text) <= EXAMPLE_CHARACTERS]
    return tuple(kept for value in fact.values for kept in [one for one in short if one.label == value][:each])
