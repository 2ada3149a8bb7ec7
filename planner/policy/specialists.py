"""Specialists as a policy declares them: a model that may look things up, and must return a typed result."""

import math
import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.retries import USUAL_TIMEOUT, Retry, Timeout
from ticketplan.planner.policy.sections import NotBoolean, OneOrMore, Section, Written
from ticketplan.planner.policy.values import among, spell

TOOL_KINDS = ("search", "http", "sql", "mcp")
PLAN_TOOLS = ("create_plan", "activate_subtask", "finish_subtask", "add_subtask", "abandon_subtask", "finish_plan")
OWN_TOOLS = (*PLAN_TOOLS, "delegate", "finish")
OWN_FIELDS = ("status", "progress")

# llama.cpp cannot make a grammar for 2,000 or more.
LONGEST_TEXT = 1500
LONGEST_LIST = 20

_JSON_TYPES = {"text": "string", "integer": "integer", "number": "number", "boolean": "boolean"}
_SYNONYMS = {"string": "text", "int": "integer", "float": "number", "bool": "boolean"}


def _check_word(word: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", word):
        raise ValueError("must be up to 64 letters, digits and underscores, starting with a letter")
    return word


Word = Annotated[str, AfterValidator(_check_word)]


class Slot(Section):
    """A value that the model must give."""

    type: Literal["text", "integer", "number", "boolean"] = Field("text", description="The kind of value.")
    values: tuple[Written, ...] = Field((), max_length=200, description="One of these, in place of a type.")
    many: bool = Field(False, description="A list of them.")
    longest: Annotated[int, Field(ge=1, le=LONGEST_TEXT, description="Characters of a text."), NotBoolean] = 500
    describe: str = Field("", description="What it means. The model reads this.")

    @model_validator(mode="before")
    @classmethod
    def _type_or_values_alone(cls, written: Any) -> Any:
        if isinstance(written, str):
            return {"type": _SYNONYMS.get(written.lower(), written.lower())}
        if written in ([name] for name in (*_JSON_TYPES, *_SYNONYMS)):
            raise ValueError(f"would allow only that word. For a list, write {{type: {written[0]}, many: true}}")
        return {"values": written} if isinstance(written, list) else written

    def json_schema(self) -> dict[str, Any]:
        one: dict[str, Any] = {"enum": list(self.values)} if self.values else {"type": _JSON_TYPES[self.type]}
        one |= {"maxLength": self.longest} if one.get("type") == "string" else {}
        whole = {"type": "array", "items": one, "maxItems": LONGEST_LIST} if self.many else one
        return whole | ({"description": self.describe} if self.describe else {})

    def admits(self, given: Any) -> bool:
        if self.many:
            return isinstance(given, list) and len(given) <= LONGEST_LIST and all(map(self._admits_one, given))
        return self._admits_one(given)

    @property
    def choices(self) -> float:
        return math.inf if self.many else len(self.values) or (2 if self.type == "boolean" else math.inf)

    @property
    def in_words(self) -> str:
        types = {"text": f"a text of up to {self.longest} characters", "integer": "a whole number"}
        types |= {"number": "a number", "boolean": "true or false"}
        one = f"one of {', '.join(map(spell, self.values))}" if self.values else types[self.type]
        return f"a list of up to {LONGEST_LIST}, each {one}" if self.many else one

    def _admits_one(self, given: Any) -> bool:
        if self.values:
            return among(given, self.values)
        if self.type == "text":
            return isinstance(given, str) and len(given) <= self.longest
        if self.type == "boolean" or isinstance(given, bool):
            return self.type == "boolean" and isinstance(given, bool)
        return isinstance(given, int) or (self.type == "number" and isinstance(given, float) and math.isfinite(given))


Slots = dict[Word, Slot]


class Tool(Section):
    """A look-up that a specialist may make."""

    describe: str = Field("", description="What it looks up. The model reads this.")
    parameters: Slots = Field(default_factory=dict, max_length=20, description="Templates see them as `args`.")
    do: dict[str, Any]
    timeout: Timeout = Field(USUAL_TIMEOUT, description="The time limit of a whole call, at most 10m.")
    retry: Retry = Field(Retry(attempts=3), description="How it is tried again. Without this key, 3 attempts.")

    @field_validator("do")
    @classmethod
    def _has_one_kind(cls, do: dict[str, Any]) -> dict[str, Any]:
        if len(do) != 1:
            raise ValueError(f"takes one of {', '.join(TOOL_KINDS)}")
        if (kind := next(iter(do))) not in TOOL_KINDS:
            raise ValueError(unknown("kind of tool", kind, TOOL_KINDS))
        return do

    @property
    def kind(self) -> str:
        return next(iter(self.do))

    @property
    def arguments(self) -> Any:
        return self.do[self.kind]

    @property
    def slots(self) -> Slots:
        return {"query": Slot()} if self.kind == "search" and not self.parameters else self.parameters


class Limits(Section):
    """Reaching one ends the specialist, with its progress so far."""

    turns: Annotated[int, Field(ge=1, le=200), NotBoolean] = Field(20, description="How many turns the model gets.")
    tokens: Annotated[int, Field(ge=1, le=10**7, description="With those it calls."), NotBoolean] = 100_000
    time: Duration = Field(timedelta(minutes=5), description="How long it may take in all.")
    depth: Annotated[int, Field(ge=0, le=3, description="Levels of specialists below it."), NotBoolean] = 1


class Specialist(Section):
    """A model that investigates with read-only tools. A `delegate` action runs it."""

    describe: str = Field("", description="What it is for. A specialist that may call it reads this.")
    prompt: str = Field(min_length=1, max_length=20_000, description="Its instructions. This is not a template.")
    model: str | None = Field(None, min_length=1, max_length=200, description="By default, the endpoint's usual one.")
    tools: dict[Word, Tool] = Field(
        default_factory=dict, max_length=30, description="The look-ups that it may make, by name."
    )
    calls: Annotated[tuple[Word, ...], OneOrMore] = Field((), description="The specialists that it may call.")
    plan: bool = Field(False, description="It must write a plan, and work it one subtask at a time.")
    returns: Slots = Field(min_length=1, max_length=30, description="The fields of its result, by name.")
    limits: Limits = Field(Limits(), description="When it is stopped.")

    @model_validator(mode="after")
    def _leaves_our_names_alone(self) -> Self:
        for noun, names, ours in (("tool", self.tools, OWN_TOOLS), ("field", self.returns, OWN_FIELDS)):
            if taken := [name for name in names if name in ours]:
                raise ValueError(f"has a {noun} named '{taken[0]}', which is Ticketplan's own. Give it another name")
        return self


def tasks_of(delegate: Any) -> dict[str, Any]:
    """Each specialist's task, from what stands under `delegate`. That may not have been validated yet."""
    to, task = (delegate.get("to"), delegate.get("task")) if isinstance(delegate, dict) else (None, None)
    if isinstance(to, dict):
        return {name: task if own is None else own for name, own in to.items()}
    return {name: task for name in (to if isinstance(to, list) else [to]) if isinstance(name, str)}
