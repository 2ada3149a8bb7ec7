"""`ticketplan read`."""

import typer

from ticketplan.cli import options
from ticketplan.cli.output import Complaints, console, count, emit, excerpt, show, table

_ROWS_SHOWN = 200


def read(
    files: options.Files,
    source: options.Source = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    body_column: options.BodyColumn = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    as_json: options.Json = False,
) -> None:
    """Show how files are understood, as native events. Needs no server."""
    from ticketplan.importers.files import read_file

    how = options.read_options(
        columns, encoding, source, dates, timezone, id=id_column, title=title_column, body=body_column
    )
    rows = table("Ticket", "Event", "Time", "From", "Title", "Text")
    read_count, rejected = 0, Complaints()
    for item in rejected.sift(item for file in files for item in read_file(file, how)):
        read_count += 1
        if as_json:
            emit(item.model_dump(mode="json", exclude_unset=True))
        elif read_count <= _ROWS_SHOWN:
            author = item.data.author
            cells = (
                item.subject,
                item.type.removeprefix("ticket."),
                f"{item.time:%Y-%m-%d %H:%M}Z" if item.time else None,
                author and (author.email or author.id or author.role),
                getattr(item.data, "title", None),
                getattr(item.data, "body", None),
            )
            rows.add_row(*(excerpt(cell or "", 60) for cell in cells))
    if not as_json:
        console().print(rows)
        more = f" The first {_ROWS_SHOWN} are shown; --json prints all." if read_count > _ROWS_SHOWN else ""
        show(f"\n{count(read_count, 'event')}, {rejected.count:,} rejected.{more}")
    raise typer.Exit(1 if rejected.count else 0)
