"""The extractor that asks a language model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from functools import partial

from nlp.chat.form import Form
from nlp.chat.provider import Provider
from nlp.lessons import Lesson
from nlp.purse import Purse
from tickets.extraction import Example, Extraction, Questions, TextFact

EXAMPLES_A_VALUE = 2
EXAMPLES_A_FACT = 24
EXAMPLE_CHARACTERS = 200


class LlmExtractor:
    identity = "llm 1"

    def __init__(self, provider: Provider) -> None:
        self._provider = provider

    def learn(self, questions: Questions) -> Lesson:
        facts = {name: fact.model_copy(update={"examples": _few(fact)}) for name, fact in questions.facts.items()}
        return Lesson(Questions(facts=facts, details=questions.details), {})

    def read(self, lesson: Lesson, texts: Sequence[str], purse: Purse, *, evidence: bool) -> list[Extraction]:
        form = Form(lesson.questions, evidence=evidence)
        return [self._fill(form, text, purse) for text in texts]

    def _fill(self, form: Form, text: str, purse: Purse) -> Extraction:
        if form.is_empty:
            return Extraction(facts={}, model="patterns")
        filled, model, usage = self._provider.ask(partial(form.prompt, text), purse)
        return filled.model_copy(update={"model": model, "usage": usage})


def _few(fact: TextFact) -> tuple[Example, ...]:
    """The first short examples of each value, equally many for each. They are paid for with every ticket."""
    each = min(EXAMPLES_A_VALUE, EXAMPLES_A_FACT // len(fact.values))
    short = [example for example in fact.examples if len(example.text) <= EXAMPLE_CHARACTERS]
    return tuple(kept for value in fact.values for kept in [one for one in short if one.label == value][:each])
