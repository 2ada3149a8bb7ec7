"""Turns the cells of a customer's record into numbers, truth values and dates, where that is plainly what they are."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC

from ticketplan.importers.input_files import ReadOptions, Row
from ticketplan.importers.tables import Table
from ticketplan.importers.vocabulary import is_placeholder
from ticketplan.text.dates import parse_time, settle_order, zone_named

Value = str | bool | int | float

_IDENTIFIER = re.compile(r"(^|_)(id|number|no|nr|code|zip|zipcode|postcode|plz|phone|telephone|mobile|tel|fax|name)$")
_DATE = re.compile(r"(^|_)(date|since|until|created|updated|joined|expires|birthday|at|on)$|^date_")
_NEGATIVE = re.compile(r"[-−](.+)|\((.+)\)|(.+)-")
_NUMBER_WITH = {
    mark: re.compile(
        rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}([{group}'’ ]\d{{3}}){{1,4}})([{mark}]\d{{1,17}}([eE][+-]0\d)?)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}


class Values:
    """Looks through the table first, as 1,250 and 01/02/2026 can only be understood from the rest of their column."""

    def __init__(self, table: Table, positions: Collection[int], options: ReadOptions) -> None:
        self._table = table
        self._names = names = table.names
        self._zone = zone_named(options.timezone)
        self._date_orders = {
            at: options.date_order or settle_order((table.file.where(row.line), row.cells[at]) for row in self._rows())
            for at in positions
            if _DATE.search(names[at])
        }
        self._marks: dict[int, set[str]] = {at: set() for at in positions if not _IDENTIFIER.search(names[at])}
        self._numeric: set[int] = set()
        for row in self._rows() if self._marks else ():
            for at, marks in self._marks.items():
                if readings := _readings(row.cells[at]):
                    self._numeric.add(at)
                    marks.update(readings if len(readings) == 1 else ())

    def record(self, row: Row, places: Iterable[tuple[str, int]]) -> dict[str, Value]:
        """The row's values by name, without the missing ones. Raises ValueError for a number with two readings."""
        return {
            name: self._typed(cell, at)
            for name, at in places
            if (cell := row.cells[at]) and not (at in self._numeric and is_placeholder(cell))
        }

    def _rows(self) -> Iterator[Row]:
        return (row for row in self._table.rows() if isinstance(row, Row))

    def _typed(self, cell: str, at: int) -> Value:
        if order := self._date_orders.get(at):
            with suppress(ValueError):
                if ":" in cell:
                    return parse_time(cell, order, self._zone).isoformat()
                return parse_time(cell, order, UTC).date().isoformat()
        if at not in self._marks:
            return cell
        if cell.lower() in ("true", "false"):
            return cell.lower() == "true"
        if not (readings := _readings(cell)):
            return cell
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        # Where the decimal mark is a comma, spreadsheets separate cells with something else.
        marks = self._marks[at] or ({"."} if self._table.delimiter == "," and "." in cell else set())
        if len(marks) == 1:
            return readings[next(iter(marks))]
        raise ValueError(
            f"{self._names[at]}: {cell} could be {readings['.']} or {readings[',']}; "
            "write it without a thousands separator, or with other than three decimals"
        )


def whole_id(cell: str) -> str:
    """Undoes what a spreadsheet or a data frame does to an id of digits. Raises ValueError if digits are lost."""
    if re.fullmatch(r"\d([.,]\d{1,14})?E\+\d\d", cell):
        raise ValueError(f"a spreadsheet has rounded the id to {cell}; export it again, with that column as text")
    return whole[1] if (whole := re.fullmatch(r"(\d+)[.,]0", cell)) else cell


def _readings(cell: str) -> dict[str, int | float]:
    """The cell's value under each decimal mark that fits it."""
    if len(cell) > 50:
        return {}
    text, sign = unicodedata.normalize("NFKC", cell), 1
    if negative := _NEGATIVE.fullmatch(text):
        text, sign = negative[1] or negative[2] or negative[3], -1
    readings: dict[str, int | float] = {}
    for mark, pattern in _NUMBER_WITH.items():
        if pattern.fullmatch(text):
            digits = re.sub(rf"[^\d{mark}eE+-]", "", text).replace(mark, ".")
            readings[mark] = sign * (float(digits) if "." in digits else int(digits))
    return readings
