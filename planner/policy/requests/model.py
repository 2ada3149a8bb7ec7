"""A request as its author writes it."""

import hashlib
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.retries import USUAL_TIMEOUT, Retry, Timeout
from ticketplan.planner.policy.sections import OneOrMore, Section, Written, refuse_bare
from ticketplan.planner.policy.specialists import Word
from ticketplan.planner.policy.steps import Approval, Do, Once
from ticketplan.planner.policy.texts import Text
from ticketplan.planner.policy.values import Value, spell

FOUND_BY_CODE = ("money", "number", "date", "email", "phone")


def _spell_truth(written: object) -> object:
    return spell(written) if isinstance(written, bool) else written


def _as_list(written: object) -> object:
    return [written] if isinstance(written, dict) else written


Expression = Annotated[str, Field(min_length=1), BeforeValidator(_spell_truth, json_schema_input_type=str | bool)]


class Wanted(Section):
    """One thing to collect from the customer. It takes one of `choose`, `values`, `pattern` and `type`."""

    ask: Text = Field(description="The question.")
    describe: str = Field("", description="What it is, in your own words.")
    choose: Expression | None = Field(None, description="An expression that gives the list to choose from.")
    label: Text | None = Field(None, description="How each `option` is shown, and so what the customer can call it.")
    id: Expression | None = Field(None, description="What tells an `option` from the others. By default, its `id`.")
    none: Text | None = Field(None, description="What ends the request if the list is empty. Without it, staff do.")
    values: Annotated[tuple[Written, ...], Field(min_length=1, max_length=100)] | None = Field(
        None, description="A fixed list to choose from."
    )
    labels: dict[str, Text] = Field(default_factory=dict, description="How each of the `values` is shown.")
    examples: dict[str, Annotated[tuple[str, ...], OneOrMore]] = Field(
        default_factory=dict, description="Texts by value, for a model to learn the `values` from."
    )
    pattern: str | None = Field(None, min_length=1, max_length=2000, description="A regular expression.")
    type: Literal["money", "number", "date", "email", "phone", "yes_no", "text", "attachment"] | None = Field(
        None, description="The type of a value that the customer gives."
    )
    prefer: Literal["past", "future"] | None = Field(None, description="Which Friday a date such as Friday is.")
    many: bool = Field(False, description="The answer is a list of one or more.")
    for_each: Expression | None = Field(None, description="A list. There is one answer for each `item` of it.")

    @model_validator(mode="before")
    @classmethod
    def _is_spelled_out(cls, written: object) -> object:
        if isinstance(written, dict) and isinstance(written.get("choose"), list):
            raise ValueError("has a list under 'choose', which takes an expression. Write a fixed list under 'values'")
        return refuse_bare(written, "must be a map with its question, such as {type: date, ask: 'On which day?'}")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if len({spell(value) for value in self.values or ()}) < len(self.values or ()):
            raise ValueError("has one of its 'values' twice")
        if sum(one is not None for one in (self.choose, self.values, self.pattern, self.type)) != 1:
            raise ValueError("needs exactly one of 'choose', 'values', 'pattern' and 'type'")
        fitting = {"label": self.choose, "id": self.choose, "none": self.choose, "prefer": self.type == "date"}
        fitting |= {"labels": bool(self.values), "examples": bool(self.values)}
        fitting |= {"many": self.type not in ("yes_no", "text")}
        if odd := [key for key, fits in fitting.items() if getattr(self, key) and not fits]:
            raise ValueError(f"takes no '{odd[0]}' beside '{self.kind}'")
        return self

    @property
    def kind(self) -> str:
        return self.type or ("choose" if self.choose else "values" if self.values else "pattern")

    @property
    def is_choice(self) -> bool:
        return self.kind in ("choose", "values")

    @property
    def detail(self) -> str | None:
        """The name under which the NLP service finds it. Requests that want the same share one."""
        if self.pattern:
            return f"(pattern {self.pattern})"
        return f"({' '.join(filter(None, (self.type, self.prefer)))})" if self.type in FOUND_BY_CODE else None

    @property
    def signature(self) -> str:
        """An answer that was given under another signature is none."""
        return f"{self.detail or self.kind}{'s' * self.many}"

    def label_of(self, value: Value) -> Text:
        return self.labels.get(spell(value), spell(value).replace("_", " "))


