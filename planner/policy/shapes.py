"""Turns pydantic's errors into sentences about places in a policy."""

import re
from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ticketplan.planner.errors import Finding, Location, nearest, quoted, unknown

_EXPECTED = {
    "model_type": "a map of keys and values",
    "model_attributes_type": "a map of keys and values",
    "dict_type": "a map of keys and values",
    "tuple_type": "a list",
    "list_type": "a list",
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number, such as 2 or 0.5",
}


def shape_findings(error: ValidationError, model: type[BaseModel], data: Any, base: Location = ()) -> list[Finding]:
    """`data` is what `model` refused, and `base` is where it stands in the policy."""
    errors = [
        (_written_part(detail["loc"][:-1] if detail["type"] == "missing" else detail["loc"], data), detail)
        for detail in error.errors(include_url=False)
    ]
    above_others = {place[:length] for place, _ in errors for length in range(len(place))}
    above_others |= {place for place, detail in errors if detail["type"] not in _EXPECTED}
    misspelt = {
        (place[:-1], nearest(place[-1], _keys(model, detail["loc"][:-1]), cutoff=0.6))
        for place, detail in errors[:200]
        if detail["type"] == "extra_forbidden" and place
    }
    findings: list[Finding] = []
    expected: dict[Location, list[str]] = {}
    for place, detail in errors[:200]:
        if detail["type"] in _EXPECTED:
            # A union reports once for each member; the member that got furthest is the one that was meant.
            if place not in above_others:
                expected.setdefault(base + place, []).append(_EXPECTED[detail["type"]])
        elif detail["type"] == "too_short" and detail["input"] and any(other[:-1] == place for other, _ in errors):
            continue
        elif detail["type"] != "missing" or (place, detail["loc"][-1]) not in misspelt:
            findings.append((base + place, _sentence(detail, model, base + place)))
    for place, forms in expected.items():
        findings.append((place, f"{_subject(place)} must be {' or '.join(dict.fromkeys(forms))}"))
    return findings


def _sentence(detail: ErrorDetails, model: type[BaseModel], place: Location) -> str:
    subject, context = _subject(place), detail.get("ctx", {})
    match detail["type"]:
        case "extra_forbidden":
            keys = list(_keys(model, detail["loc"][:-1]))
            where = f"in {_subject(place[:-1])}"
            return unknown("key", detail["loc"][-1], keys, where) if keys else f"unknown key {subject} {where}"
        case "missing":
            return f"{subject} needs the key {quoted(detail['loc'][-1])}"
        case "literal_error" | "enum" if choices := re.findall(r"'([^']*)'", str(context["expected"])):
            return unknown("value", detail["input"], choices, f"for {subject}")
        case "too_long":
            return f"{subject} may have at most {context['max_length']:,} entries"
        case "too_short" | "string_too_short" if context["min_length"] == 1:
            return f"{subject} may not be empty"
        case "value_error" | "assertion_error":
            message = str(context.get("error", detail["msg"]))
            joint = " " if re.match(r"(must|has|needs|takes|gives|may) ", message) else ": "
            return subject + joint + message
    message, replaced = re.subn(r"^(Input|String|Value) should", "must", detail["msg"])
    return f"{subject} {message}" if replaced else f"{subject}: {message}"


def _subject(place: Location) -> str:
    if not place:
        return "the policy"
    if isinstance(place[-1], int):
        return f"entry {place[-1] + 1} of {_subject(place[:-1])}"
    return quoted(place[-1])


def _written_part(loc: Location, data: Any) -> Location:
    """Pydantic's location without the parts that are not in the file, such as the names of a union's members."""
    place = []
    for part in loc:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and part in range(len(data))):
            place.append(part)
            data = data[part]  # type: ignore[index]
    return tuple(place)


def _keys(annotation: Any, loc: Location) -> Iterator[str]:
    """The keys of the model that `loc` leads to."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        yield from _keys(arguments[0], loc)
    elif origin in (Union, UnionType):
        members = [member for member in arguments if member is not type(None)]
        if len(members) > 1 and loc:
            named = [member for member in members if getattr(member, "__name__", None) == loc[0]]
            members, loc = named or members, loc[1:]
        for member in members:
            yield from _keys(member, loc)
    elif arguments:
        for argument in arguments if loc else ():
            yield from _keys(argument, loc[1:])
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        if annotation.__pydantic_root_model__:
            yield from _keys(fields["root"], loc)
        elif not loc:
            yield from fields
        else:
            yield from _keys(fields.get(str(loc[0])), loc[1:])
