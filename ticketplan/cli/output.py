"""What commands print. Results go to standard output, and everything else to standard error."""

import json
import shlex
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ticketplan.domain.display import call_in_words as call_in_words
from ticketplan.domain.display import count as count
from ticketplan.domain.display import excerpt as excerpt
from ticketplan.domain.display import printable as printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, ProgressColumn
    from rich.table import Table

    from ticketplan.importers.input_files import Rejected

T = TypeVar("T")

_WIDTH_IN_A_PIPE = 160
_WIDEST = 120


@cache
def console(*, errors: bool = False) -> "Console":
    """It reads no markup, so text from tickets and files stays text."""
    from rich.console import Console

    stream = sys.stderr if errors else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((_WIDTH_IN_A_PIPE, 24)).columns
    return Console(stderr=errors, markup=False, emoji=False, highlight=False, width=width)


def emit(*values: object) -> None:
    """A line of `--json` output for each."""
    for value in values:
        print(json.dumps(value, default=str), flush=True)


def show_result(as_json: bool, value: object, text: str, style: str | None = None) -> None:
    if as_json:
        emit(value)
    else:
        show(text, style)


@contextmanager
def listing(as_json: bool, *headers: str, empty: str | None = None) -> Iterator[Callable[..., None]]:
    """Gives a function that takes an entry's JSON and then its cells. Without `--json`, a table ends the block."""
    rows = table(*headers)

    def add(value: object, *cells: object, style: str | None = None) -> None:
        if as_json:
            emit(value)
        else:
            rows.add_row(*map(printable, cells), style=style)

    yield add
    if not as_json:
        console().print(rows if rows.row_count or empty is None else empty)


def show(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    console(errors=True).print(printable(text), style="red", soft_wrap=True)


class Complaints:
    """What goes wrong in a command that carries on. Each is said at once, and counted for the exit status."""

    count = 0

    def add(self, text: str) -> None:
        self.count += 1
        complain(text)

    def sift(self, items: "Iterable[T | Rejected]") -> Iterator[T]:
        """The items that could be read."""
        from ticketplan.importers.input_files import Rejected

        for one in items:
            if isinstance(one, Rejected):
                self.add(f"{one.where}: {one.reason}")
            else:
                yield one


def table(*headers: str) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = [Column(header, overflow="fold") for header in headers]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)


def progress_bar(*columns: "str | ProgressColumn") -> "Progress":
    """It shows only in a terminal, and leaves nothing behind."""
    from rich.progress import Progress

    return Progress(*columns, console=console(errors=True), transient=True, disable=not sys.stderr.isatty())


def command(*words: str) -> str:
    """A command line that the user can paste, whether or not Ticketplan's environment is on their PATH."""
    program = Path(sys.executable).with_name("ticketplan")
    on_path = shutil.which("ticketplan")
    if not program.exists() or (on_path and program.samefile(on_path)):
        program = Path("ticketplan")
    elif program.is_relative_to(Path.cwd()):
        program = program.relative_to(Path.cwd())
    return shlex.join([str(program), *words])


def paragraph(text: str, style: str | None = None, *, indent: int = 0, lead: str = "") -> None:
    """`lead`, such as a dash or a label, hangs to the left of the text."""
    first = " " * indent + lead
    width = max(min(console().width, _WIDEST), len(first) + 20)
    lines = textwrap.wrap(
        printable(text),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )
    show("\n".join(lines), style)


def heading(text: str, style: str = "bold") -> None:
    show()
    paragraph(text, style)


def item(text: str, style: str | None = None) -> None:
    paragraph(text, style, indent=2, lead="- ")


def first_few(items: Sequence[T], most: int) -> Iterator[T]:
    """Afterwards, says how many were left out."""
    yield from items[:most]
    if len(items) > most:
        show(f"  and {len(items) - most:,} more; --json has all.")
