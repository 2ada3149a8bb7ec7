"""What the `eval` commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import progress_bar
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.evaluation.runner import Progress
    from ticketplan.evaluation_setup import Workshop

_JUDGES = "Judges"

CasesFile = Annotated[
    Path | None,
    typer.Option("--cases", help="A file of cases. By default, cases.yaml beside the policy."),
]
Judges = Annotated[
    list[str] | None,
    typer.Option("--judge", metavar="METRIC=MODEL", help="Another model for one metric.", rich_help_panel=_JUDGES),
]
Jobs = Annotated[int, typer.Option(min=1, max=64, help="Calls to a judge at once.", rich_help_panel=_JUDGES)]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Ask again what was asked before.", rich_help_panel=_JUDGES)]


@contextmanager
def workshop(tenant: str, *, sets_up: bool = True) -> Iterator["Workshop"]:
    from ticketplan.evaluation_setup import Workshop
    from ticketplan.telemetry.logs import configure_logs

    configure_logs("error", "eval")
    with options.installation(may_migrate=sets_up) as here:
        yield Workshop(here, tenant)


@contextmanager
def progress() -> Iterator["Progress"]:
    with progress_bar() as bar:

        def begin(phase: str, parts: int) -> Callable[[], None]:
            for task in bar.task_ids:
                bar.remove_task(task)
            return partial(bar.advance, bar.add_task(phase, total=parts or None))

        yield begin


def write(path: Path, content: bytes) -> None:
    """All of it or none."""
    try:
        (target := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(f".{target.name}.partial")
        unfinished.touch(target.stat().st_mode if target.exists() else 0o666)
        unfinished.write_bytes(content)
        unfinished.replace(target)
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}). Name another file.") from None
