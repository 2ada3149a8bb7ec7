"""`ticketplan customers`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import Complaints, count, show_result

app = typer.Typer(no_args_is_help=True, help="Keep the customer records that policies read as `requester`.")

_BATCH = 500


@app.command("import")
def import_customers(
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines. Each record has an id, an email or both.")],
    tenant: options.Tenant = "default",
    id_column: options.IdColumn = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    as_json: options.Json = False,
) -> None:
    """Add customer records, or overwrite the attributes that the file gives."""
    from ticketplan.importers.customers import read_customers
    from ticketplan.store.customers import import_records

    items = read_customers(file, options.read_options(columns, encoding, None, dates, timezone, id=id_column))
    imported, rejected = 0, Complaints()
    records = rejected.sift(items)
    with options.installation(sets_up=True) as here:
        # A transaction for each batch, so that a large file does not hold up ingest.
        while batch := list(islice(records, _BATCH)):
            with here.database.transaction(here.tenant(tenant)) as transaction:
                import_records(transaction, batch)
            imported += len(batch)
    said = f"Imported {count(imported, 'customer record')}" + (
        f"; {rejected.count:,} rejected." if rejected.count else "."
    )
    show_result(as_json, {"imported": imported, "rejected": rejected.count}, said)
    raise typer.Exit(1 if rejected.count else 0)
