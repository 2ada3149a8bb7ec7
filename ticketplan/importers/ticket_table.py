"""Turns the rows of a table into events."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from ticketplan.domain.errors import InvalidEventError, UsageError
from ticketplan.domain.events import Changes, Event
from ticketplan.importers.exports import Export, export_of
from ticketplan.importers.input_files import ReadOptions, Rejected, Row, TextFile
from ticketplan.importers.table_history import History, RowEvents, short_hash
from ticketplan.importers.tables import Table, find_table, require_chosen
from ticketplan.importers.values import Values, whole_id
from ticketplan.importers.vocabulary import TICKET_COLUMNS, is_placeholder
from ticketplan.text.dates import parse_time, settle_order, zone_named
from ticketplan.text.keywords import PRIORITIES, STATUSES, plain, snake_case

_ADDRESS = re.compile(r"(?:(?P<name>[^<>]*)<)?(?P<email>[^\s<>@]+@[^\s<>@]+)>?")
_PREFIXED = re.compile(r"(requester|fields)\s*\.(.+)", re.IGNORECASE)
_PROSE_WORDS = 6


def find_ticket_table(file: TextFile, options: ReadOptions) -> Table:
    for field in options.columns:
        if field not in TICKET_COLUMNS and not _PREFIXED.fullmatch(field):
            known = ", ".join(TICKET_COLUMNS)
            raise UsageError(f"--column {field}: there is no such field; use {known}, requester.NAME or fields.NAME")
    return find_table(file, TICKET_COLUMNS, options.columns)


def has_text(table: Table) -> bool:
    return "title" in table.columns or "body" in table.columns


def read_tickets(table: Table, options: ReadOptions) -> Iterator[Event | Rejected]:
    require_chosen(table, options.columns)
    export = export_of(table, options.source)
    if "body" not in options.columns and table.columns.get("body") in export.comment_columns:
        table = replace(table, columns={field: at for field, at in table.columns.items() if field != "body"})
    _require_text(table, export, options.columns)
    layout = _Layout(table, export, options)
    with closing(History()) as history:
        yield from table.file.read_each(table.rows(), lambda row: history.events(layout.reading(row), row.line))


def _require_text(table: Table, export: Export, chosen: Mapping[str, str]) -> None:
    advice = "name the one with the customer's words with --body-column (and see --title-column, --id-column)"
    if export.needs_text and not has_text(table):
        raise table.unusable("no column looks like a ticket's text", advice)
    if "body" in table.columns or "body" in chosen or (type(export) is not Export and has_text(table)):
        return
    # Titles alone will do, unless the real text is there under a name that we do not know.
    sample = [row.cells for row in islice(table.rows(), 50) if isinstance(row, Row)]
    known = {*table.columns.values(), *export.comment_columns}
    for position, header in enumerate(table.headers):
        sizes = [_words(cells[position]) for cells in sample if cells[position]]
        if position not in known and sizes and sum(sizes) / len(sizes) >= _PROSE_WORDS:
            raise table.unusable(
                f"no column is named like a ticket's body, but {header!r} holds sentences",
                f"{advice}, or give --column body= to read the titles alone",
            )


def _words(text: str) -> int:
    # Chinese and Japanese have no spaces, and about two characters to a word.
    return len(text.split()) + sum("\u3040" <= character <= "\u9fff" for character in text) // 2


class _Layout:
    """Where each column of one table goes in an event."""

    def __init__(self, table: Table, export: Export, options: ReadOptions) -> None:
        self._export = export
        self._source = options.source or "csv"
        self._zone = zone_named(options.timezone)
        self._names = names = table.names
        self._columns = {field: at for field, at in table.columns.items() if field in TICKET_COLUMNS}
        self._tags = [at for at, name in enumerate(names) if "tags" in self._columns and name == self._name("tags")]
        self._time = [self._columns["time"]] if "time" in self._columns else []
        if self._time and self._name("time") == "date" and "time" in names:
            self._time.append(names.index("time"))

        self._requester = {"tier": self._columns["tier"]} if "tier" in self._columns else {}
        self._fields: list[tuple[str, int]] = []
        renamed = {at: field for field, at in table.columns.items() if field != "updated"}
        self._updated = self._columns.pop("updated", None)
        used = {*self._columns.values(), *self._tags, *self._time, *export.comment_columns}
        for at in sorted({*range(len(names))} - used):
            prefixed = _PREFIXED.fullmatch(renamed.get(at, table.headers[at]))
            if prefixed and prefixed[1].lower() == "requester":
                self._requester[snake_case(prefixed[2])] = at
            else:
                self._fields.append((snake_case(prefixed[2]) if prefixed else names[at], at))
        self._repeated = {name for name, count in Counter(name for name, _ in self._fields).items() if count > 1}

        self._values = Values(table, self._requester.values(), options)
        rows = table.rows() if self._time or self._updated is not None or export.comment_columns else ()
        self._order = options.date_order or settle_order(
            (table.file.where(row.line), text) for row in rows if isinstance(row, Row) for text in self._times(row)
        )

    def reading(self, row: Row) -> RowEvents:
        if len(self._export.blanks) > 1:
            row = row._replace(cells=["" if cell in self._export.blanks else cell for cell in row.cells])
        cells = {field: row.cells[at] for field, at in self._columns.items() if row.cells[at]}
        cells |= {field: whole_id(cells[field]) for field in ("id", "customer_id") if field in cells}
        if "title" not in cells and "body" not in cells and (self._export.needs_text or "id" not in cells):
            raise InvalidEventError("the row has neither a title nor a body; fill one in, or remove the row")
        data = self._data(row, cells)
        content: dict[str, Any] = {"data": data}
        if self._time:
            content |= self._when(self._time_text(row), self._name("time"))
        if is_placeholder(ticket := cells.get("id", "")):
            ticket = f"row-{short_hash(content)}"
        envelope = {"specversion": "1.0", "source": self._source, "subject": ticket}
        created = envelope | {"type": "ticket.created", "id": f"{ticket}/created"} | content
        messages = []
        for number, comment in enumerate(self._export.comments(row)):
            said = self._said(comment.text) | {"author": comment.author or data["author"], "public": comment.public}
            message = {"data": said} | self._when(comment.time or self._time_text(row), "a comment's time")
            # The number keeps the order of those written in the same minute.
            name = f"{ticket}/comment/{number:04}-{short_hash(list(comment))}"
            messages.append(envelope | {"type": "ticket.message", "id": name} | message)
        return RowEvents(created, messages, lambda: self._update(row, created))

    def _update(self, row: Row, created: dict[str, Any]) -> dict[str, Any] | None:
        if self._updated is None or not (when := self._when(row.cells[self._updated], self._names[self._updated])):
            return None
        data = created["data"]
        state: dict[str, Any] = {field: None for field in ("team", "assignee") if field in self._columns}
        state |= {field: data[field] for field in Changes.model_fields if field in data}
        state["fields"] = dict.fromkeys(name for name, _ in self._fields) | data.get("fields", {})
        step = self._export.cell(row, "sysmodcount")
        return created | when | {"type": "ticket.updated", "id": step if step.isdecimal() else "", "data": state}

    def _when(self, text: str, what: str) -> dict[str, str]:
        try:
            return {} if is_placeholder(text) else {"time": parse_time(text, self._order, self._zone).isoformat()}
        except ValueError as error:
            raise InvalidEventError(f"{what}: {error}") from None

    def _times(self, row: Row) -> Iterator[str]:
        yield self._time_text(row)
        yield "" if self._updated is None else row.cells[self._updated]
        yield from (comment.time for comment in self._export.comments(row))

    def _said(self, cell: str) -> dict[str, str]:
        body = self._export.plain_text(cell)
        return {"body": body} if body == cell else {"body": body, "original": cell}

    def _data(self, row: Row, cells: dict[str, str]) -> dict[str, Any]:
        data: dict[str, Any] = {"title": cells["title"]} if "title" in cells else {}
        data |= self._said(cells["body"]) if "body" in cells else {}
        data |= {field: cells[field] for field in ("team", "assignee") if not is_placeholder(cells.get(field, ""))}
        fields: dict[str, Any] = {}
        for name, at in self._fields:
            if cell := row.cells[at]:
                fields[name] = [*fields.get(name, []), cell] if name in self._repeated else cell
        for field, meanings in (("status", STATUSES), ("priority", PRIORITIES)):
            # ServiceNow and Zammad put a rank before the word: "2 - High".
            if meaning := meanings.get(plain(cells.get(field, "")[:50]).lstrip("0123456789")):
                data[field] = meaning
            elif field in cells:
                fields.setdefault(self._name(field), cells[field])
        data["author"] = _author(cells)
        if "email" in cells and "email" not in data["author"]:
            fields.setdefault(self._name("email"), cells["email"])
        split = (re.split(self._export.tag_separator, row.cells[at]) for at in self._tags)
        tags = [tag.strip() for some in split for tag in some if tag.strip()]
        requester = self._values.record(row, sorted(self._requester.items()))
        optional = {"tags": list(dict.fromkeys(tags)), "requester": requester, "fields": dict(sorted(fields.items()))}
        return data | {key: value for key, value in optional.items() if value}

    def _time_text(self, row: Row) -> str:
        return " ".join(row.cells[at] for at in self._time).strip()

    def _name(self, field: str) -> str:
        return self._names[self._columns[field]]


def _author(cells: dict[str, str]) -> dict[str, str]:
    author = {"role": "customer"}
    if not is_placeholder(cells.get("customer_id", "")):
        author["id"] = cells["customer_id"]
    # "From" or "Requester" may hold a name, an address or both.
    for field in ("name", "email"):
        if match := _ADDRESS.fullmatch(cells.get(field, "")[:1000]):
            author["email"] = match["email"]
            if name := (match["name"] or "").strip(' "'):
                author.setdefault("name", name)
        elif field == "name" and field in cells:
            author["name"] = cells["name"]
    return author
