"""Reads a sheet of an xlsx workbook as CSV."""

import csv
import io
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from openpyxl import load_workbook
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import TranslatorError

from ticketplan.domain.errors import UsageError
from ticketplan.importers.input_files import TextFile

MAX_UNPACKED_MIB = 200
"""openpyxl keeps all of a workbook's texts in memory."""
MAX_EXPANSION = 200
MAX_SHEETS = 500

_MIB = 1024 * 1024
_MAX_ROWS = 1_048_576
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
# Both XML parsers raise kinds of SyntaxError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, EOFError, LookupError, ValueError, TypeError, AttributeError)


class Workbook:
    def __init__(self, path: Path, binary: BinaryIO) -> None:
        self._path, self._binary = path, binary
        self._room = 20 * _MIB + MAX_EXPANSION * binary.seek(0, io.SEEK_END)
        with _reading(path):
            self._check_parts()
            self._book = load_workbook(binary, read_only=True, keep_links=False)
        if len(self._book.worksheets) > MAX_SHEETS:
            raise UsageError(f"{path} has more than {MAX_SHEETS} sheets; save the one that you need as CSV")
        self.sheets: list[str] = [sheet.title for sheet in self._book.worksheets]
        self.visible = [name for name in self.sheets if self._book[name].sheet_state == "visible"]

    @contextmanager
    def sheet(self, name: str, rows: int | None = None) -> Iterator[TextFile]:
        """Each row is one line, so that messages give the sheet's own row numbers."""
        with io.TextIOWrapper(tempfile.TemporaryFile(), "utf-8", newline="\n") as stream:
            writer, size = csv.writer(stream, quoting=csv.QUOTE_ALL, lineterminator="\n"), 0
            with _reading(self._path):
                for cells in islice(self._rows(name), rows):
                    # One long text may stand in any number of cells.
                    if (size := size + sum(map(len, cells)) + len(cells)) > self._room:
                        raise self._too_large()
                    writer.writerow(cells)
            yield TextFile(Path(f"{self._path}#{name}"), stream, "save the sheet as CSV", delimiter=",")

    def _check_parts(self) -> None:
        """zipfile gives no more of a part than its declared size, so those sizes can be relied on."""
        parts = zipfile.ZipFile(self._binary).infolist()
        if not any(part.filename.startswith("xl/workbook") and part.filename.endswith(".xml") for part in parts):
            raise UsageError(
                f"{self._path} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV"
            )
        if (size := sum(part.file_size for part in parts)) > self._room:
            raise self._too_large()
        if size > MAX_UNPACKED_MIB * _MIB:
            raise UsageError(f"{self._path} unpacks to more than {MAX_UNPACKED_MIB} MiB; save the sheet as CSV")

    def _too_large(self) -> UsageError:
        return UsageError(f"{self._path} unpacks to far more than a workbook of its size should; save the sheet as CSV")

    @cached_property
    def _results(self) -> Any:
        """openpyxl gives either formulas or their results, so a workbook with formulas is read twice."""
        return load_workbook(self._binary, read_only=True, data_only=True, keep_links=False)

    def _rows(self, name: str) -> Iterator[list[str]]:
        results = None
        for number, cells in _numbered(self._book[name]):
            if number > _MAX_ROWS:
                raise ValueError
            if formulas := [at for at, cell in enumerate(cells) if cell.data_type == "f"]:
                results = results or _numbered(self._results[name])
                cells = next(row for at, row in results if at == number)
            # The type "str" marks a result that is an empty text.
            if any(cells[at].value is None and cells[at].data_type != "str" for at in formulas):
                raise UsageError(
                    f"{self._path}#{name}:{number}: a formula has no stored result; "
                    "open the workbook in a spreadsheet program and save it again"
                )
            filled = {at: _shown(cell) for at, cell in enumerate(cells) if cell.value is not None}
            yield [filled.get(at, "") for at in range(max(filled, default=-1) + 1)]


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    # Some programs declare a smaller sheet than they write.
    sheet.reset_dimensions()
    return enumerate(sheet.iter_rows(), 1)


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        text = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value)
        return text.replace("\r\n", "\r").replace("\n", "\r")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, float):
        value = int(value) if value.is_integer() and abs(value) < 1e15 else f"{value:.15g}"
    # An id such as 007 is often the number 7, shown as 000.
    shape = cell.number_format if isinstance(value, int) and cell.has_style else ""
    return str(value).zfill(0 if shape.strip("0") else len(shape[:50]))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (*_DAMAGE, TokenizerError, TranslatorError, OSError, RuntimeError, ArithmeticError) as error:
        if isinstance(error, OSError) and error.errno:
            raise UsageError(f"{path} cannot be read ({error.strerror})") from None
        raise UsageError(f"{path} is damaged or no usual xlsx workbook; save it again, as xlsx or CSV") from None
