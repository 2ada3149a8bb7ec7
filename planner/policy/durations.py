"""Lengths of time as a policy writes them: 500ms, 90s, 10m, 4h, 7d, 1h30m."""

import re
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

_MILLISECONDS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_PART = r"([0-9]{1,12}(?:\.[0-9]{1,6})?) *([mM][sS]|[wdhmsWDHMS]) *"
_PATTERN = f"^ *(?:{_PART})+$"
_LONGEST_DAYS = 3650


def parse_duration(written: object) -> timedelta:
    """Raises ValueError unless this is a length of time between a millisecond and ten years."""
    if isinstance(written, timedelta):
        written = format_duration(written)
    if not isinstance(written, str) or len(written) > 60 or not re.match(_PATTERN, written):
        raise ValueError("must be a length of time with its unit, such as 500ms, 90s, 10m, 4h, 7d or 1h30m")
    total = _milliseconds(written, _MILLISECONDS)
    if not 0 < total <= _LONGEST_DAYS * _MILLISECONDS["d"]:
        raise ValueError(f"must be between 1ms and {_LONGEST_DAYS}d")
    return timedelta(milliseconds=total)


def total_of(written: str, units: Mapping[str, timedelta]) -> timedelta:
    """The sum of its parts, where `units` gives some of them another length."""
    lengths = _MILLISECONDS | {unit: length / timedelta(milliseconds=1) for unit, length in units.items()}
    return timedelta(milliseconds=_milliseconds(written, lengths))


def _milliseconds(written: str, lengths: Mapping[str, float]) -> int:
    return round(sum(float(count) * lengths[unit.lower()] for count, unit in re.findall(_PART, written)))


def format_hours(duration: timedelta) -> str:
    """For working time, in which `1d` would be read as one working day."""
    hours, rest = divmod(duration, timedelta(hours=1))
    return (f"{hours}h" if hours else "") + (format_duration(rest) if rest else "")


def format_duration(duration: timedelta) -> str:
    left = duration // timedelta(milliseconds=1)
    text = ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, left = divmod(left, _MILLISECONDS[unit])
        if count:
            text += f"{count}{unit}"
    return text or "0s"


Duration = Annotated[
    timedelta,
    PlainValidator(parse_duration),
    PlainSerializer(format_duration),
    WithJsonSchema({"type": "string", "pattern": _PATTERN, "examples": ["90s", "10m", "4h", "7d"]}),
]
