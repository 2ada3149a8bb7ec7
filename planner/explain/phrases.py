"""Facts and lists as parts of plain sentences."""

from collections.abc import Iterable, Mapping, Sequence

from ticketplan.planner.policy.values import Facts, Value, spell


def listing(items: Iterable[str], joint: str = "and") -> str:
    *first, last = list(items) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def named(names: Iterable[str]) -> str:
    return listing(f"'{name}'" for name in names)


def stating(facts: Facts, names: Iterable[str] | None = None) -> str:
    """Such as "tier is free and late is unknown"."""
    return listing(f"{name} is {spell(facts.get(name))}" for name in (facts if names is None else names))


def stating_any(facts: Mapping[str, Sequence[Value | None]]) -> str:
    return listing(f"{name} is {_any_of(values)}" for name, values in facts.items())


def _any_of(values: Sequence[Value | None]) -> str:
    words = [spell(value) for value in values]
    return " or ".join(words) if len(words) <= 2 else f"one of ({', '.join(words)})"


def number(cost: float) -> str:
    return f"{cost:.10g}"


def sequence(steps: Iterable[str]) -> str:
    return ", then ".join(f"'{step}'" for step in steps)
