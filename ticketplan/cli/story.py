"""Prints a ticket's audit records as a story."""

from rich.table import Column, Table
from rich.text import Text

from ticketplan.audit.explain.account import TicketAccount
from ticketplan.audit.explain.story.paragraphs import is_troubled, listed, told
from ticketplan.cli.output import console, count, excerpt, printable, show

_STYLES = {
    "event": "bold",
    "extraction": "magenta",
    "draft": "magenta",
    "decision": "cyan",
    "action": "green",
    "parked": "red",
}


def tell(account: TicketAccount) -> None:
    ticket, records = account.ticket, account.records
    fields = ticket.fields()
    show(f"{ticket.subject}  {excerpt(fields.get('title') or '', 100)}".strip(), "bold")
    story = Table.grid(
        Column(style="dim", justify="right"), Column(style="dim"), Column(overflow="fold"), padding=(0, 2)
    )
    day = None
    for record, wording in account.worded:
        story.add_row("", "", "")
        if record["time"][:10] != day:
            day = record["time"][:10]
            story.add_row("", "", Text(f"{day}, times in UTC", "dim"))
        headline, *lines = told(record, wording)
        troubled = is_troubled(record["data"])
        style = "yellow" if troubled and record["kind"] != "parked" else _STYLES.get(record["kind"], "")
        paragraph = Text.assemble((printable(headline), style), *(f"\n{printable(line)}" for line in lines))
        story.add_row(str(record["seq"]), record["time"][11:19], paragraph)
    console().print(story)
    now = listed(
        {name: fields[name] for name in ("status", "priority", "team", "assignee", "tags") if fields.get(name)}
    )
    show(f"\nNow {ticket.standing.replace('_', ' ')}: {now}. Source {ticket.source}, {count(len(records), 'record')}.")
