"""Tidies a policy's raw data before it is validated: values get their listed spelling, and files are inlined."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import product
from typing import Any

from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.policy.schedules import dated_holiday, names_file
from ticketplan.planner.policy.values import Value, match, spell

ReadExamples = Callable[[str], list[tuple[str, str]]]
ReadHolidays = Callable[[str], list[tuple[date, str]]]

CONDITION_KEYS = {"goals": ("when", "want"), "actions": ("needs",), "rules": ("when",), "slas": ("when",)}


def tidy(
    data: dict[str, Any], read_examples: ReadExamples | None, read_holidays: ReadHolidays | None
) -> Iterator[Finding]:
    """Changes `data` in place as it is iterated. Whatever has the wrong shape is left for validation to report."""
    values: dict[str, list[Value]] = {}
    facts = data.get("facts")
    for name, fact in facts.items() if isinstance(facts, dict) else ():
        if not isinstance(fact, dict):
            continue
        listed = fact.get("values") or [False, True]
        if not isinstance(listed, list) or not all(isinstance(value, Value) for value in listed):
            fact.pop("examples", None)
            continue
        values[name] = listed
        for key in ("from", "reset"):
            if isinstance(fact.get(key), str):
                fact[key] = fact[key].lower()
        for key, choices in (("default", listed), ("when_unsure", ["ask", *listed])):
            if key in fact:
                fact[key] = _respell(fact[key], choices)
        if isinstance(fact.get("expr"), bool):
            fact["expr"] = spell(fact["expr"])
        yield from _inline_examples(name, fact, listed, read_examples)
    for section, keys in CONDITION_KEYS.items():
        for entry in _maps(data.get(section)):
            for key in (*keys, "gives"):
                for clause in _maps(entry.get(key)):
                    clause.update({name: _respell(clause[name], values[name]) for name in clause if name in values})
    requests = data["requests"] if isinstance(data.get("requests"), dict) else {}
    for name, key in product(requests, ("examples", "counter_examples")):
        if isinstance(requests[name], dict) and isinstance(requests[name].get(key), str):
            yield from _inline_request_examples(name, key, requests, read_examples)
    calendars = data.get("calendars")
    for name, calendar in calendars.items() if isinstance(calendars, dict) else ():
        if isinstance(calendar, dict) and calendar.get("holidays"):
            yield from _inline_holidays(name, calendar, read_holidays)


def _maps(written: object) -> list[dict[str, Any]]:
    return [item for item in (written if isinstance(written, list) else [written]) if isinstance(item, dict)]


def _respell(written: object, values: list[Value]) -> object:
    if isinstance(written, list):
        return [_respell(item, values) for item in written]
    if isinstance(written, dict):
        return {key: _respell(item, values) for key, item in written.items()}
    value = match(written, values)
    return written if value is None else value


def _inline_examples(
    name: str, fact: dict[str, Any], values: list[Value], read_examples: ReadExamples | None
) -> Iterator[Finding]:
    place: Location = ("facts", name, "examples")
    written = fact.get("examples")
    by_label: dict[str, list[Any]] = {}
    where = f"in the examples of {quoted(name)}"
    if isinstance(written, str):
        fact["examples"], where = {}, f"in {written}"
        if read_examples is None:
            yield place, f"this policy may not name a file ({quoted(written)}). Write the examples into it."
            return
        try:
            rows = read_examples(written)
        except ValueError as error:
            yield place, str(error)
            return
        for text, label in rows:
            by_label.setdefault(label, []).append(text)
    elif isinstance(written, dict):
        by_label = {label: texts if isinstance(texts, list) else [texts] for label, texts in written.items()}
    else:
        return
    fact["examples"] = {}
    for label, texts in by_label.items():
        value = match(label, values)
        if value is None:
            yield (*place, label), unknown("label", label, map(spell, values), where)
        elif any(isinstance(text, dict) for text in texts):
            yield (*place, label), "an example must be text. Put one that contains ': ' in quotes."
        elif kept := [spell(text) if isinstance(text, bool) else text for text in texts if text not in (None, "")]:
            fact["examples"].setdefault(spell(value), []).extend(kept)


def _inline_request_examples(
    name: str, key: str, requests: dict[str, Any], read_examples: ReadExamples | None
) -> Iterator[Finding]:
    """One file can serve all requests: each takes the rows that are labelled with its name, or with true."""
    request, is_own = requests[name], key == "examples"
    place, written, request[key] = ("requests", name, key), request[key], []
    if read_examples is None:
        yield place, f"this policy may not name a file ({quoted(written)}). Write the examples into it, as a list."
        return
    labels: list[Value] = [name, True] if is_own else [*requests, True]
    try:
        request[key] = [text for text, label in read_examples(written) if bool(match(label, labels)) == is_own]
    except ValueError as error:
        yield place, str(error)
    else:
        wanted = quoted(name) if is_own else "as anything but a request"
        yield from [(place, f"no row of {written} is labelled {wanted}")] * (not request[key])


def _inline_holidays(name: str, calendar: dict[str, Any], read_holidays: ReadHolidays | None) -> Iterator[Finding]:
    written = calendar["holidays"] if isinstance(calendar["holidays"], list) else [calendar["holidays"]]
    for index, entry in enumerate(list(written)):
        if not isinstance(entry, str) or not names_file(entry):
            continue
        place: Location = ("calendars", name, "holidays", index)
        if read_holidays is None:
            yield place, f"this policy may not name a file ({quoted(entry)}). Write the dates into it."
            continue
        try:
            # All dates but one go to the end, so that the other entries keep their places, and so their lines.
            written[index], *others = (dated_holiday(*holiday) for holiday in read_holidays(entry))
        except ValueError as error:
            yield place, str(error)
        else:
            written += others
            calendar["holidays"] = written
