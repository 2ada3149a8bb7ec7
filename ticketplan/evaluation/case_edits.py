"""Adds cases to a file, and notes reviews in it. Its comments stay as they are."""

import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from itertools import count
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from ticketplan.domain.errors import UsageError

_NOTES = {
    "expect": "what the agent did; put right what was wrong",
    "ground_truth": "what a right reply says; the case waits until this is filled in",
}
_FITS_A_BLOCK = re.compile(r"\S[^\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]*")


def has_cases(text: str) -> bool:
    """False for a file that is only begun."""
    with suppress(UsageError):
        document = _loaded(text) or {}
        return not isinstance(document, dict) or bool(document.get("cases"))
    return True


def with_cases(text: str, cases: Sequence[dict[str, Any]], prefix: str) -> tuple[str, list[str]]:
    """Gives the new text and the new ids. A ticket's own id would lead back to its customer."""
    text = text if _loaded(text) else f"{text.rstrip()}\ncases:\n".lstrip()
    document = _loaded(text)
    listed = document["cases"] = document.get("cases") or CommentedSeq()
    taken = {str(case.get("id")) for case in listed}
    free = (name for number in count(1) if (name := f"{prefix}-{number}") not in taken)
    ids = [next(free) for _ in cases]
    for name, case in zip(ids, cases, strict=True):
        written = CommentedMap({"id": name} | _readable(case))
        for key in _NOTES.keys() & case.keys():
            written.yaml_add_eol_comment(_NOTES[key], key, column=0)
        listed.append(written)
    return dumped(document, text), ids


def with_reviews(text: str, hints: Mapping[str, Sequence[str]], day: date, by: str | None) -> str:
    """`hints` has, for each reviewed case, its articles with their versions."""
    document = _loaded(text)
    for case in document["cases"]:
        if (name := str(case["id"])) in hints:
            # In place, and new keys before the old: a comment hangs on whatever stands above it.
            if isinstance(written := case.get("articles"), CommentedSeq) and not written.anchor.value:
                for at, hint in enumerate(hints[name]):
                    written[at] = hint
            elif hints[name]:
                case["articles"] = hints[name][0] if isinstance(written, str) else _readable(list(hints[name]))
            # A date of its own for each, or YAML would write an alias.
            for key, value in {"reviewed": day.replace(), "labelled_by": by}.items():
                if value and key in dict(case.non_merged_items()):
                    case[key] = value
                elif value:
                    case.insert(min(1, len(list(case.non_merged_items())) - 1), key, value)
    return dumped(document, text)


def dumped(document: Any, like: str = "") -> str:
    yaml, stream = _yaml(), io.StringIO()
    if re.search(r"^cases:.*\n(?:\s*(?:#.*)?\n)*- ", like, re.MULTILINE):
        yaml.indent(mapping=2, sequence=2, offset=0)
    try:
        yaml.dump(document if like or isinstance(document, CommentedMap) else _readable(document), stream)
    except RecursionError:
        raise UsageError("The ticket's records are nested too deeply to write as a case.") from None
    text = stream.getvalue().removesuffix("\n") + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in like else text


def _readable(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _readable(value) for key, value in data.items()}
    if isinstance(data, list):
        items = CommentedSeq(map(_readable, data))
        if all(isinstance(item, str) and len(item) < 60 for item in data):
            items.fa.set_flow_style()
        return items
    is_block = isinstance(data, str) and "\n" in data and _FITS_A_BLOCK.fullmatch(data)
    return LiteralScalarString(data) if is_block else data


def _loaded(text: str) -> Any:
    try:
        return _yaml().load(text)
    except (YAMLError, ValueError) as error:
        raise UsageError(f"The file cannot be edited ({error}). Put a date that is none in quotes.") from None


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
