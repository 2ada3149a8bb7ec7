"""Reads a policy's labelled examples from a table with the columns text and label."""

from pathlib import Path

from ticketplan.domain.errors import UsageError
from ticketplan.importers.file_formats import open_file
from ticketplan.importers.input_files import Rejected
from ticketplan.importers.tables import Table, find_table
from ticketplan.importers.vocabulary import EXAMPLE_COLUMNS


def read_examples(path: Path) -> list[tuple[str, str]]:
    """The (text, label) pairs. Raises ValueError, with the file and line, at the first mistake."""
    try:
        with open_file(path) as opened, opened.text("utf-8", EXAMPLE_COLUMNS, {}, "save the file as UTF-8") as file:
            return _pairs(find_table(file, EXAMPLE_COLUMNS, {}))
    except UsageError as error:
        raise ValueError(str(error)) from None


def _pairs(table: Table) -> list[tuple[str, str]]:
    if table.columns.keys() != EXAMPLE_COLUMNS.keys():
        raise table.unusable("the columns text and label are needed", "make the first row text,label")
    pairs = []
    for row in table.rows():
        if isinstance(row, Rejected):
            raise ValueError(f"{row.where}: {row.reason}")
        text, label = row.cells[table.columns["text"]], row.cells[table.columns["label"]]
        if not (text and label):
            missing = "label" if text else "text"
            raise ValueError(f"{table.file.where(row.line)}: the example has no {missing}; add it, or remove the row")
        pairs.append((text, label))
    if not pairs:
        raise ValueError(f"{table.file.where(table.header_line)}: there are no examples below the header")
    return pairs
