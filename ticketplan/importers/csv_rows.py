"""Splits delimited text into rows, so that a broken row takes no other with it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from ticketplan.domain.errors import UsageError
from ticketplan.importers.input_files import MAX_RECORD_CHARS, TOO_LONG, Line, Row

_BAD_QUOTE = "a quote in this row is not closed; close it, and double any quote inside a quoted cell"


def split_rows(lines: Iterable[Line], delimiter: str, name: str) -> Iterator[Row]:
    # The limit is one for the whole process, and the default is 128 KB.
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARS))
    feed = _Feed(iter(lines))
    reader = csv.reader(feed, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        feed.begin_row()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # An open quote has swallowed the lines that follow. They are read again, as rows of their own.
            first = feed.take_back_all_but_first()
            if feed.is_going_round():
                raise UsageError(f"{name}:{first.number}: too many quotes are not closed; export it again") from None
            yield _read_alone(first, delimiter)
        else:
            yield Row(feed.taken[0].number, _tidy(cells), "".join(line.text for line in feed.taken))


def _read_alone(line: Line, delimiter: str) -> Row:
    """Reads what people type and CSV forbids: a space after the closing quote, and `"Broken" again` as a cell."""
    if line.cut:
        return Row(line.number, [], line.text, f"the row is {TOO_LONG}")
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+(?:"((?:[^"]|"")*+)" *|((?:[^"{mark}]|"[^"{mark}]*+")*+))(?:{mark}|(\Z))')
    text, position, cells = line.text.rstrip("\r\n"), 0, []
    while '\\"' not in text and (match := cell.match(text, position)):
        cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        if match[3] is not None:
            return Row(line.number, _tidy(cells), line.text)
        position = match.end()
    return Row(line.number, [], line.text, _BAD_QUOTE)


def _tidy(cells: list[str]) -> list[str]:
    return [
        cell.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").strip().strip("\x1a\ufeff\u200b")
        for cell in cells
    ]


class _Feed:
    """Gives lines to the csv module, remembers those of the current row, and can take them back."""

    def __init__(self, lines: Iterator[Line]) -> None:
        self.taken: list[Line] = []
        self._lines = lines
        self._returned: deque[Line] = deque()
        self._row_size = self._read = self._read_again = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        if self._returned:
            line = self._returned.popleft()
            self._read_again += len(line.text)
        else:
            line = next(self._lines)
            self._read += len(line.text)
        self.taken.append(line)
        self._row_size += len(line.text)
        if line.cut or self._row_size > MAX_RECORD_CHARS:
            raise csv.Error(TOO_LONG)
        return line.text

    def begin_row(self) -> None:
        self.taken.clear()
        self._row_size = 0

    def take_back_all_but_first(self) -> Line:
        self._returned.extendleft(reversed(self.taken[1:]))
        return self.taken[0]

    def is_going_round(self) -> bool:
        return self._read_again > 4 * self._read + 100_000
