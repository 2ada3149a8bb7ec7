"""A table in a text file: finds its separator and its header, and gives its rows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ticketplan.domain.errors import UsageError
from ticketplan.importers.csv_rows import split_rows
from ticketplan.importers.input_files import Line, Rejected, Row, TextFile, is_decoded
from ticketplan.text.keywords import plain, snake_case

MAX_COLUMNS = 5000
HEADER_WITHIN_LINES = 50

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"
_CODE_FENCE = "```"
_MAX_HEADER_CHARS = 500
_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)

Spellings = Mapping[str, Sequence[str]]
"""For each field, the headers that may hold it, the likeliest first."""


@dataclass(frozen=True)
class Table:
    file: TextFile
    delimiter: str
    header_line: int
    headers: list[str]
    columns: dict[str, int]
    """Where each field that was recognised is."""

    @property
    def names(self) -> list[str]:
        return [snake_case(header) or f"column_{number}" for number, header in enumerate(self.headers, 1)]

    def unusable(self, problem: str, advice: str) -> UsageError:
        shown = [repr(header[:40]) for header in self.headers if header]
        found = ", ".join(shown[:60]) + (f" and {len(shown) - 60} more" if len(shown) > 60 else "")
        return UsageError(
            f"{self.file.where(self.header_line)}: {problem}. The columns are {found or 'none'}; {advice}"
        )

    def rows(self) -> Iterator[Row | Rejected]:
        """The rows below the header, each with one cell per column."""
        width = len(self.headers)
        broken_at = 0
        lines = islice(self.file.lines(), self.header_line - 1, None)
        for row in islice(split_rows(lines, self.delimiter, str(self.file.path)), 1, None):
            cells, problem = row.cells, row.problem
            if problem:
                broken_at = row.line
            elif not any(cells) or cells == self.headers or row.text.strip() == _CODE_FENCE:
                continue
            elif not is_decoded(row.text):
                problem = self.file.undecodable
            elif broken_at and len(cells) < width:
                problem = f"this seems to be more of the broken row at line {broken_at}; mend that one"
            elif any(cells[width:]) and self.file.delimiter:
                problem = "the row has a cell to the right of the header; give its column a header, or remove it"
            elif any(cells[width:]):
                problem = (
                    f"the row has {len(cells)} cells and the header has {width}; "
                    f"put quotes around a cell that holds {self.delimiter!r}"
                )
            if problem:
                yield self.file.rejected(row.line, problem, row.text)
            else:
                broken_at = 0
                yield Row(row.line, cells[:width] + [""] * (width - len(cells)), row.text)


def find_table(file: TextFile, spellings: Spellings, chosen: Mapping[str, str]) -> Table:
    """The header is the early row, under any separator, in which the most fields are recognised."""
    lines = [line._replace(text=line.text[:100_000]) for line in islice(file.lines(), HEADER_WITHIN_LINES)]
    declared = _SEP_LINE.fullmatch(lines[0].text)
    candidates = [
        table
        for delimiter in file.delimiter or (declared[1] if declared else _ONE_COLUMN + _DELIMITERS)
        for table in _candidates(file, lines[bool(declared) :], delimiter, spellings, chosen)
    ]
    if not candidates:
        raise UsageError(f"{file.path} has no header row; its first row should name the columns")
    table = max(candidates, key=_likeness)
    if not is_decoded("".join(table.headers)):
        raise UsageError(f"{file.where(table.header_line)}: {file.undecodable}")
    if len(table.headers) > MAX_COLUMNS:
        raise UsageError(f"{file.where(table.header_line)}: more than {MAX_COLUMNS:,} columns; export fewer")
    return table


def require_chosen(table: Table, chosen: Mapping[str, str]) -> None:
    for field, header in chosen.items():
        if header and field not in table.columns:
            raise table.unusable(f"there is no column {header!r} for {field}", "name one of them, each only once")


def _candidates(
    file: TextFile, lines: list[Line], delimiter: str, spellings: Spellings, chosen: Mapping[str, str]
) -> Iterator[Table]:
    """A cell that says "Question" does not make its row the header: what is above a header is narrower than it."""
    widest_above = 0
    separator_above = False
    for row in split_rows(lines, delimiter, str(file.path)):
        filled = sum(map(bool, row.cells))
        columns = match_columns(row.cells[:MAX_COLUMNS], spellings, chosen)
        if (filled == 1 and not separator_above and row.text.strip().strip(_DELIMITERS)) or (
            filled > 1 and (widest_above < max(2, 0.75 * filled) or len(columns) == filled)
        ):
            yield Table(file, delimiter, row.line, row.cells, columns)
        widest_above = max(widest_above, filled)
        separator_above |= any(mark in row.text.strip().rstrip(_DELIMITERS) for mark in _DELIMITERS)


def _likeness(table: Table) -> tuple[int, bool, int, int, int]:
    filled = sum(map(bool, table.headers))
    # With nothing recognised, the first row of several cells is the best one to show to the user.
    return len(table.columns), filled > 1 and not table.columns, -table.header_line, filled, len(table.headers)


def match_columns(headers: list[str], spellings: Spellings, chosen: Mapping[str, str]) -> dict[str, int]:
    free: dict[str, int] = {}
    for position, header in enumerate(headers):
        if header and len(header) <= _MAX_HEADER_CHARS:
            free.setdefault(plain(header), position)
    columns = {}
    # What the user chose comes first, so that no other field takes its column.
    for field in {**chosen, **spellings}:
        wanted = [chosen[field]] if field in chosen else spellings[field]
        if found := next((key for key in map(plain, wanted) if key in free), None):
            columns[field] = free.pop(found)
    return columns
