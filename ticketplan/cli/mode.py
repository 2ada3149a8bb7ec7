"""`ticketplan mode`, `pause` and `resume`."""

from enum import StrEnum
from typing import Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.controls import at_the_controls
from ticketplan.cli.moments import moment
from ticketplan.cli.output import listing

app = typer.Typer(no_args_is_help=True, help="How far the agent may go: shadow, draft or live.")

Actions = Annotated[list[str] | None, typer.Option("--action", help="Only this action. Give it again for more.")]


class Choice(StrEnum):
    SHADOW = "shadow"
    DRAFT = "draft"
    LIVE = "live"


@app.command("set")
def set_mode(
    mode: Annotated[Choice, typer.Argument(case_sensitive=False)],
    actions: Actions = None,
    helpdesk: Annotated[str | None, typer.Option(help="Only this helpdesk's tickets. They go no further.")] = None,
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Set the mode of the tenant, of some actions or of a helpdesk. It holds from each ticket's next step."""
    with at_the_controls(tenant, user, note, as_json, of_a_helpdesk=bool(helpdesk)) as controller:
        controller.set_mode(mode.value, actions=actions or (), helpdesk=helpdesk)


@app.command()
def reset(
    actions: Annotated[list[str], typer.Option("--action", help="Give it again for more.")],
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Let actions follow the tenant's mode again."""
    with at_the_controls(tenant, user, note, as_json) as controller:
        controller.set_mode(None, actions=actions)


@app.command("cut-over")
def cut_over(
    helpdesk: str,
    time: Annotated[str, typer.Argument(help="A date in UTC, now, or 2d for two days ago.")],
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Move a helpdesk's cut-over. A ticket whose customer has not written since is left to people."""
    since = moment(time, "The cut-over")
    with at_the_controls(tenant, user, note, as_json, of_a_helpdesk=True) as controller:
        controller.set_cut_over(helpdesk, since)


@app.command()
def history(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List every change of a mode, a pause or a cap, with who made it."""
    from ticketplan.store.controls import history as changes

    with options.tenant_transaction(tenant) as transaction:
        found = changes(transaction)
    with listing(as_json, "When (UTC)", "Who", "Did", "Note", empty="Nothing has been changed.") as add:
        for one in found:
            add(one, one["time"][:19].replace("T", " "), one["by"], one["change"], one["note"] or "")


def pause(
    actions: Actions = None,
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Let no step start, or no step of some actions. Events are still taken in, read and planned for."""
    with at_the_controls(tenant, user, note, as_json) as controller:
        controller.pause(actions or ())


def resume(
    actions: Actions = None,
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """End a pause. Each ticket that waited is decided again, as it is now."""
    with at_the_controls(tenant, user, note, as_json) as controller:
        controller.resume(actions or ())
