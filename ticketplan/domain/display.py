"""Text that is fit to show to a person, in a terminal or on a page."""

import json
import re
from typing import Any

# Control characters and changes of direction, with which a customer's text could pass for another.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(text).replace("\r\n", "\n"))


def excerpt(text: object, length: int) -> str:
    line = printable(" ".join(str(text).split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def call_in_words(arguments: Any) -> str:
    """All of it, since someone may approve it on the strength of this."""
    if isinstance(arguments, dict) and {"method", "path", "headers", "json"} <= arguments.keys():
        parts = (json.dumps(part, ensure_ascii=False) for part in (arguments["headers"] or None, arguments["json"]))
        return " ".join([arguments["method"], arguments["path"], *(part for part in parts if part != "null")])
    return json.dumps(arguments, ensure_ascii=False)


def count(number: int, thing: str, things: str | None = None) -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"
