"""`ticketplan caps` and `bounce`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.controls import at_the_controls
from ticketplan.cli.output import show, show_result
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.service.controller import CapValue

app = typer.Typer(no_args_is_help=True, help="Limits on how much the agent does. `status` shows them.")
bounce = typer.Typer(no_args_is_help=True, help="Addresses that get no mail, since it has bounced for good.")


@app.command("set")
def set_caps(
    actions: Annotated[list[str] | None, typer.Option("--action", metavar="NAME=N", help="Its runs an hour.")] = None,
    each_action: Annotated[str | None, typer.Option(metavar="N", help="Runs an hour of any other action.")] = None,
    recipient: Annotated[str | None, typer.Option(metavar="N", help="Replies an hour to one customer.")] = None,
    domain: Annotated[str | None, typer.Option(metavar="N", help="Replies an hour to one mail domain.")] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="Steps in one turn of a ticket.")] = None,
    tokens: Annotated[str | None, typer.Option(metavar="N", help="Tokens a day at model endpoints.")] = None,
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Set caps. Each N is a number, off or default."""
    given = {"each_action": each_action, "recipient": recipient, "domain": domain, "steps": steps, "tokens": tokens}
    general = {name: _cap(f"--{name.replace('_', '-')} ", value) for name, value in given.items() if value is not None}
    own = {name: _cap(f"--action {name}=", cap) for name, cap in options.pairs(actions, "--action", "NAME=N").items()}
    if not (general or own):
        raise UsageError("Name a cap, as in `caps set --action refund=20 --recipient 5`.")
    with at_the_controls(tenant, user, note, as_json) as controller:
        controller.set_caps(general, own)


def _cap(flag: str, written: str) -> "CapValue":
    match written.strip().lower():
        case "off":
            return "off"
        case "default":
            return "default"
    try:
        return int(written)
    except ValueError:
        raise UsageError(f"{flag}{written}: give a whole number such as 20, or off, or default.") from None


@bounce.command()
def check(address: str, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Say whether an address is blocked. There is no list, since only hashes of addresses are kept."""
    from ticketplan.store.tenant_state import bounced_at

    with options.tenant_transaction(tenant) as transaction:
        time = bounced_at(transaction, address)
    said = f"bounced on {time:%Y-%m-%d}, and none is sent. `bounce clear` ends that" if time else "has not bounced"
    show_result(as_json, {"address": address, "bounced_at": time and time.isoformat()}, f"Mail to {address} {said}.")


@bounce.command()
def clear(
    address: str,
    user: staff.As = None,
    note: staff.Note = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Let mail go to an address again. Tickets that were handed off for it stay with people."""
    with at_the_controls(tenant, user, note, as_json) as controller:
        controller.clear_bounce(address)
        if not as_json:
            show(f"Mail may go to {address} again.\n")
