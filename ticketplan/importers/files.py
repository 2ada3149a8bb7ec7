"""Reads a file of tickets, whatever its format, as native events."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event, parse_event
from ticketplan.importers.file_formats import open_file
from ticketplan.importers.input_files import ReadOptions, Record, Rejected, TextFile
from ticketplan.importers.json_records import may_be_json, read_records, starts_as_json
from ticketplan.importers.mail_files import holds_mail, read_mails
from ticketplan.importers.ticket_table import find_ticket_table, has_text, read_tickets
from ticketplan.importers.vocabulary import TICKET_COLUMNS

__all__ = ["ReadOptions", "Rejected", "read_file"]


def read_file(path: Path, options: ReadOptions) -> Iterator[Event | Rejected]:
    """Raises UsageError, when the first item is asked for, if the file cannot be used at all."""
    with open_file(path) as opened:
        if holds_mail(opened.binary):
            yield from read_mails(path, opened.binary, options.source)
            return
        with opened.text(options.encoding, TICKET_COLUMNS, options.columns) as file:
            yield from _read_text(file, options)


def _read_text(file: TextFile, options: ReadOptions) -> Iterator[Event | Rejected]:
    table = None if starts_as_json(file) else find_ticket_table(file, options)
    if table and (has_text(table) or not may_be_json(file)):
        yield from read_tickets(table, options)
    else:
        records = read_records(file, list_under="tickets")
        yield from file.read_each(records, lambda record: _events(record, options, file.where(record.line)))


def _events(record: Record, options: ReadOptions, where: str) -> Sequence[Event]:
    try:
        return [parse_event(record.text.encode())]
    except InvalidEventError as not_native:
        from ticketplan.importers import webhook_files, zendesk_export

        try:
            document = json.loads(record.text, strict=False)
        except (ValueError, RecursionError):
            raise not_native from None
        if zendesk_export.is_ticket(document):
            return zendesk_export.events_of(document, options.source or "zendesk-export")
        if (heard := webhook_files.hear_saved(document, record.text, options.source)) is None:
            raise
        if not heard.events:
            options.remark(f"{where}: ignored, as {heard.ignored}")
        return heard.events
