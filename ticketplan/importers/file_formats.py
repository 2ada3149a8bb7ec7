"""Opens a file that holds text or a workbook. Of a workbook, it finds the sheet that is meant."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ticketplan.domain.errors import UsageError
from ticketplan.importers.input_files import ENCODING_ADVICE, TextFile, as_text, open_binary
from ticketplan.importers.tables import HEADER_WITHIN_LINES, Spellings, find_table

if TYPE_CHECKING:
    from ticketplan.importers.workbooks import Workbook


class Opened(NamedTuple):
    path: Path
    binary: BinaryIO
    sheet: str | None

    @contextmanager
    def text(
        self, encoding: str, spellings: Spellings, chosen: Mapping[str, str], encoding_advice: str = ENCODING_ADVICE
    ) -> Iterator[TextFile]:
        """The columns that are looked for decide between the sheets of a workbook."""
        is_zip = self.binary.read(4) == b"PK\x03\x04"
        self.binary.seek(0)
        if not is_zip:
            if self.sheet:
                raise UsageError(f"{self.path} is no workbook, so it has no sheet {self.sheet!r}")
            with as_text(self.path, self.binary, encoding, encoding_advice) as file:
                yield file
            return
        from ticketplan.importers.workbooks import Workbook

        book = Workbook(self.path, self.binary)
        name = self._named(book, self.sheet) if self.sheet else self._likeliest(book, spellings, chosen)
        with book.sheet(name) as file:
            if not file.first_lines(1):
                raise UsageError(f"{file.path} is empty")
            yield file

    def _named(self, book: "Workbook", wanted: str) -> str:
        for name in book.sheets:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise UsageError(f"{self.path} has no sheet {wanted!r}. Its sheets are {', '.join(map(repr, book.sheets))}")

    def _likeliest(self, book: "Workbook", spellings: Spellings, chosen: Mapping[str, str]) -> str:
        recognised = {}
        for name in book.visible:
            with book.sheet(name, HEADER_WITHIN_LINES) as file, suppress(UsageError):
                if file.first_lines(1):
                    recognised[name] = len(find_table(file, spellings, chosen).columns)
        if not recognised:
            raise UsageError(f"{self.path} is empty: no visible sheet has a header row")
        # One known word, such as "Summary" on a cover sheet, does not make a rival.
        enough = min(2, max(recognised.values()))
        first, *rivals = (name for name, known in recognised.items() if known >= enough)
        if rivals:
            names = ", ".join(map(repr, (first, *rivals)))
            raise UsageError(
                f"{self.path}: any of the sheets {names} could be meant; name one, as in '{self.path}#{first}'"
            )
        return first


@contextmanager
def open_file(path: Path) -> Iterator[Opened]:
    """`book.xlsx#March` names a sheet, unless a file has that very name."""
    book, mark, sheet = path.name.partition("#")
    named = bool(book and mark) and not path.exists() and path.with_name(book).exists()
    path = path.with_name(book) if named else path
    with open_binary(path) as binary:
        yield Opened(path, binary, sheet if named else None)
