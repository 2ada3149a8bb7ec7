"""Reads a sheet of an xlsx workbook as CSV, in flat memory.

openpyxl reads the cells. Its own loop over them is not used, since it keeps every text and a trace of every row.
"""

import csv
import io
import re
import sqlite3
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from lxml.etree import LxmlError, iterparse
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from ticketplan.domain.errors import UsageError
from ticketplan.importers.input_files import TextFile

MAX_EXPANSION = 200
MAX_PART_BYTES = 20 * 1024 * 1024
"""For the parts that are read whole, such as styles. A workbook may also unpack to this much whatever its own size."""
MAX_SHEETS = 500

_MAX_ROWS = 1_048_576
_MAX_ELEMENTS_IN_A_ROW = 100_000
_NS = f"{{{SHEET_MAIN_NS}}}"
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_READ_WHOLE = re.compile(r"(Content_Types\]|styles|workbook\d*)\.xml$|workbook\d*\.xml\.rels$")
_DAMAGE = (zipfile.BadZipFile, zlib.error, LxmlError, EOFError, LookupError, ValueError, TypeError, AttributeError)


class _Texts:
    """The workbook's table of texts. An unnamed SQLite database spills to a temporary file."""

    def __init__(self, database: sqlite3.Connection, texts: Iterator[str]) -> None:
        self._database = database
        database.execute("CREATE TABLE texts (number INTEGER PRIMARY KEY, text TEXT)")
        database.executemany("INSERT INTO texts VALUES (?, ?)", enumerate(texts))

    def __getitem__(self, number: int) -> str:
        return str(self._database.execute("SELECT text FROM texts WHERE number = ?", (number,)).fetchone()[0])


class Workbook:
    def __init__(self, path: Path, binary: BinaryIO, database: sqlite3.Connection) -> None:
        self._path = path
        self._room = MAX_PART_BYTES + MAX_EXPANSION * binary.seek(0, io.SEEK_END)
        reader = ExcelReader(binary, read_only=True, data_only=True, keep_links=False)
        self._archive: zipfile.ZipFile = reader.archive
        self._check_parts()
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(self._archive, reader.wb)
        self._book = reader.wb
        found = [(sheet, link) for sheet, link in reader.parser.find_sheets() if link.Type.endswith("/worksheet")]
        if len(found) > MAX_SHEETS:
            raise UsageError(f"{path} has more than {MAX_SHEETS} sheets; save the one that you need as CSV")
        self._parts: dict[str, str] = {sheet.name: link.target for sheet, link in found}
        self.sheets = list(self._parts)
        self.visible: list[str] = [sheet.name for sheet, _ in found if sheet.state == "visible"]
        texts = reader.package.find(SHARED_STRINGS)
        self._texts = _Texts(database, map(_text, self._elements(texts.PartName[1:], "si") if texts else ()))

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
        parts = self._archive.infolist()
        if not any(part.filename.startswith("xl/workbook") and part.filename.endswith(".xml") for part in parts):
            raise UsageError(
                f"{self._path} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV"
            )
        if sum(part.file_size for part in parts) > self._room:
            raise self._too_large()
        if any(part.file_size > MAX_PART_BYTES for part in parts if _READ_WHOLE.search(part.filename)):
            raise self._too_large()

    def _too_large(self) -> UsageError:
        return UsageError(f"{self._path} unpacks to far more than a workbook of its size should; save the sheet as CSV")

    def _elements(self, part: str, name: str) -> Iterator[Any]:
        with self._archive.open(part) as source:
            held = 0
            for _, element in iterparse(source, resolve_entities=False, remove_comments=True, remove_pis=True):
                if (held := held + 1) > _MAX_ELEMENTS_IN_A_ROW:
                    raise self._too_large()
                if element.tag == _NS + name:
                    yield element
                    held = 0
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
                elif element.tag == _NS + "sheetData":
                    return

    def _rows(self, name: str) -> Iterator[list[str]]:
        book, given = self._book, 0
        parser = WorkSheetParser(None, self._texts, True, book.epoch, book._date_formats, book._timedelta_formats)
        for element in self._elements(self._parts[name], "row"):
            number, found = parser.parse_row(element)
            parser.row_dimensions.clear()
            if number > _MAX_ROWS:
                raise ValueError
            for cell, source in zip(found, element, strict=True):
                if cell["value"] is None and source.get("t") != "str" and source.find(_NS + "f") is not None:
                    raise UsageError(
                        f"{self._path}#{name}:{number}: a formula has no stored result; "
                        "open the workbook in a spreadsheet program and save it again"
                    )
            filled = {cell["column"]: self._shown(cell) for cell in found if cell["value"] is not None}
            yield from ([] for _ in range(given + 1, number))
            yield [filled.get(column, "") for column in range(1, max(filled, default=0) + 1)]
            given = max(given + 1, number)

    def _shown(self, cell: dict[str, Any]) -> str:
        value = cell["value"]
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
        shape = self._number_format(cell["style_id"]) if isinstance(value, int) and cell["style_id"] else ""
        return str(value).zfill(0 if shape.strip("0") else len(shape[:50]))

    def _number_format(self, style: int) -> str:
        number = self._book._cell_styles[style].numFmtId
        own = number - BUILTIN_FORMATS_MAX_SIZE
        return str(self._book._number_formats[own] if own >= 0 else BUILTIN_FORMATS.get(number, ""))


@contextmanager
def open_workbook(path: Path, binary: BinaryIO) -> Iterator[Workbook]:
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        with _reading(path):
            workbook = Workbook(path, binary, database)
        yield workbook


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (*_DAMAGE, OSError, RuntimeError, ArithmeticError) as error:
        if isinstance(error, OSError) and error.errno:
            raise UsageError(f"{path} cannot be read ({error.strerror})") from None
        raise UsageError(f"{path} is damaged or no usual xlsx workbook; save it again, as xlsx or CSV") from None


def _text(item: Any) -> str:
    """Without the phonetic hints that Japanese texts carry."""
    return "".join(piece.text or "" for piece in item.iter(_NS + "t") if piece.getparent().tag != _NS + "rPh")
