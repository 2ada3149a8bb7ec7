"""What every part of a policy has in common."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from ticketplan.planner.policy.values import Value

VALUE_SCHEMA = {"type": ["boolean", "integer", "string"]}
# Not `isprintable`, which refuses the joiners that emoji and Persian need.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    never_empty: ClassVar[tuple[str, ...]] = ()
    """Keys that it would be dangerous to read as absent when they are left empty."""

    @model_validator(mode="before")
    @classmethod
    def _treat_empty_keys_as_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for key in cls.never_empty:
            if key in data and data[key] is None:
                defaults = f", write {key}: {{}} for the defaults," * (key not in ("confirm", "require"))
                raise ValueError(f"has an empty '{key}': fill it in{defaults} or remove it")
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in known}


def refuse_bare(written: object, advice: str) -> object:
    """For a section that people try to write as one word or one line."""
    if isinstance(written, str | bool):
        raise ValueError(advice)
    return written


def check_value(written: object) -> Value:
    if isinstance(written, Value) and written != "":
        return written
    raise ValueError("must be a word, a whole number, true or false (put anything else in quotes)")


def _check_name(name: str) -> str:
    if not 0 < len(name) <= 100 or _CONTROL.search(name) or name != name.strip():
        raise ValueError("must be a name of 1 to 100 characters on one line, with no space at either end")
    return name


def _refuse_booleans(written: object) -> object:
    if isinstance(written, bool):
        raise ValueError("must be a number")
    return written


def _as_list(written: object) -> object:
    return written if isinstance(written, list | tuple | dict) else [written]


NotBoolean = BeforeValidator(_refuse_booleans)
OneOrMore = BeforeValidator(_as_list, json_schema_input_type=str | list[str])
Count = Annotated[int, Field(ge=1, le=1000), NotBoolean]
Name = Annotated[str, AfterValidator(_check_name)]
Written = Annotated[Value, PlainValidator(check_value), WithJsonSchema(VALUE_SCHEMA)]