class LookUp(Section):
    """A read that may name the request's answers."""

    name: Word = Field(description="The request reads its answer as `results.NAME`.")
    describe: str = Field("", description="What it is for, in your own words.")
    do: Do = None
    fresh_for: Duration | None = Field(None, description="How long its result counts.")
    timeout: Timeout = Field(USUAL_TIMEOUT, description="The time limit of a whole call, at most 10m.")
    retry: Retry = Field(Retry(), description="How a call is tried again.")


class Requirement(Section):
    """What must hold. It is checked as soon as what it names is known, and again just before `do`."""

    that: Expression = Field(description="An expression that must be true.")
    otherwise: Text | None = Field(None, alias="else", description="What the customer is told if it is false.")
    hand_off: bool = Field(False, description="A person then takes the request, as they do if there is no `else`.")

    @model_validator(mode="before")
    @classmethod
    def _is_spelled_out(cls, written: object) -> object:
        return refuse_bare(written, "must be a map such as {that: EXPRESSION, else: 'What the customer is told.'}")


class RequestApproval(Approval):
    """A person must agree, after the customer has."""

    when: Expression | None = Field(None, description="It is needed unless this expression is false.")

    @model_validator(mode="before")
    @classmethod
    def _is_spelled_out(cls, written: object) -> object:
        return refuse_bare(written, "must be a map such as {role: lead}, or {} for any user")


class StepNames(Section):
    """The names of a request's steps, for controls, metrics and the audit log."""

    do: Word | None = Field(None, description="By default, the request's name.")
    approved: Word | None = Field(None, description="For `do` when the approval's `when` holds.")
    reply: Word | None = Field(None, description="For the step that tells the result.")


class Request(Section):
    """One thing that a customer can ask for. The order of its parts follows from what each of them names."""

    never_empty = ("approval", "confirm", "require")

    describe: Text = Field(description="What the customer wants, to follow 'Would you like to'.")
    examples: tuple[str, ...] = Field((), description="Texts that ask for it, or a CSV file that labels them so.")
    counter_examples: tuple[str, ...] = Field(
        (), description="Lookalikes that ask for no request, or a CSV file that labels them as none of the requests."
    )
    collect: dict[Word, Wanted] = Field(default_factory=dict, max_length=30, description="What to ask for, by name.")
    look_up: tuple[LookUp, ...] = Field((), max_length=30, description="Reads that name the request's answers.")
    require: Annotated[tuple[Requirement, ...], BeforeValidator(_as_list)] = Field(
        (), max_length=30, description="What must hold."
    )
    confirm: Text | None = Field(None, description="Shows what will be done. Only a plain yes lets `do` run.")
    approval: RequestApproval | None = Field(None, description="Who must agree before `do` runs.")
    once: Once = Field(None, description="A key that is taken once across all requests and tickets.")
    do: Do = None
    timeout: Timeout = Field(USUAL_TIMEOUT, description="The time limit of a whole call, at most 10m.")
    retry: Retry = Field(Retry(), description="How a call is tried again.")
    reply: Text | None = Field(None, description="What the customer is told at the end.")
    status: Literal["open", "pending", "solved"] = Field(
        "solved", description="The ticket's status after that reply, if nothing else is open."
    )
    hand_off: bool = Field(False, description="A person takes over once all is collected and done.")
    names: StepNames = Field(StepNames(), description="Other names for its steps.")

    @field_validator("confirm", mode="before")
    @classmethod
    def _is_a_text(cls, written: object) -> object:
        if isinstance(written, bool):
            raise ValueError("must be the text that shows what will be done and asks for a yes. For none, leave it out")
        return written

    @field_validator("look_up", mode="before", json_schema_input_type=tuple[LookUp, ...] | dict[str, dict[str, Any]])
    @classmethod
    def _by_name(cls, written: object) -> object:
        if not isinstance(written, dict) or not all(isinstance(one, dict) for one in written.values()):
            return _as_list(written)
        return [{"name": name} | (one if "do" in one else {"do": one}) for name, one in written.items()]

    @cached_property
    def definition(self) -> str:
        """A hash of all that decides what is done. A yes is bound to it."""
        written = self.model_dump_json(by_alias=True, exclude={"examples", "counter_examples"}, exclude_defaults=True)
        return hashlib.sha256(written.encode()).hexdigest()

    @model_validator(mode="after")
    def _comes_to_something(self) -> Self:
        if not (self.do or self.reply or self.hand_off):
            raise ValueError("needs a 'do', a 'reply' or 'hand_off: true'")
        if not self.do and (idle := [key for key in ("approval", "once") if getattr(self, key)]):
            raise ValueError(f"has '{idle[0]}', which needs a 'do'")
        return self
