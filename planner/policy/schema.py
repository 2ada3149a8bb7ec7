"""A JSON Schema of the policy file, for editors. It knows shapes; only `parse_policy` checks the names."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core import core_schema

from ticketplan.planner.policy.manners import Manners
from ticketplan.planner.policy.model import Action, Fact, Policy
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.sections import Section
from ticketplan.planner.policy.specialists import TOOL_KINDS, Slot

Schema = dict[str, Any]

_TEXT: Schema = {"type": ["string", "number", "boolean", "null"]}
_TEXTS: list[Schema] = [{"type": "string"}, {"type": "array", "items": _TEXT}]
_TRUTH_WORD: Schema = {"type": "string", "pattern": "^([yY]([eE][sS])?|[nN][oO]?|[tT]rue|[fF]alse|[oO]n|[oO]ff)$"}


def json_schema(kinds: Mapping[str, type[BaseModel]]) -> Schema:
    """`kinds` has the model of each kind's arguments, as for `parse_policy`."""
    models: list[type[BaseModel]] = [Policy, Action, *kinds.values()]
    references, shared = models_json_schema([(model, "validation") for model in models], schema_generator=_AsTyped)
    definitions = shared["$defs"]
    policy, action = (references[model, "validation"]["$ref"].rpartition("/")[2] for model in (Policy, Action))
    arguments: Schema = {kind: references[model, "validation"] for kind, model in kinds.items()}
    definitions[action]["properties"]["do"] = {
        "description": "What the step does: one kind, with its arguments.",
        "type": ["object", "null"],
        "properties": arguments,
        "additionalProperties": False,
        "maxProperties": 1,
    }
    for name in ("Request", "LookUp"):
        definitions[name]["properties"]["do"] = definitions[action]["properties"]["do"]
    tools = {kind: arguments[kind] for kind in TOOL_KINDS}
    definitions["Tool"]["properties"]["do"] = definitions[action]["properties"]["do"] | {"properties": tools}
    root = definitions.pop(policy)
    return {"$schema": _AsTyped.schema_dialect, **root, "title": "Ticketplan policy", "$defs": definitions}


class _AsTyped(GenerateJsonSchema):
    """Describes what the parser accepts, which is more than the models hold once it has tidied the file."""

    def model_schema(self, schema: core_schema.ModelSchema) -> Schema:
        result, model = super().model_schema(schema), schema["cls"]
        if not issubclass(model, Section):
            return result
        properties = result["properties"]
        if model is Fact:
            texts = {"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]}
            either = [{"type": "string"}, {"type": "object", "additionalProperties": texts}]
            properties["examples"] = {"description": properties["examples"]["description"], "anyOf": either}
            properties["expr"]["anyOf"].append({"type": "boolean"})
        if model is Request:
            properties["examples"] = {"description": properties["examples"]["description"], "anyOf": _TEXTS}
        for key, field in properties.items():
            notes = {note: field.pop(note) for note in ("title", "description", "default") if note in field}
            forms: list[Schema] = [form for form in field.get("anyOf", [field]) if form != {"type": "null"}]
            if any(form.get("type") == "string" and not {"enum", "const", "pattern"} & set(form) for form in forms):
                forms.append({"type": "number"})
            if forms == [{"type": "boolean"}]:
                forms.append(_TRUTH_WORD)
            if key not in result.get("required", ()) and key not in model.never_empty:
                forms.append({"type": "null"})
            properties[key] = notes | (forms[0] if len(forms) == 1 else {"anyOf": forms})
        if model is Manners:
            return {"anyOf": [result, {"type": "boolean"}]}
        if model is Slot:
            return {"anyOf": [result, properties["type"], properties["values"]]}
        return result
