"""What is particular to the tables that Zendesk, Jira and ServiceNow export."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ticketplan.importers.input_files import Row
from ticketplan.importers.tables import Table
from ticketplan.text.keywords import plain

_JIRA_COMMENT = re.compile(r"([^;\n]{0,40}\d:\d\d[^;\n]{0,20});([^;\n]{0,200});(.*)", re.DOTALL)
_JOURNAL_ENTRY = re.compile(
    r"^(\d[\d./-]{7,9} \d[\d:]{3,7}(?: [AP]M)?) - ([^\n]{1,200}) \(([^()\n]{1,50})\)$", re.MULTILINE
)
_HTML = re.compile(r"<(?:!doctype|html|div|p|span|table)[\s>]", re.IGNORECASE)


class Comment(NamedTuple):
    time: str
    author: dict[str, str]
    text: str
    public: bool


class Export:
    """Any table. The subclasses are for the helpdesks that need more."""

    signs: tuple[set[str], ...] = ()
    """Any of these sets of headers gives the helpdesk away."""
    comment_headers: tuple[str, ...] = ()
    tag_separator = r"[,;|\n]"
    needs_text = True
    blanks: tuple[str, ...] = ("",)

    def __init__(self, table: Table) -> None:
        self._keys = [plain(header) for header in table.headers]
        self.comment_columns = [at for at, key in enumerate(self._keys) if key in self.comment_headers]

    def plain_text(self, cell: str) -> str:
        if not (_HTML.match(cell) and cell.endswith(">")):
            return cell
        from ticketplan.text.markup import from_html

        return from_html(cell)

    def comments(self, row: Row) -> Iterator[Comment]:
        """Raises ValueError."""
        return iter(())

    def cell(self, row: Row, *keys: str) -> str:
        return next((row.cells[self._keys.index(key)] for key in keys if key in self._keys), "")


class Zendesk(Export):
    signs = ({"summationcolumn"}, {"requesterexternalid"}, {"requesterdomain"}, {"requester", "requested", "subject"})
    tag_separator = r"[,\s]"
    blanks = ("", "-")


class Jira(Export):
    signs = ({"issuekey", "summary"}, {"workitemkey", "summary"})
    comment_headers = ("comment",)
    tag_separator = r"[,\s]"

    def plain_text(self, cell: str) -> str:
        from ticketplan.text.jira_markup import from_jira_markup

        return from_jira_markup(cell)

    def comments(self, row: Row) -> Iterator[Comment]:
        reporter = {self.cell(row, "reporterid"), self.cell(row, "reporter")} - {""}
        for cell in filter(None, (row.cells[at] for at in self.comment_columns)):
            parts = _JIRA_COMMENT.fullmatch(cell)
            time, author, text = parts.groups() if parts else ("", "", cell)
            # The export does not say which comments were internal, so none of staff's is taken for public.
            public = author in reporter
            yield Comment(time, {} if public else {"role": "agent", "id": author}, text, public)


class ServiceNow(Export):
    signs = (
        *({"number", key} for key in ("incidentstate", "sysupdatedon", "sysupdatedat", "sysmodcount", "callerid")),
        {"number", "shortdescription"},
        {"number", "assignmentgroup"},
    )
    comment_headers = ("comments", "additionalcomments", "worknotes", "commentsandworknotes")
    needs_text = False
    blanks = ("", "?", "(empty)")

    def comments(self, row: Row) -> Iterator[Comment]:
        caller = self.cell(row, "caller", "callerid")
        for at in self.comment_columns:
            above, *parts = _JOURNAL_ENTRY.split(row.cells[at])
            entries = [("", "", "", above), *zip(*[iter(parts)] * 4, strict=True)]
            # A journal has its newest entry first.
            for time, name, kind, text in reversed(entries):
                if text.strip() not in self.blanks:
                    public = self._keys[at] != "worknotes" and plain(kind).startswith(
                        ("additionalcomments", "comments")
                    )
                    author = {} if public and name == caller else {"role": "agent", "name": name}
                    yield Comment(time, author, text.strip(), public)


_KINDS: dict[str, type[Export]] = {"zendesk": Zendesk, "jira": Jira, "servicenow": ServiceNow}


def export_of(table: Table, source: str | None) -> Export:
    """By the headers or, where they do not tell, by the name of the source."""
    keys = set(map(plain, table.headers))
    shown = (kind for kind in _KINDS.values() if any(sign <= keys for sign in kind.signs))
    return next(shown, _KINDS.get(plain(source or ""), Export))(table)
