"""Arguments and options that several commands share."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli.output import say
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.durations import parse_duration

if TYPE_CHECKING:
    from ticketplan.importers.input_files import ReadOptions
    from ticketplan.installation import Installation
    from ticketplan.store.database import Transaction


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


_FILES = "Reading files"

Json = Annotated[bool, typer.Option("--json", help="Print only JSON, one object a line.")]
Tenant = Annotated[str, typer.Option("--tenant", envvar="TICKETPLAN_TENANT", help="The tenant to work in.")]
PolicyPath = Annotated[Path | None, typer.Option("--policy", help="A policy file. The default is the starter policy.")]
Connections = Annotated[
    Path | None, typer.Option("--connections", help="The file of connections, in place of TICKETPLAN_CONNECTIONS.")
]
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="Native events, a helpdesk's export, a CSV or xlsx of tickets, mail, or a webhook's body.",
    ),
]
TicketId = Annotated[str, typer.Argument(metavar="TICKET", help="The ticket's id in its source.")]
TicketSource = Annotated[str | None, typer.Option("--source", help="Its source, if several have that id.")]

Source = Annotated[
    str | None,
    typer.Option("--source", help="The system that they came from, such as zendesk.", rich_help_panel=_FILES),
]
IdColumn = Annotated[str | None, typer.Option("--id-column", help="The column of ids.", rich_help_panel=_FILES)]
TitleColumn = Annotated[
    str | None, typer.Option("--title-column", help="The column of titles.", rich_help_panel=_FILES)
]
BodyColumn = Annotated[str | None, typer.Option("--body-column", help="The column of texts.", rich_help_panel=_FILES)]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="FIELD=HEADER", help="The column of any other field.", rich_help_panel=_FILES),
]
Encoding = Annotated[str, typer.Option("--encoding", help="Such as cp1252 or gb18030.", rich_help_panel=_FILES)]
Dates = Annotated[
    DateOrder | None,
    typer.Option("--date-order", case_sensitive=False, help="How to read 01/02/2026.", rich_help_panel=_FILES),
]
Timezone = Annotated[str, typer.Option("--timezone", help="The zone of times without one.", rich_help_panel=_FILES)]

PolicyGiven = Annotated[Path, typer.Argument(metavar="POLICY", help="A policy file, or a folder with a policy.yaml.")]
PolicyOrStarter = Annotated[
    Path | None,
    typer.Argument(
        metavar="[POLICY]", help="A policy file, or a folder with a policy.yaml. The default is the starter."
    ),
]
PolicyNamed = Annotated[Path | None, typer.Option("--policy", help="The same as POLICY.")]


def add_commands(app: typer.Typer, commands: Mapping[str, Callable[..., None]]) -> None:
    """By name. Each is a function, or a group of further commands."""
    for name, one in commands.items():
        if isinstance(one, typer.Typer):
            app.add_typer(one, name=name)
        else:
            app.command(name)(one)


def pairs(given: list[str] | None, flag: str, shape: str) -> dict[str, str]:
    found = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise UsageError(f"{flag} {pair}: write it as {flag} {shape}.")
        found[name.strip()] = value.strip()
    return found


def require_known(flag: str, what: str, names: Iterable[str], valid: Collection[str]) -> None:
    for name in names:
        if name not in valid:
            raise UsageError(f"{flag}: {unknown(what, name, valid)}")


def duration(flag: str, written: str) -> timedelta:
    try:
        return parse_duration(written)
    except ValueError as error:
        raise UsageError(f"{flag} {written}: it {error}.") from None


def read_options(
    columns: list[str] | None,
    encoding: str,
    source: str | None = None,
    dates: DateOrder | None = None,
    timezone: str = "UTC",
    **named: str | None,
) -> "ReadOptions":
    from ticketplan.importers.input_files import ReadOptions

    chosen = pairs(columns, "--column", "FIELD=HEADER") | {k: v for k, v in named.items() if v is not None}
    return ReadOptions(
        source, chosen, encoding, None if dates is None else "dmy" if dates == "dmy" else "mdy", timezone, say
    )


def use_connections(file: Path | None) -> None:
    """Through the environment, which the command's own workers inherit."""
    if file:
        os.environ["TICKETPLAN_CONNECTIONS"] = str(file.resolve())


def refuse_connections(file: Path | None, *, own_workers: bool) -> None:
    if file and not own_workers:
        raise UsageError("--connections does not reach workers that are running already. Give the file to them.")


@contextmanager
def installation(*, may_migrate: bool = False, sets_up: bool = False, quiet: bool = False) -> Iterator["Installation"]:
    """Says in the end which one was used, unless the command is refused. A server says it itself, and is `quiet`."""
    from ticketplan.installation import Installation
    from ticketplan.settings import load_settings

    def name_it() -> None:
        if here.was_reached and not quiet:
            say(f"This was {here.name}.")

    with Installation(load_settings(), say, may_migrate=may_migrate, sets_up=sets_up) as here:
        try:
            yield here
        except (typer.Exit, GeneratorExit):
            name_it()
            raise
        name_it()


@contextmanager
def tenant_transaction(tenant: str, *, snapshot: bool = False, sets_up: bool = False) -> Iterator["Transaction"]:
    with (
        installation(sets_up=sets_up) as here,
        here.database.transaction(here.tenant(tenant), snapshot=snapshot) as transaction,
    ):
        yield transaction


def chosen_policy(argument: Path | None, option: Path | None) -> Path:
    """Says so when it falls back on the starter, whose verdict could be taken for that of one's own policy."""
    from ticketplan.policy_files import policy_file

    if argument and option:
        raise UsageError("Name the policy once: as POLICY or with --policy.")
    if not (argument or option):
        own = " To use the one in this folder, add policy.yaml to the command." * Path("policy.yaml").exists()
        say(f"No policy was named, so this is about the starter policy.{own}")
    return policy_file(argument or option)
