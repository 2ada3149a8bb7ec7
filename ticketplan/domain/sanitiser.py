"""Makes outside data storable. Postgres refuses NUL, lone surrogates and NaN."""

import math
import re
from typing import Any

MAX_DEPTH = 32

# NUL, which UTF-16 also has, and the starts of a surrogate, each as it is and escaped.
_MARKS = (b"\0", b"\\u0000", b"\xed", b"\\ud", b"\\uD", b"NaN", b"Infinity")
_LARGE_NUMBER = re.compile(rb"[:,\[]\s*-?(?:[0-9.]++[eE]|[0-9]{300})")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_plainly_clean(raw: bytes) -> bool:
    """Whether JSON with these bytes cannot need `clean_json`. A false alarm only costs time."""
    shallow = raw.count(b"{") + raw.count(b"[") < MAX_DEPTH
    return shallow and not any(mark in raw for mark in _MARKS) and not _LARGE_NUMBER.search(raw)


def clean_text(text: str) -> str:
    """Drop NUL, and put U+FFFD in place of each lone surrogate."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def clean_json(value: Any, _depth: int = 0) -> Any:
    """Clean every key and string of parsed JSON. Raises ValueError past MAX_DEPTH."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict | list) and _depth >= MAX_DEPTH:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {clean_text(key): clean_json(item, _depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [clean_json(item, _depth + 1) for item in value]
    return value


def with_whole_numbers(value: Any) -> Any:
    """Protobuf has only doubles, and an order's number must not show as 123456.0."""
    if isinstance(value, dict):
        return {name: with_whole_numbers(one) for name, one in value.items()}
    if isinstance(value, list):
        return [with_whole_numbers(one) for one in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value
