"""Asks a language model for a specialist's next tool call.

The call is a JSON answer and not a vendor's function call, so every profile, the repair and the fallback serve it.
"""

from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from ticketplan.domain.async_steps import Question, SpecialistTurn
from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.sanitiser import clean_json, clean_text
from ticketplan.nlp.chat.prompts import Invalid, Prompt, as_json, object_of, parse
from ticketplan.nlp.chat.provider import Provider
from ticketplan.nlp.masking import Mask
from ticketplan.nlp.token_budget import TokenBudget

ANSWER_TOKENS = 1500
_LONGEST_WHY = 200
_LONGEST_ANSWER = 64_000


class _Call(BaseModel):
    tool: str = Field(min_length=1, max_length=200)
    arguments: dict[str, Any] = {}


class _Answer(BaseModel):
    why: str = ""
    call: _Call


def take_turn(provider: Provider, question: Question, token_budget: TokenBudget) -> SpecialistTurn:
    """Raises OutageError."""
    calls = [
        object_of({"tool": {"type": "string", "enum": [name]}, "arguments": object_of(parameters)})
        for name, parameters in question.tools.items()
    ]
    schema = object_of({"why": {"type": "string", "maxLength": _LONGEST_WHY}, "call": {"anyOf": calls}})

    def prompt(mask: Mask) -> Prompt[_Answer]:
        data, read = as_json(mask.hide_data(question.situation)), partial(_read, mask)
        return Prompt("turn", question.instructions, schema, data, ANSWER_TOKENS, read, model=question.model)

    try:
        answer, model, _ = provider.ask(prompt, token_budget)
    except UnreadableError as error:
        return SpecialistTurn(problem=str(error), is_hopeless=not isinstance(error, Invalid), usage=token_budget.spent)
    return SpecialistTurn(
        tool=answer.call.tool, arguments=answer.call.arguments, why=answer.why, model=model, usage=token_budget.spent
    )


def _read(mask: Mask, text: str) -> _Answer:
    if len(text) > _LONGEST_ANSWER:
        raise Invalid(f"the model's answer is over {_LONGEST_ANSWER:,} characters")
    answer = parse(text, _Answer)
    try:
        arguments = mask.restore_data(clean_json(answer.call.arguments))
    except ValueError as error:
        raise Invalid(f"the model's answer is {error}") from None
    call = _Call.model_construct(tool=clean_text(answer.call.tool), arguments=arguments)
    return _Answer(why=mask.restore(clean_text(answer.why))[:_LONGEST_WHY], call=call)
