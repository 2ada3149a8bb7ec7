"""Turns people's corrections and labelled exports into examples."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.domain.events import Created
from ticketplan.domain.extraction import Example, TextFact, Value
from ticketplan.importers.files import ReadOptions, Rejected, read_file
from ticketplan.nlp.heads.tfidf import plain
from ticketplan.nlp.masking import Mask
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.policy.values import among, match, spell
from ticketplan.store import ticket_history
from ticketplan.store.database import Transaction
from ticketplan.text.keywords import plain as plain_header

MAX_EXAMPLE_CHARACTERS = 10_000

_TAGS = ("tags", "labels")
_LABEL_COLUMNS = ("label", "category", "class", "value")


class Labelled(NamedTuple):
    fact: str
    text: str
    label: Value


def from_corrections(transaction: Transaction, facts: Mapping[str, Fact]) -> Iterator[Labelled]:
    """Each with the text that the person had before them. An erased text teaches nothing."""
    for _, records in groupby(ticket_history.of_corrected(transaction), key=lambda row: row[0]):
        said: list[tuple[str, str]] = []
        standing: dict[tuple[str, int], Labelled] = {}
        for _, kind, data, content in records:
            if kind == "event":
                if _is_customers_text(data):
                    said = sorted([*said, (data["at"], _text(content or {}))])
            elif (name := data["fact"]) in facts and said:
                if data["withdrawn"]:
                    standing.pop(max((key for key in standing if key[0] == name), default=("", 0)), None)
                elif among(data["after"], facts[name].values):
                    # A sticky fact may rest on any of the messages so far.
                    texts = [text for _, text in (said if facts[name].sticky else said[-1:])]
                    standing[name, len(said)] = Labelled(name, "\n\n".join(texts) * all(texts), data["after"])
        yield from (one for one in standing.values() if one.text)


def _is_customers_text(event: Mapping[str, Any]) -> bool:
    by_customer = event["role"] == "customer" or (event["type"] == "ticket.created" and event.get("public"))
    return bool(by_customer and event.get("automatic") is False and "known" not in event)


def _text(said: Mapping[str, Any]) -> str:
    return "\n\n".join(filter(None, (said.get("title"), said.get("body"))))


def from_export(
    path: Path, options: ReadOptions, facts: Mapping[str, Fact], columns: Mapping[str, str], problems: list[str]
) -> Iterator[Labelled]:
    """A ticket's first message is the example. `columns` names, by fact, a column that is not named after it."""
    rows: list[tuple[str, dict[str, str]]] = []
    for item in read_file(path, options):
        if isinstance(item, Rejected):
            problems.append(f"{item.where}: {item.reason}")
        elif isinstance(data := item.data, Created):
            cells = data.model_dump(include={"status", "priority", "team", "assignee"}) | (data.fields or {})
            filled = {plain_header(name): spell(cell) for name, cell in cells.items() if isinstance(cell, Value)}
            filled |= dict.fromkeys(_TAGS, "\n".join(data.tags)) if data.tags else {}
            rows.append((_text(data.model_dump(include={"title", "body"})), filled))
    for name, column in _label_columns(path, [cells for _, cells in rows], facts, columns).items():
        strange: Counter[str] = Counter()
        for text, cells in rows:
            written = cells.get(column, "").strip()
            if column in _TAGS:
                fitting = [tag for tag in written.split("\n") if _value(tag, facts[name]) is not None]
                written = fitting[0] if len(fitting) == 1 else ""
            if text and written:
                if (label := _value(written, facts[name])) is None:
                    strange[written] += 1
                else:
                    yield Labelled(name, text, label)
        for written, times in strange.most_common(10):
            mistake = unknown("label", written[:80], map(spell, facts[name].values), f"for {name}")
            problems.append(f"{path}: {times:,} left out for the {mistake}")


def _label_columns(
    path: Path, rows: list[dict[str, str]], facts: Mapping[str, Fact], chosen: Mapping[str, str]
) -> dict[str, str]:
    present = dict.fromkeys(column for cells in rows for column in cells)
    for name, column in chosen.items():
        if plain_header(column) not in present:
            raise UsageError(f"{path}: {unknown('column', column, present, f'for {name}')}")
    named = {name: plain_header(chosen.get(name, name)) for name in facts}
    if found := {name: column for name, column in named.items() if column in present}:
        return found
    for column in [column for column in _LABEL_COLUMNS if column in present]:
        labels = {cells[column] for cells in rows if column in cells}
        fits = {name: sum(_value(label, fact) is not None for label in labels) for name, fact in facts.items()}
        if len(best := [name for name, count in fits.items() if count == max(fits.values()) > 0]) == 1:
            return {best[0]: column}
    raise UsageError(
        f"{path}: it is not clear which fact its labels are for. Name a column after the fact "
        f"({', '.join(facts)}), or say which it is with --label FACT=COLUMN."
    )


def _value(written: str, fact: Fact) -> Value | None:
    """A helpdesk shows `change_order` as "Change order"."""
    alike = [value for value in fact.values if plain_header(spell(value)) == plain_header(written)]
    exact = match(written, fact.values)
    return exact if exact is not None else alike[0] if len(alike) == 1 else None


def taught(fact: TextFact, new: Iterable[Labelled]) -> TextFact:
    """Of two labels for one text, the later stands. What is kept in a policy must hold no address or secret."""
    texts = ((Mask().hide(one.text).strip(), one.label) for one in new if len(one.text) <= MAX_EXAMPLE_CHARACTERS)
    known = {(plain(example.text), example.label) for example in fact.examples}
    added: dict[str, Example] = {}
    for text, label in texts:
        # A spreadsheet would run it as a formula.
        inert = f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
        added[plain(inert)] = Example(text=inert, label=label)
    added = {key: example for key, example in added.items() if (key, example.label) not in known}
    kept = (example for example in fact.examples if plain(example.text) not in added)
    return fact.model_copy(update={"examples": (*kept, *added.values())})
