"""`ticketplan audit`."""

import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import audit_erase, audit_keys, options
from ticketplan.cli.output import count, emit, show

if TYPE_CHECKING:
    from ticketplan.audit.records.reader import Problems
    from ticketplan.installation import Installation

app = typer.Typer(no_args_is_help=True, help="Read, export, verify, replay, sign and erase the audit log.")

Export = Annotated[Path | None, typer.Argument(help="An export. Without one, the database is checked.")]


@app.command("show")
def show_story(
    ticket: options.TicketId,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Tell what happened to a ticket."""
    from ticketplan.audit.explain.account import account_of
    from ticketplan.audit.records.export import ticket_records
    from ticketplan.cli.story import tell
    from ticketplan.store import tickets

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        found = tickets.find(transaction, ticket, source)
        if as_json:
            emit(*ticket_records(transaction, found.key))
            return
        account = account_of(transaction, found)
    tell(account)


@app.command()
def export(
    text: Annotated[bool, typer.Option(help="Include customers' text, arguments and results.")] = True,
    tenant: options.Tenant = "default",
    as_json: Annotated[bool, typer.Option("--json", help="An export is JSON Lines with or without this.")] = False,
) -> None:
    """Write the whole log to standard output, for checking elsewhere."""
    from ticketplan.audit.records.export import export_lines

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        sys.stdout.buffer.writelines(f"{line}\n".encode() for line in export_lines(transaction, with_text=text))


@app.command()
def verify(
    file: Export = None,
    public_key: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Trust this key, not the installation's. Repeat it for earlier keys."),
    ] = None,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="DIR_OR_FILE", help="The copy of them that was kept outside the database.")
    ] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Check every chain, and hold it against the signed checkpoints. With an export, needs no server."""
    from ticketplan.cli.audit_verify import coverage_notes, tenant_of, trusted

    with options.installation() as here, log_lines(file, tenant, here=here) as lines:
        if file:
            tenant, lines = tenant_of(lines, tenant)
        evidence = trusted(here, tenant, public_key or [], checkpoints, is_export=file is not None)
        result = evidence.verify(lines, current=file is None)
    if checkpoints and not result.coverage.outside_checkpoints:
        result.problems.add(f"{checkpoints} holds no checkpoint of the tenant {tenant}")
    counts = {"records": result.records, "tickets": result.tickets} | asdict(result.coverage)
    counts |= {"keys_from_database": evidence.keys_from_database}
    fine = f"The log is whole: {count(result.records, 'record')} of {count(result.tickets, 'ticket')}."
    notes = coverage_notes(result, evidence, is_export=file is not None)
    _report(result.problems, counts, fine, as_json, notes)


@app.command()
def replay(file: Export = None, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Compute every decision again, with no model. With an export, needs no server."""
    from ticketplan.audit.records import replay

    with log_lines(file, tenant, with_text=False) as lines:
        result = replay.replay(lines)
    fine = f"{count(result.decisions, 'decision')} computed again, with the same result."
    _report(result.problems, {"decisions": result.decisions}, fine, as_json)


app.command()(audit_keys.checkpoint)
app.command()(audit_keys.keygen)
app.command()(audit_keys.public_key)
app.command()(audit_erase.erase)


@contextmanager
def log_lines(
    file: Path | None, tenant: str, *, with_text: bool = True, here: "Installation | None" = None
) -> Iterator[Iterable[str | bytes]]:
    """The database's snapshot is taken when the first line is read."""
    from ticketplan.audit.chain.files import lines_of

    def stored() -> Generator[str, None, None]:
        from ticketplan.audit.records.export import export_lines

        with (
            nullcontext(here) if here else options.installation() as used,
            used.database.transaction(used.tenant(tenant), snapshot=True) as transaction,
        ):
            yield from export_lines(transaction, with_text=with_text)

    with closing(stored() if file is None else lines_of(file)) as lines:
        yield lines


def _report(
    problems: "Problems",
    counts: Mapping[str, object],
    fine: str,
    as_json: bool,
    notes: Iterable[tuple[str, str | None]] = (),
) -> None:
    if as_json:
        emit({"ok": not problems.count, **counts, "problems": problems.listed, "problem_count": problems.count})
    elif not problems.count:
        show(fine, "green")
        for note, style in notes:
            show(note, style)
    else:
        for problem in problems.listed:
            named = {"ticket": problem["ticket"], "record": problem["seq"], "line": problem["line"]}
            place = ", ".join(f"{name} {value}" for name, value in named.items() if value is not None)
            show(f"{place}: {problem['problem']}" if place else problem["problem"], "red")
        shown = f"; the first {len(problems.listed)} are shown" if problems.count > len(problems.listed) else ""
        show(f"{count(problems.count, 'problem')}{shown}.", "bold")
    raise typer.Exit(1 if problems.count else 0)
