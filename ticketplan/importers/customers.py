"""Reads customer records from a table or from JSON Lines."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ticketplan.domain.events import MAX_EVENT_BYTES
from ticketplan.domain.sanitiser import MAX_DEPTH, clean_json
from ticketplan.importers.file_formats import open_file
from ticketplan.importers.input_files import ReadOptions, Record, Rejected, TextFile
from ticketplan.importers.json_records import may_be_json, read_records, starts_as_json
from ticketplan.importers.tables import Table, find_table, match_columns, require_chosen
from ticketplan.importers.values import Values, whole_id
from ticketplan.importers.vocabulary import CUSTOMER_COLUMNS, is_placeholder
from ticketplan.text.keywords import snake_case

Customer = dict[str, Any]

_MAX_KEY_CHARS = 500
_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "合计", "总计"}


def read_customers(path: Path, options: ReadOptions) -> Iterator[Customer | Rejected]:
    """Each record has `id`, `email` or both. Raises UsageError, when the first is asked for, for an unusable file."""
    with open_file(path) as opened, opened.text(options.encoding, CUSTOMER_COLUMNS, options.columns) as file:
        table = None if starts_as_json(file) else find_table(file, CUSTOMER_COLUMNS, options.columns)
        if table and (table.columns or not may_be_json(file)):
            yield from _from_table(table, options)
        else:
            yield from _from_json(file, options.columns)


def _from_table(table: Table, options: ReadOptions) -> Iterator[Customer | Rejected]:
    require_chosen(table, options.columns)
    if not table.columns.keys() & CUSTOMER_COLUMNS.keys():
        raise table.unusable(
            "no column looks like a customer's id or e-mail address",
            "name one with --id-column or --column email=HEADER",
        )
    names = _names(table.names, table.columns)
    keys = {at for field, at in table.columns.items() if field in CUSTOMER_COLUMNS}
    values = Values(table, {*range(len(names))} - keys, options)
    places = [(name, at) for at, name in enumerate(names)]
    return table.file.read_each(table.rows(), lambda row: [_checked(values.record(row, places), row.text)])


def _from_json(file: TextFile, chosen: Mapping[str, str]) -> Iterator[Customer | Rejected]:
    @lru_cache(maxsize=1)
    def names_of(*keys: str) -> list[str]:
        return _names([snake_case(key) or key for key in keys], match_columns(list(keys), CUSTOMER_COLUMNS, chosen))

    def read(record: Record) -> list[Customer]:
        document = _parsed(record.text)
        pairs = zip(names_of(*document), document.values(), strict=True)
        return [_checked({name: value for name, value in pairs if value not in (None, "")}, record.text)]

    return file.read_each(read_records(file), read)


def _parsed(text: str) -> Customer:
    try:
        document = clean_json(json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON ({error.msg} at character {error.pos + 1}); write one object a line") from None
    except RecursionError:
        raise ValueError(f"nested more than {MAX_DEPTH} levels deep") from None
    if not isinstance(document, dict):
        raise ValueError("a customer is one JSON object, with an id or an email")
    return document


def _names(own_names: list[str], columns: Mapping[str, int]) -> list[str]:
    """Recognised columns take their field's name, and a name that is taken gets a number."""
    fields = {at: snake_case(field.removeprefix("requester.")) for field, at in columns.items()}
    taken = {*fields.values(), *CUSTOMER_COLUMNS}
    numbers: dict[str, int] = {}
    names = []
    for at, own in enumerate(own_names):
        name = fields.get(at, own)
        while at not in fields and name in taken:
            numbers[own] = numbers.get(own, 1) + 1
            name = f"{own}_{numbers[own]}"
        taken.add(name)
        names.append(name)
    return names


def _checked(customer: Customer, text: str) -> Customer:
    if len(text.encode()) > MAX_EVENT_BYTES:
        raise ValueError(f"the record has more than {MAX_EVENT_BYTES:,} bytes; leave out its long values")
    keys = {}
    for key in CUSTOMER_COLUMNS:
        value = customer.pop(key, "")
        if type(value) not in (str, int) or len(str(value)) > _MAX_KEY_CHARS:
            raise ValueError(f"{key} should be text of at most {_MAX_KEY_CHARS} characters")
        if not is_placeholder(value := str(value).strip()):
            keys[key] = whole_id(value)
    if not keys:
        raise ValueError("the customer has neither an id nor an email; fill one in")
    if "email" not in keys and keys["id"].lower().rstrip(":") in _TOTALS:
        raise ValueError("this seems to be a row of totals, not a customer; remove it")
    return keys | customer
