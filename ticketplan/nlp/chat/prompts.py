"""One question to a language model, whose answer is a JSON object."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ticketplan.domain.errors import UnreadableError
from ticketplan.domain.keys import digest

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class Invalid(UnreadableError):
    """The model may do better if it is told. The message goes into the second prompt."""


class CutOff(Invalid):
    pass


@dataclass(frozen=True)
class Prompt(Generic[T]):
    name: str
    task: str
    schema: dict[str, Any]
    data: str
    """All that a customer wrote is here, and none of it in the task."""
    answer_tokens: int
    read: Callable[[str], T]
    """Raises Invalid."""
    notes: str = ""
    watch: Callable[[str], None] | None = None
    """Gets the answer so far, each time that it has grown."""
    model: str | None = None
    """In place of the first endpoint's usual one. A fallback has models of its own."""

    @property
    def fingerprint(self) -> str:
        return digest(self.data)[:16]

    def messages(self) -> list[dict[str, str]]:
        # The schema is spelt out, since some servers take none and others fail to enforce it.
        shape = f"Answer with one JSON object that fits this schema, and nothing else.\n{as_json(self.schema)}"
        system = "\n".join(filter(None, (self.task, shape, self.notes)))
        return [{"role": "system", "content": system}, {"role": "user", "content": self.data}]


def object_of(properties: dict[str, Any]) -> dict[str, Any]:
    """A schema that strict mode takes."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parse(answer: str, shape: type[M]) -> M:
    try:
        return shape.model_validate_json(_unwrap(answer))
    except ValidationError as error:
        # Locations are the schema's own keys, so nothing of the answer is quoted.
        keys = dict.fromkeys(str(problem["loc"][0]) for problem in error.errors() if problem["loc"])
        problem = f"has no valid value for {', '.join(keys)}" if keys else "is not a JSON object"
        raise Invalid(f"the model's answer {problem}") from None


def estimate_tokens(text: str) -> int:
    """Three bytes are a Chinese character, or a little less than an English token."""
    return math.ceil(len(text.encode(errors="replace")) / 3)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _unwrap(answer: str) -> str:
    """The answer without leading thoughts or a code fence. Some servers drop the thoughts' opening tag."""
    answer = answer.strip()
    if not answer.startswith(("{", "```")):
        answer = answer.split("</think>", 1)[-1].strip()
    fenced = _FENCED.fullmatch(answer)
    return fenced[1] if fenced else answer
