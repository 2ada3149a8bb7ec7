"""What every file reader takes and gives, and the opened file that they share."""

import codecs
import io
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, TypeVar

from ticketplan.domain.errors import InvalidEventError, UsageError
from ticketplan.domain.events import MAX_EVENT_BYTES

# Well above an event's limit, so that a record which is merely too big is still told from its neighbours.
MAX_RECORD_CHARS = 4 * MAX_EVENT_BYTES
TOO_LONG = f"longer than {MAX_RECORD_CHARS:,} characters; shorten its text"

ENCODING_ADVICE = "name the file's encoding with --encoding (such as cp1252, gb18030 or utf-16), or save it as UTF-8"
_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "is an .xls, an .msg or has a password; save it as xlsx, CSV or .eml, without one",
    b"\x1f\x8b": "is compressed; unpack it first",
    b"%PDF-": "is a PDF; give a CSV or JSON Lines file",
}


@dataclass(frozen=True)
class ReadOptions:
    source: str | None = None
    """The `source` of a table's events. Never the file's name, so that a renamed file holds the same tickets."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Field to header. An empty header means that no column holds the field."""
    encoding: str = "utf-8"
    date_order: Literal["dmy", "mdy"] | None = None
    timezone: str = "UTC"
    remark: Callable[[str], object] = field(default=lambda _: None, compare=False)
    """Hears of what is left out on purpose."""


@dataclass(frozen=True)
class Rejected:
    """One broken line or row. Its neighbours go on."""

    where: str
    reason: str
    raw: bytes


class Line(NamedTuple):
    number: int
    text: str
    cut: bool


class Record(NamedTuple):
    line: int
    text: str


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str
    problem: str | None = None


R = TypeVar("R", Record, Row)
T = TypeVar("T")


class TextFile:
    """A file that can be read more than once, though only by one reader at a time."""

    def __init__(self, path: Path, stream: io.TextIOWrapper, encoding_advice: str, delimiter: str = "") -> None:
        self.path = path
        self.delimiter = delimiter
        """What separates its cells, where that is known."""
        self.undecodable = f"not {stream.encoding.upper()} text; {encoding_advice}"
        self._stream = stream

    def pieces(self) -> Iterator[str]:
        """Each line with its ending, or in several pieces if it is very long."""
        self._stream.seek(0)
        for number in count(1):
            try:
                piece = self._stream.readline(MAX_RECORD_CHARS)
            except UnicodeError:
                raise UsageError(f"{self.where(number)}: from here on, {self.undecodable}") from None
            if not piece:
                return
            # Files that were joined have a byte-order mark further down, too.
            yield piece.lstrip("\ufeff")

    def lines(self) -> Iterator[Line]:
        pieces = self.pieces()
        for number, text in enumerate(pieces, 1):
            rest, cut = text, False
            while len(rest) >= MAX_RECORD_CHARS - 1 and not rest.endswith(("\n", "\r")):
                rest, cut = next(pieces, ""), True
            yield Line(number, text, cut)

    def first_lines(self, wanted: int) -> list[str]:
        return list(islice((text[:1000] for piece in self.pieces() if (text := piece.strip())), wanted))

    def where(self, line: int) -> str:
        return f"{self.path}:{line}"

    def rejected(self, line: int, reason: str, text: str) -> Rejected:
        return Rejected(self.where(line), reason, text.rstrip("\r\n").encode(errors="surrogateescape"))

    def read_each(self, records: Iterable[R | Rejected], read: Callable[[R], Iterable[T]]) -> Iterator[T | Rejected]:
        """What `read` makes of each. One that it finds fault with is rejected, and the others go on."""
        for record in records:
            if isinstance(record, Rejected):
                yield record
                continue
            try:
                yield from read(record)
            except (InvalidEventError, ValueError) as error:
                yield self.rejected(record.line, str(error), record.text)


def is_decoded(text: str) -> bool:
    return text.isascii() or not _UNDECODED.search(text)


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        try:
            binary: BinaryIO = stack.enter_context(path.open("rb"))
            if not binary.seekable():
                # A table is read twice, and a pipe can be read only once.
                pipe, binary = binary, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, binary)
                binary.seek(0)
        except FileNotFoundError:
            raise UsageError(f"{path}: there is no such file") from None
        except IsADirectoryError:
            raise UsageError(f"{path} is a folder; name the files in it") from None
        except OSError as error:
            raise UsageError(f"{path} cannot be read ({error.strerror})") from None
        yield binary


@contextmanager
def as_text(path: Path, binary: BinaryIO, encoding: str, encoding_advice: str) -> Iterator[TextFile]:
    start = binary.read(8)
    try:
        # Bytes that do not decode are kept, so that only their own row is refused.
        stream = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
    except LookupError:
        raise UsageError(f"--encoding {encoding} is not known; try utf-8, cp1252, gb18030 or utf-16") from None
    with stream:
        file = TextFile(path, stream, encoding_advice)
        _refuse_unless_text(file, start)
        yield file


def _refuse_unless_text(file: TextFile, start: bytes) -> None:
    for signature, problem in _NOT_TEXT.items():
        if start.startswith(signature):
            raise UsageError(f"{file.path} {problem}")
    sample = "".join(file.first_lines(20))
    if not sample:
        raise UsageError(f"{file.path} is empty")
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not is_decoded(sample[:1]):
        raise UsageError(f"{file.where(1)}: it looks like UTF-16, {file.undecodable}")
    # A run of NUL is what a crash leaves in a text file, so it counts once.
    sample = re.sub("\0{4,}", "\0", sample)
    if len(_CONTROL.findall(sample)) > max(8, len(sample) // 20):
        raise UsageError(f"{file.where(1)}: binary data or otherwise {file.undecodable}")
