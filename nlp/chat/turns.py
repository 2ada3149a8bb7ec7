"""Asks a language model for a specialist's next tool call.

The call is a JSON answer and not a vendor's function call, so every profile, the repair and the fallback serve it.
"""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, Field

from nlp.chat.prompts import Invalid, Prompt, as_json, object_of, parse
from nlp.chat.provider import Provider
from nlp.masking import Mask
from nlp.purse import Purse
from tickets.cleaning import clean_json, clean_text
from tickets.errors import Unreadable
from tickets.missions import Question, Turn

ANSWER_TOKENS = 1500
_LONGEST_WHY = 200
_LONGEST_ANSWER = 64_000


class _Call(BaseModel):
    tool: str = Field(min_length=1, max_length=200)
    arguments: dict[str, Any] = {}


class _Answer(BaseModel):
    why: str = ""
    call: _Call


def take_turn(provider: Provider, question: Question, purse: Purse, mask: Mask) -> Turn:
    """Raises Outage."""
    calls = [
        object_of({"tool": {"type": "string", "enum": [name]}, "arguments": object_of(parameters)})
        for name, parameters in question.tools.items()
    ]
    schema = object_of({"why": {"type": "string", "maxLength": _LONGEST_WHY}, "call": {"anyOf": calls}})
    data = as_json(_with_texts(question.situation, mask.hide))
    prompt = Prompt("turn", question.instructions, schema, data, ANSWER_TOKENS, _read, model=question.model)
    try:
        answer, model, _ = provider.ask(prompt, purse)
    except Unreadable as error:
        return Turn(problem=str(error), is_hopeless=not isinstance(error, Invalid), usage=purse.spent)
    why, arguments = mask.restore(answer.why)[:_LONGEST_WHY], _with_texts(answer.call.arguments, mask.restore)
    return Turn(tool=answer.call.tool, arguments=arguments, why=why, model=model, usage=purse.spent)


def _read(text: str) -> _Answer:
    if len(text) > _LONGEST_ANSWER:
        raise Invalid(f"the model's answer is over {_LONGEST_ANSWER:,} characters")
    answer = parse(text, _Answer)
    try:
        call = _Call.model_construct(tool=clean_text(answer.call.tool), arguments=clean_json(answer.call.arguments))
    except ValueError as error:
        raise Invalid(f"the model's answer is {error}") from None
    return _Answer(why=clean_text(answer.why), call=call)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    # A database may give a card or phone number as a number.
    if type(value) is int and (changed := change(str(value))) != str(value):
        return changed
    return change(value) if isinstance(value, str) else value
