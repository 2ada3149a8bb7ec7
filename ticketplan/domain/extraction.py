"""What the NLP service is asked to read, and what it answers."""

import hashlib
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from ticketplan.domain.similarity import Embedding

Value = bool | int | str
ValueType = Literal["money", "number", "date", "email", "phone"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Example(_Frozen):
    text: str
    label: Value


class TextFact(_Frozen):
    values: tuple[Value, ...]
    describe: str = ""
    default: Value | None = None
    examples: tuple[Example, ...] = ()


class TextDetail(_Frozen):
    pattern: str | None = None
    describe: str = ""
    type: ValueType | None = Field(None, exclude_if=lambda type: type is None)
    prefer: Literal["past", "future"] | None = Field(None, exclude_if=lambda prefer: prefer is None)
    many: bool = Field(False, exclude_if=lambda many: not many)


class Meaning(_Frozen):
    describe: str = ""
    examples: tuple[str, ...] = ()


class Dialogue(_Frozen):
    """What a customer can ask for. With no requests, only the language is read."""

    languages: tuple[str, ...] = ()
    requests: dict[str, Meaning] = {}
    values: dict[str, dict[str, Meaning]] = {}
    """By "request.answer", then by value: the fixed lists, such as the reasons for a return."""
    counter_examples: tuple[str, ...] = Field((), exclude_if=lambda texts: not texts)
    """Texts that ask for none of the requests."""


class Questions(_Frozen):
    """The part of a policy that concerns reading. It is all that the NLP service learns of the policy."""

    facts: dict[str, TextFact] = {}
    details: dict[str, TextDetail] = {}
    timezone: str = Field("UTC", exclude_if=lambda timezone: timezone == "UTC")
    dialogue: Dialogue | None = Field(None, exclude_if=lambda dialogue: dialogue is None)

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class Reading(_Frozen):
    """One text fact. `plausible` holds `value`; with more than that one, the model is unsure."""

    value: Value
    confidence: float = Field(ge=0, le=1)
    plausible: tuple[Value, ...] = Field(min_length=1)


class Usage(_Frozen):
    """What a model spent on one text."""

    input_tokens: int = Field(0, ge=0)
    output_tokens: int = Field(0, ge=0)
    milliseconds: int = Field(0, ge=0)
    estimated: bool = Field(False, exclude_if=lambda estimated: not estimated)
    """The endpoint did not say, so the tokens were counted from the text's length."""

    def plus(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            milliseconds=self.milliseconds + other.milliseconds,
            estimated=self.estimated or other.estimated,
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class Found(_Frozen):
    """One mention of a detail. Its words are `text[start:end]`."""

    start: int
    end: int
    values: tuple[JsonValue, ...] = Field(min_length=1)
    """What the words mean. With more than one, they are ambiguous."""
    denied: bool = False
    """The customer says that it is not this one."""
    bare: bool = Field(False, exclude_if=lambda bare: not bare)
    """A number with no sign of being money, such as "20". It is an amount only as the answer to a question."""


OTHER = "(other)"
"""The clause wants something, or reports a trouble, that no request covers."""
NOTHING = "(nothing)"
"""The clause wants nothing: it is an answer, background, courtesy, or a wish that is negated."""
PERSON = "(person)"
WITHDRAW = "(withdraw)"


class Clause(_Frozen):
    """A span of the text that holds at most one wish."""

    start: int
    end: int
    plausible: tuple[str, ...] = Field(min_length=1)
    """Names of requests, or the four above, likeliest first. With one entry, the model is sure."""


class Utterance(_Frozen):
    """What one text says in a dialogue."""

    language: str | None = None
    """None where the text does not show it, as with "ok", an order number or an address."""
    clauses: tuple[Clause, ...] = ()
    values: dict[str, str] = {}
    """By "request.answer", the value of a fixed list that the text surely states."""


def spelled(value: JsonValue) -> str:
    """A detail's value as staff see it, such as "20.00 EUR"."""
    if isinstance(value, list):
        return ", ".join(map(spelled, value))
    if isinstance(value, dict):
        return f"{value['value']} {value.get('currency', '')}".strip()
    return str(value)


class Extraction(_Frozen):
    """What one text says."""

    facts: dict[str, Reading]
    details: dict[str, tuple[str, ...]] = {}
    """The distinct words of each detail that was found and is not denied."""
    found: dict[str, tuple[Found, ...]] = Field({}, exclude_if=lambda found: not found)
    """Every mention of each detail, in the order of the text."""
    model: str
    embedding: Embedding | None = None
    usage: Usage | None = None
    evidence: dict[str, str] = {}
    """By fact, the sentence that its value rests on. Only when asked for."""
    utterance: Utterance | None = Field(None, exclude_if=lambda utterance: utterance is None)
    """Only where the questions have a dialogue."""
