"""What commands print. Results go to standard output, and everything else to standard error."""

import json
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ticketplan.domain.display import call_in_words as call_in_words
from ticketplan.domain.display import count as count
from ticketplan.domain.display import excerpt as excerpt
from ticketplan.domain.display import printable as printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_WIDTH_IN_A_PIPE = 160


@cache
def console(*, errors: bool = False) -> "Console":
    """It reads no markup, so text from tickets and files stays text."""
    from rich.console import Console

    stream = sys.stderr if errors else sys.stdout
    width = None if stream.isatty() else shutil.get_terminal_size((_WIDTH_IN_A_PIPE, 24)).columns
    return Console(stderr=errors, markup=False, emoji=False, highlight=False, width=width)


def emit(value: object) -> None:
    """One line of `--json` output."""
    print(json.dumps(value, default=str), flush=True)


def show(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style, soft_wrap=True)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    console(errors=True).print(printable(text), style="red", soft_wrap=True)


def table(*headers: str) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = [Column(header, overflow="fold") for header in headers]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)


def command(*words: str) -> str:
    """A command line that the user can paste, whether or not Ticketplan's environment is on their PATH."""
    program = Path(sys.executable).with_name("ticketplan")
    on_path = shutil.which("ticketplan")
    if not program.exists() or (on_path and program.samefile(on_path)):
        program = Path("ticketplan")
    elif program.is_relative_to(Path.cwd()):
        program = program.relative_to(Path.cwd())
    return shlex.join([str(program), *words])
