"""`ticketplan key`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.output import console, emit, printable, say, show, table
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.store.credentials import KeyListing

app = typer.Typer(no_args_is_help=True, help="Make and revoke API keys.")

_SCOPES = "events (the default), conversation, read, approve, work, audit, policies, controls, a2a, act-as, or all."


@app.command()
def create(
    scopes: Annotated[list[str] | None, typer.Option("--scope", help=_SCOPES)] = None,
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    user: Annotated[str | None, typer.Option(help="It acts as this user, and can do no more than they.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="LENGTH", help="Such as 90d. By default, never.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Make an API key. It is shown once; only its hash is kept."""
    from ticketplan.domain.sanitiser import clean_text
    from ticketplan.gateway.access import keys
    from ticketplan.planner.policy.durations import parse_duration
    from ticketplan.store import users

    try:
        lasts = parse_duration(expires) if expires else None
    except ValueError as error:
        raise UsageError(f"--expires {expires}: it {error}.") from None
    with options.tenant_transaction(tenant, sets_up=True) as transaction:
        owner = users.find(transaction, user) if user else None
        key, listing = keys.create(transaction, scopes or (), label=clean_text(label), user=owner, lasts=lasts)
    if as_json:
        emit({"key": key, "tenant": tenant} | _as_json(listing))
    else:
        say(f"Key {listing.id} of tenant {tenant}, for {', '.join(listing.scopes)}. It cannot be shown again:")
        print(key)


@app.command("list")
def list_keys(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the keys, without their secrets."""
    from ticketplan.store import credentials

    with options.tenant_transaction(tenant) as transaction:
        listings = credentials.keys(transaction)
    rows = table("ID", "Label", "Scopes", "User", "Made", "State")
    for one in listings:
        if as_json:
            emit(_as_json(one))
        cells = one.id, one.label, ", ".join(one.scopes), one.user or "", f"{one.created_at:%Y-%m-%d}", _state(one)
        rows.add_row(*map(printable, cells))
    if not as_json:
        console().print(rows if listings else "There are no keys. Make one with `ticketplan key create`.")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="Its id, or the key itself.")],
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """End a key for good. For sending events, that takes up to a second."""
    from ticketplan.gateway.access.keys import id_of
    from ticketplan.store import credentials

    with options.tenant_transaction(tenant) as transaction:
        listing = credentials.revoke_key(transaction, id_of(key))
    if listing is None:
        raise UsageError(f"Tenant {tenant} has no such key. `ticketplan key list` shows the ids.")
    if as_json:
        emit(_as_json(listing))
    else:
        show(f"Key {listing.id} is revoked.")


def _state(key: "KeyListing") -> str:
    if key.revoked_at or not key.expires_at:
        return "revoked" if key.revoked_at else "good"
    return f"good until {key.expires_at:%Y-%m-%d}" if key.expires_at > datetime.now(UTC) else "expired"


def _as_json(key: "KeyListing") -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in key._asdict().items()}
