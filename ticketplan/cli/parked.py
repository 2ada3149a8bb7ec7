"""`ticketplan parked`."""

import uuid
from typing import Annotated, Any

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.output import excerpt, listing, show_result
from ticketplan.domain.errors import CheckError, InvalidEventError

app = typer.Typer(no_args_is_help=True, help="Work that has stopped and needs a person.")

Item = Annotated[str, typer.Argument(help="A ticket's id, or the id of an event in quarantine.")]


@app.command("list")
def list_parked(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List parked tickets and quarantined events, each with its reason."""
    from ticketplan.store import events, pages

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        items: list[dict[str, Any]] = [
            {"kind": "ticket", "ticket": row.subject, "source": row.source, "reason": row.reason}
            | {"since": row.updated_at.isoformat()}
            for row in pages.all_parked(transaction)
        ]
        items += [
            {"kind": "event", "id": row.id, "origin": row.origin, "reason": row.reason, "size": row.size}
            | {"since": row.received_at.isoformat(), "start": row.start.decode(errors="replace")}
            for row in events.all_quarantined(transaction)
        ]
    with listing(as_json, "What", "Since (UTC)", "Why", empty="Nothing is parked or in quarantine.") as add:
        for item in items:
            what = (
                f"ticket {item['ticket']}" if item["kind"] == "ticket" else f"event {item['id']}\nfrom {item['origin']}"
            )
            start = f"\n{excerpt(item['start'], 60)}" if item.get("start") else ""
            add(item, what + start, item["since"][:19].replace("T", " "), item["reason"])


@app.command()
def retry(
    item: Item,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Try again, once the cause is mended. A write that may have happened is never repeated on a guess."""
    if not _release_event(item, tenant, as_json, retry=True):
        with staff.at_work(item, source, tenant, user, note, as_json) as person:
            person.retry_parked()


@app.command()
def resolve(
    item: Item,
    done: Annotated[
        bool | None, typer.Option("--done/--not-done", help="Whether the write that is in doubt took effect.")
    ] = None,
    user: staff.As = None,
    note: staff.Note = None,
    source: options.TicketSource = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Settle it yourself: say whether a write happened, take a failing ticket from the agent, or drop an event."""
    if not _release_event(item, tenant, as_json, retry=False):
        with staff.at_work(item, source, tenant, user, note, as_json) as person:
            person.resolve_parked(done=done)


def _release_event(item: str, tenant: str, as_json: bool, *, retry: bool) -> bool:
    from ticketplan.consumers.roles.ingest import release_quarantined

    try:
        key = str(uuid.UUID(item))
    except ValueError:
        return False
    with options.installation() as here:
        uow_factory = here.intake_uow_factory() if retry else here.uow_factory
        here.callback(uow_factory.broker.close)
        try:
            found = release_quarantined(uow_factory, here.tenant(tenant), key, retry=retry)
        except InvalidEventError as error:
            raise CheckError(f"The event is still broken ({error}). Send a mended one, then resolve this.") from None
    if found:
        outcome = "accepted" if retry else "dropped"
        show_result(as_json, {"id": key, "outcome": outcome}, f"The event is {outcome}.")
    return found
