"""`ticketplan sla`."""

from datetime import datetime, timedelta, tzinfo
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.moments import moment
from ticketplan.cli.output import console, count, emit, printable, show, table
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.durations import format_hours

if TYPE_CHECKING:
    from ticketplan.domain.calendars import Explanation

app = typer.Typer(no_args_is_help=True, help="Working hours and deadlines.")

_ROWS_AT_EACH_END = 20


@app.command()
def due(
    calendar: Annotated[str, typer.Option("--calendar", metavar="NAME", help="One of the policy's calendars.")],
    start: Annotated[
        str,
        typer.Option("--from", metavar="TIME", help="Such as 2026-03-27T16:00, in the calendar's zone, or now."),
    ],
    after: Annotated[str, typer.Option("--after", metavar="LENGTH", help="Working time, such as 90m or 16h.")],
    policy: options.PolicyPath = None,
    as_json: options.Json = False,
) -> None:
    """Say when some working time runs out, and why then. Needs no server."""
    from ticketplan.domain.calendars import WorkingTime
    from ticketplan.planner.policy.calendar_checks import ambiguity
    from ticketplan.policy_files import load_policy, policy_file

    duration = options.duration("--after", after)
    calendars = load_policy(policy).calendars
    if calendar not in calendars:
        raise UsageError(unknown("calendar", calendar, calendars, f"in {policy_file(policy)}"))
    if doubt := ambiguity(after, calendars[calendar]):
        raise UsageError(f"--after: {doubt}")
    time = WorkingTime(calendars[calendar])
    begins = moment(start, "--from", time.zone)
    answer = time.explain(begins, duration)
    if as_json:
        emit(_as_json(begins, answer, time.zone))
    else:
        _show(begins, duration, answer, time.zone)


def _as_json(start: datetime, answer: "Explanation", zone: tzinfo) -> dict[str, Any]:
    return {
        "due": _iso(answer.due),
        "due_local": answer.due.astimezone(zone).isoformat(),
        "from": _iso(start),
        "timezone": str(zone),
        "counted": [{"from": _iso(opens), "to": _iso(closes)} for opens, closes in answer.stretches],
        "skipped": [
            {"date": day.isoformat(), "reason": "closed" if name is None else "holiday", "name": name or None}
            for day, name in answer.skipped
        ],
    }


def _iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def _show(start: datetime, duration: timedelta, answer: "Explanation", zone: tzinfo) -> None:

    show(f"Due {_local(answer.due, zone)} ({_iso(answer.due)})", "green")
    show(f"That is {format_hours(duration)} of working time after {_local(start, zone)}, in {zone}.\n")
    lines = [(day, f"{day:%a} {day}", "", _reason(holiday)) for day, holiday in answer.skipped]
    for opens, closes in answer.stretches:
        lines.append(
            (opens.astimezone(zone).date(), _local(opens, zone), _local(closes, zone), format_hours(closes - opens))
        )
    lines.sort(key=lambda line: line[0])
    cells = [line[1:] for line in lines]
    if len(cells) > 3 * _ROWS_AT_EACH_END:
        more = count(len(cells) - 2 * _ROWS_AT_EACH_END, "more row")
        cells[_ROWS_AT_EACH_END:-_ROWS_AT_EACH_END] = [("…", "", f"{more}; --json has them all")]
    rows = table("From", "To", "Counted")
    for row in cells:
        rows.add_row(*map(printable, row))
    console().print(rows)
    if start.astimezone(zone).utcoffset() != answer.due.astimezone(zone).utcoffset():
        show("\nThe clocks change in between. What counts is the time that really passes.", "dim")


def _reason(holiday: str | None) -> str:
    if holiday is None:
        return "skipped: closed"
    return f"skipped: {holiday} (holiday)" if holiday else "skipped: holiday"


def _local(moment: datetime, zone: tzinfo) -> str:
    local = moment.astimezone(zone)
    return f"{local:%a} {local.date()} {local:{'%H:%M:%S' if local.second else '%H:%M'}} {local:%Z}"
