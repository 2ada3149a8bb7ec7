"""`ticketplan status`."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from ticketplan.cli import options
from ticketplan.cli.controls import in_words
from ticketplan.cli.output import console, emit, printable, say, show, table
from ticketplan.domain.errors import TicketplanError
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.durations import format_duration

if TYPE_CHECKING:
    from ticketplan.installation import Installation

_PILES = {
    "events": "Events to take in",
    "nlp": "Texts to read",
    "decide": "Tickets to plan",
    "actions": "Steps to run",
    "effects": "Calls to make",
    "approvals": "Approvals",
    "parked": "Parked tickets",
    "quarantined": "Quarantined events",
    "unanswered": "Customers who wait for a person",
}
_NEXT = {
    "approvals": "See `approval list`.",
    "parked": "See `parked list`.",
    "quarantined": "See `parked list`.",
    "unanswered": "See `ticket inbox`.",
}


def status(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Show what is waiting and for how long, and the modes, pauses and caps."""
    with options.installation() as here:
        state = _state(here, here.tenant(tenant))
        if not (as_json or here.settings.database_url):
            say(f"This is the embedded installation in {here.settings.home}.")
    if as_json:
        emit(state)
        return
    in_words(state)
    rows = table("Waiting", "How many", "Oldest", "")
    for name, words in _PILES.items():
        if (pile := state["backlog"][name])["waiting"]:
            remark = printable(pile["reason"] or _NEXT.get(name, ""))
            rows.add_row(words, f"{pile['waiting']:,}", age(pile["seconds"]), remark)
    show()
    console().print(rows if rows.row_count else "No work is waiting.")
    for source in state["sources"]:
        if source["silent"]:
            since = f"since {source['heard_at'][:16].replace('T', ' ')} UTC" if source["heard_at"] else "yet"
            show(f"The helpdesk {source['name']} has sent nothing {since}. Check its webhook.", "yellow")
        if source["poll_failure"]:
            show(f"Polling the helpdesk {source['name']} fails: {source['poll_failure']}", "yellow")
    for what, why in state["unknown"].items():
        show(f"The {what} could not be looked at. {why}", "red")


def age(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    return format_duration(timedelta(seconds=round(seconds) if seconds < 600 else round(seconds / 60) * 60))


def _state(here: "Installation", tenant: str) -> dict[str, Any]:
    """It is asked when things are broken, so all but the database may be."""
    from ticketplan.service.backlog import in_broker, sources
    from ticketplan.service.overview import overview
    from ticketplan.store.backlog import EVENTS, backlog

    unknown, helpdesks = {}, []
    try:
        helpdesks = list(here.connections.helpdesks.values())
    except (TicketplanError, PolicyError) as error:
        unknown["helpdesks"] = str(error)
    with here.database.transaction(tenant) as transaction:
        state, found, heard = overview(transaction), backlog(transaction), sources(transaction, helpdesks)
    piles = found.queues | {name: getattr(found, name) for name in _NEXT}
    try:
        piles[EVENTS] = piles[EVENTS].plus(in_broker(here.broker, tenant))
    except TicketplanError as error:
        unknown["events in the broker"] = str(error)
    return state | {
        "backlog": {name: pile._asdict() for name, pile in piles.items()},
        "sources": [one._asdict() | {"heard_at": one.heard_at and one.heard_at.isoformat()} for one in heard],
        "unknown": unknown,
    }
