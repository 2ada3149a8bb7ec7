"""The extractor that asks a language model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from functools import partial

from ticketplan.domain.extraction import Dialogue, Example, Extraction, Meaning, Questions, TextFact
from ticketplan.nlp.chat.form import Form
from ticketplan.nlp.chat.provider import Provider
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.nlp.trained_models import TrainedModel

EXAMPLES_A_VALUE = 2
EXAMPLES_A_FACT = 24
EXAMPLE_CHARACTERS = 200


class LlmExtractor:
    identity = "llm 1"

    def __init__(self, provider: Provider) -> None:
        self._provider = provider

    def learn(self, questions: Questions) -> TrainedModel:
        facts = {name: fact.model_copy(update={"examples": _few(fact)}) for name, fact in questions.facts.items()}
        dialogue = questions.dialogue and Dialogue(
            languages=questions.dialogue.languages,
            requests=_briefly(questions.dialogue.requests),
            values={key: _briefly(values) for key, values in questions.dialogue.values.items()},
        )
        kept = Questions(facts=facts, details=questions.details, timezone=questions.timezone, dialogue=dialogue)
        return TrainedModel(kept, {})

    def read(
        self, trained_model: TrainedModel, texts: Sequence[str], token_budget: TokenBudget, *, evidence: bool
    ) -> list[Extraction]:
        form = Form(trained_model.questions, evidence=evidence)
        return [self._fill(form, text, token_budget) for text in texts]

    def _fill(self, form: Form, text: str, token_budget: TokenBudget) -> Extraction:
        if form.is_empty:
            return Extraction(facts={}, model="patterns")
        filled, model, usage = self._provider.ask(partial(form.prompt, text), token_budget)
        return filled.model_copy(update={"model": model, "usage": usage})


def _briefly(meanings: dict[str, Meaning]) -> dict[str, Meaning]:
    each = EXAMPLES_A_VALUE if len(meanings) * EXAMPLES_A_VALUE <= EXAMPLES_A_FACT else 1
    short = {name: [t for t in one.examples if len(t) <= EXAMPLE_CHARACTERS] for name, one in meanings.items()}
    return {name: Meaning(describe=one.describe, examples=tuple(short[name][:each])) for name, one in meanings.items()}


def _few(fact: TextFact) -> tuple[Example, ...]:
    """The first short examples of each value, equally many for each. They are paid for with every ticket."""
    each = min(EXAMPLES_A_VALUE, EXAMPLES_A_FACT // len(fact.values))
    short = [example for example in fact.examples if len(example.text) <= EXAMPLE_CHARACTERS]
    return tuple(kept for value in fact.values for kept in [one for one in short if one.label == value][:each])
