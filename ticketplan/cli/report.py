"""`ticketplan report`."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.moments import moment
from ticketplan.cli.output import console, count, emit, printable, show, table
from ticketplan.domain.errors import UsageError
from ticketplan.domain.reasons import HAND_OFF_REASONS

_SETTLEMENTS = {
    "resolved": "resolved with no person",
    "with_people": "needed a person or lost the customer",
    "routed_or_acknowledged": "only routed or acknowledged",
    "open": "still open",
}


def report(
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Tickets opened from then: a date in UTC, or 7d for a week ago.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Tickets opened before then.")] = None,
    source: Annotated[str | None, typer.Option(help="Only this helpdesk's or source's tickets.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Show volumes, what was resolved, hand-off reasons, SLA attainment, and how shadow compares with people."""
    from ticketplan.audit.report import report as counted

    start, end = moment(since, "--since") if since else None, moment(until, "--until") if until else None
    if start and end and end <= start:
        raise UsageError(f"--until {until} is not after --since {since}.")
    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        found = counted(transaction, start, end, source)
    if as_json:
        emit(found)
    elif not found["tickets"]:
        show("No ticket matches." if since or until or source else f"Tenant {tenant} has no tickets.")
    else:
        _volumes(found)
        _hand_offs_and_slas(found)
        _shadow(found["shadow"])


def _volumes(found: dict[str, Any]) -> None:
    days, outcomes = found["days"], found["outcomes"].items()
    span = f"on {min(days)}" if len(days) == 1 else f"from {min(days)} to {max(days)}"
    show(f"{count(found['tickets'], 'ticket')}, opened {span} (UTC).", "bold")
    show(", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in outcomes) + ".")
    show(", ".join(f"{number:,} {_SETTLEMENTS[name]}" for name, number in found["settlements"].items()) + ".")
    show("From " + ", ".join(f"{name} ({number:,})" for name, number in found["sources"].items()) + ".")
    _table(
        ("Request", "Open", "Done", "Refused", "Withdrawn", "Handed off"),
        (list(one.values()) for one in found["requests"]),
    )
    _table(
        ("Action", "Done", "Simulated"), ((one["action"], one["done"], one["simulated"]) for one in found["actions"])
    )


def _hand_offs_and_slas(found: dict[str, Any]) -> None:
    _table(
        ("Handed off because", "Tickets", "Such as"),
        (
            (HAND_OFF_REASONS.get(one["reason"], one["reason"]), one["tickets"], one["examples"])
            for one in found["hand_offs"]
        ),
    )
    keys = ("sla", "target", "met", "missed", "open", "attainment", "examples")
    _table(
        ("SLA", "Target", "Met", "Missed", "Open", "Attained", "Missed on"),
        ([one[key] for key in keys] for one in found["slas"]),
    )


def _shadow(shadow: dict[str, Any]) -> None:
    if not shadow["tickets"]:
        return
    show(f"\nIn shadow on {count(shadow['tickets'], 'ticket')}. What people then did:", "bold")
    keys = ("action", "same", "different", "untouched", "agreement", "examples")
    _table(
        ("It would have", "The same", "Otherwise", "Nothing yet", "Agreement", "Differs on"),
        ([one[key] for key in keys] for one in shadow["actions"] if one["same"] + one["different"] + one["untouched"]),
    )
    _table(
        ("Only people did", "Tickets", "Such as"),
        (
            ("reply" if one["what"] == "reply" else f"set {one['what']}", one["tickets"], one["examples"])
            for one in shadow["only_people"]
        ),
    )
    if unseen := [f"{one['action']} ({one['unseen']:,})" for one in shadow["actions"] if one["unseen"]]:
        show(f"\nThese change nothing on a ticket that could be compared: {', '.join(unseen)}.")


def _table(headers: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    rows = table(*headers)
    for line in lines:
        rows.add_row(*map(_cell, line))
    if rows.row_count:
        show()
        console().print(rows)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.1%}"
    return printable(", ".join(value) if isinstance(value, list) else value or "")
