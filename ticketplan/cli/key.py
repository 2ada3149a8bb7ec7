"""`ticketplan key`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.output import emit, listing, say, show_result
from ticketplan.domain.errors import UsageError
from ticketplan.domain.sanitiser import clean_text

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
    from ticketplan.gateway.access import keys
    from ticketplan.store import users

    lasts = options.duration("--expires", expires) if expires else None
    with options.tenant_transaction(tenant, sets_up=True) as transaction:
        owner = users.find(transaction, user) if user else None
        key, made = keys.create(transaction, scopes or (), label=clean_text(label), user=owner, lasts=lasts)
    if as_json:
        emit({"key": key, "tenant": tenant} | _as_json(made))
    else:
        say(f"Key {made.id} of tenant {tenant}, for {', '.join(made.scopes)}. It cannot be shown again:")
        print(key)


@app.command("list")
def list_keys(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the keys, without their secrets."""
    from ticketplan.store import credentials

    with options.tenant_transaction(tenant) as transaction:
        listings = credentials.keys(transaction)
    empty = "There are no keys. Make one with `ticketplan key create`."
    with listing(as_json, "ID", "Label", "Scopes", "User", "Made", "State", empty=empty) as add:
        for one in listings:
            add(
                _as_json(one),
                one.id,
                one.label,
                ", ".join(one.scopes),
                one.user or "",
                f"{one.created_at:%Y-%m-%d}",
                _state(one),
            )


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
        revoked = credentials.revoke_key(transaction, id_of(key))
    if revoked is None:
        raise UsageError(f"Tenant {tenant} has no such key. `ticketplan key list` shows the ids.")
    show_result(as_json, _as_json(revoked), f"Key {revoked.id} is revoked.")


def _state(key: "KeyListing") -> str:
    if key.revoked_at or not key.expires_at:
        return "revoked" if key.revoked_at else "good"
    return f"good until {key.expires_at:%Y-%m-%d}" if key.expires_at > datetime.now(UTC) else "expired"


def _as_json(key: "KeyListing") -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in key._asdict().items()}
