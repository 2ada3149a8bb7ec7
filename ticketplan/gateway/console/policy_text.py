"""A stored policy as text to edit. Its examples would be most of that, so a line stands for them."""

import io
import json
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from ticketplan.planner.policy.calendar_checks import as_written
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import spell

_KEPT = "published/"
_OF_A_REQUEST = ("examples", "counter_examples")
_LINE = 100


def text_of(policy: Policy) -> str:
    document = as_written(policy)
    for name, fact in document.get("facts", {}).items():
        if "examples" in fact:
            fact["examples"] = _KEPT + name
    for name, request in document.get("requests", {}).items():
        request |= {key: f"{_KEPT}{name}/{key}" for key in _OF_A_REQUEST if request.get(key)}
    yaml, stream = YAML(pure=True), io.StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump({key: _compact(value, 0) for key, value in document.items()}, stream)
    return stream.getvalue()


def kept_examples(policy: Policy, name: str) -> list[tuple[str, str]]:
    """Stands in for reading a file. Raises ValueError."""
    request, _, key = name.removeprefix(_KEPT).rpartition("/")
    if name.startswith(_KEPT) and request in policy.requests and key in _OF_A_REQUEST:
        return [(text, spell(key == "examples")) for text in getattr(policy.requests[request], key)]
    fact = policy.facts.get(name.removeprefix(_KEPT)) if name.startswith(_KEPT) else None
    if fact is None:
        raise ValueError(
            f"a policy cannot name a file here ('{name}'). Write the examples into it, or keep those in force with "
            f"'{_KEPT}FACT' or '{_KEPT}REQUEST/examples'."
        )
    return [(text, spell(label)) for text, label in fact.labelled()]


def _compact(data: Any, depth: int) -> Any:
    """What is short goes on one line."""
    if isinstance(data, dict):
        node: Any = CommentedMap((key, _compact(value, depth + 1)) for key, value in data.items())
    elif isinstance(data, list):
        node = CommentedSeq(_compact(value, depth + 1) for value in data)
    else:
        return data
    if depth and len(json.dumps(data)) <= _LINE:
        node.fa.set_flow_style()
    return node
