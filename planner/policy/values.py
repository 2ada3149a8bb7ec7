"""The values that facts take. Python holds that True == 1 and a policy does not, so compare them here."""

from collections.abc import Iterable, Mapping, Sequence

Value = bool | int | str
Facts = Mapping[str, Value | None]
"""Fact names to values. None, or no entry, is unknown."""

Plausible = Mapping[str, Sequence[Value | None]]
"""The values that remain possible, for the facts that are unsure."""

_TRUTH_WORDS = {"true": True, "yes": True, "y": True, "on": True, "false": False, "no": False, "n": False, "off": False}


def same(one: object, other: object) -> bool:
    return one == other and type(one) is type(other)


def among(value: object, values: Iterable[object]) -> bool:
    for other in values:  # noqa: SIM110 (a generator takes three times as long, for every fact of every step)
        if value == other and type(value) is type(other):
            return True
    return False


def spell(value: object) -> str:
    """A value as a policy writes it."""
    if value is None:
        return "unknown"
    return str(value).lower() if isinstance(value, bool) else str(value)


def match(written: object, values: Sequence[Value]) -> Value | None:
    """The listed value that a person meant: letter case and quotes do not matter, and yes and no are booleans."""
    if not isinstance(written, Value):
        return None
    if among(written, values):
        return written
    text = spell(written).strip().casefold()
    for value in values:
        if spell(value).casefold() == text:
            return value
    truth = _TRUTH_WORDS.get(text)
    return truth if among(truth, values) else None
