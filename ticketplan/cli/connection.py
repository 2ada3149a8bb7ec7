"""`ticketplan connection`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, emit, listing, paragraph, show
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown

if TYPE_CHECKING:
    from ticketplan.connectors.base import Helpdesk
    from ticketplan.installation import Installation

app = typer.Typer(no_args_is_help=True, help="Check the connections to helpdesks and other systems.")


@app.command("test")
def check(
    name: Annotated[str, typer.Argument(help="As in the connections file.")], as_json: options.Json = False
) -> None:
    """Say what is wrong with a connection's set-up. It writes nothing, and needs none of Ticketplan's servers."""
    from ticketplan.actions.probes import probe
    from ticketplan.connection_file import load_connections, path_of
    from ticketplan.settings import load_settings

    settings = load_settings()
    known = load_connections(settings)
    if name in known.helpdesks:
        findings = known.helpdesks[name].check()
    elif name in known.connections:
        findings = probe(known.connections[name])
    else:
        raise UsageError(unknown("connection", name, [*known.helpdesks, *known.connections], f"in {path_of(settings)}"))
    wrong = 0
    for finding in findings:
        wrong += not finding.ok
        if as_json:
            emit({"connection": name} | finding._asdict())
        else:
            lead, style = ("ok    ", None) if finding.ok else ("WRONG ", "red")
            paragraph(finding.check + f": {finding.detail}" * bool(finding.detail), style, lead=lead)
    if not as_json:
        show(f"\n{count(wrong, 'thing')} to mend." if wrong else f"\nNothing is wrong with {name}.", "bold")
    raise typer.Exit(1 if wrong else 0)


@app.command("list")
def list_connections(as_json: options.Json = False) -> None:
    """List the connections, with each helpdesk's mode and how its polling goes."""
    with options.installation() as here:
        listed = [_helpdesk(here, helpdesk) for helpdesk in here.connections.helpdesks.values()]
        others = here.connections.connections.items()
        listed += [{"name": name, "kind": one.kind, "tenants": one.tenants} for name, one in others]
    empty = "There are no connections. TICKETPLAN_CONNECTIONS names their file."
    with listing(as_json, "Name", "Kind", "Tenants", "Mode", "Last poll (UTC)", empty=empty) as add:
        for one in listed:
            polled = (one.get("polled_at") or "")[:19].replace("T", " ")
            polled += f"\nfailing: {one['failure']}" if one.get("failure") else ""
            add(one, one["name"], one["kind"], ", ".join(one["tenants"]), one.get("mode") or "", polled)


def _helpdesk(here: "Installation", helpdesk: "Helpdesk") -> dict[str, Any]:
    from ticketplan.store import controls, polling

    with here.database.transaction(helpdesk.tenant) as transaction:
        current, progress = controls.current(transaction), polling.progress(transaction).get(helpdesk.name)
    return {
        "name": helpdesk.name,
        "kind": helpdesk.kind,
        "tenants": [helpdesk.tenant],
        "mode": current.mode_of(helpdesk.name) if helpdesk.name in current.helpdesks else "shadow",
        "polled_at": progress.polled_at.isoformat() if progress and progress.polled_at else None,
        "failure": progress.failure if progress and progress.failures else None,
    }
