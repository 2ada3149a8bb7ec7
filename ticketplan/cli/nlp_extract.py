"""`ticketplan nlp extract`."""

from datetime import UTC, datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from ticketplan.cli import options
from ticketplan.cli.output import Complaints, console, count, emit, excerpt, printable, say, show, table
from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.values import spell

_TICKETS_AT_ONCE = 128
_TICKETS_SHOWN = 50
_VALUES_SHOWN = 4
_CLAUSES_SHOWN = 6


def extract(
    files: options.Files,
    policy: options.PolicyPath = None,
    tenant: options.Tenant = "default",
    source: options.Source = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    body_column: options.BodyColumn = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    dates: options.Dates = None,
    timezone: options.Timezone = "UTC",
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="When messages that state no time were written, as 2026-03-27T09:00."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show what the model reads in the files' tickets, and the sentence that each fact rests on. Needs no server."""
    from ticketplan import offline_reader
    from ticketplan.domain.rulebook import Rulebook
    from ticketplan.importers.files import read_file
    from ticketplan.nlp.service import Reader
    from ticketplan.nlp.startup import prepare
    from ticketplan.policy_files import load_policy, unreadable_facts
    from ticketplan.settings import load_settings
    from ticketplan.telemetry.logs import configure_logs

    settings, problems = load_settings(), Complaints()
    configure_logs("error", "nlp")
    rulebook = Rulebook(load_policy(policy, lambda it: unreadable_facts(settings, it)))
    how = options.read_options(
        columns, encoding, source, dates, timezone, id=id_column, title=title_column, body=body_column
    )

    events = problems.sift(item for file in files for item in read_file(file, how))
    tickets = offline_reader.tickets_of(events, rulebook, _moment(at, rulebook.policy.timezone) if at else None)
    wanted = tickets if as_json else tickets[:_TICKETS_SHOWN]
    prepare(settings.nlp, say)
    reader = Reader(settings.nlp)
    with console(errors=True).status("Learning the policy's examples"):
        reader.learn(tenant, rulebook.questions)
    # One by one at an endpoint, so that a text which fails has no other paid for twice.
    step = 1 if settings.llm_base_url else _TICKETS_AT_ONCE
    for start in range(0, len(wanted), step):
        for result in offline_reader.extract(reader, tenant, rulebook, wanted[start : start + step]):
            if reason := result.get("unreadable"):
                problems.add(f"{result['ticket']} could not be read: {reason}.")
            if as_json:
                emit(result)
            elif not reason:
                _show(result)
    if not as_json:
        more = f" The first {_TICKETS_SHOWN} are shown; --json prints all." if len(wanted) < len(tickets) else ""
        show(f"{count(len(tickets), 'ticket')} with a customer's text.{more}")
    raise typer.Exit(1 if problems.count else 0)


def _moment(written: str, timezone: str) -> datetime:
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        raise UsageError(f"--at takes a time such as 2026-03-27T09:00, and not {written!r}.") from None
    moment = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(timezone))
    if moment > datetime.now(UTC):
        raise UsageError(f"--at: {written} has not come yet, so no message can have been written then.")
    return moment


def _show(result: dict[str, Any]) -> None:

    from ticketplan.domain.extraction import NOTHING, spelled

    rows = table(printable(result["ticket"]), "Value", "Confidence", "Or perhaps", "Rests on")
    for name, fact in result["facts"].items():
        others = [spell(value) for value in fact["plausible"][1:]]
        doubt = ", ".join(others) if len(others) <= _VALUES_SHOWN else f"any of {len(others)} others"
        cells = name, spell(fact["value"]), f"{fact['confidence']:.0%}", doubt, excerpt(fact["evidence"] or "", 90)
        rows.add_row(*map(printable, cells), style="yellow" if others else None)
    for name, found in result["details"].items():
        words = found if isinstance(found, str) else ", ".join(found)
        if name in result["values"]:
            rows.add_row(printable(name), excerpt(spelled(result["values"][name]), 60), "", "", excerpt(words, 90))
        else:
            rows.add_row(printable(name), excerpt(words, 60))
    for name, (first, *rest) in result["unsure_details"].items():
        rows.add_row(printable(name), excerpt(first, 60), "", excerpt(", ".join(rest), 60), style="yellow")
    for clause in result.get("clauses", ()):
        first, *rest = clause["plausible"]
        if first != NOTHING or len(result["clauses"]) <= _CLAUSES_SHOWN:
            cells = "request", first, "", ", ".join(rest), excerpt(clause["text"], 90)
            rows.add_row(*map(printable, cells), style="yellow" if rest else None)
    for name, value in (result.get("answers", {}) | {"language": result.get("language")}).items():
        if value:
            rows.add_row(printable(name), printable(value))
    console().print(rows)
    show()
