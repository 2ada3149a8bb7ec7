"""`ticketplan eval show` and `history`."""

from typing import Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.evaluation import report
from ticketplan.cli.output import emit, listing, say, show
from ticketplan.domain.errors import UsageError


def show_run(
    number: Annotated[int | None, typer.Argument(metavar="[RUN]", help="Its number. By default, the newest.")] = None,
    only: Annotated[list[str] | None, typer.Option("--case", help="This case, with its answer and verdicts.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Show a stored run again, or some of its cases in full."""
    from ticketplan.evaluation.history import RUNS_WITH_ANSWERS, load

    with options.tenant_transaction(tenant) as transaction:
        run = load(transaction, number)
    results = {result.answer.case: result for result in run.results}
    if only and not results:
        raise UsageError(f"Run {run.number} is too old: only the last {RUNS_WITH_ANSWERS} keep their answers.")
    options.require_known("--case", "case", only or (), results)
    if as_json:
        for one in [results[name] for name in only] if only else [run]:
            emit(one.model_dump(mode="json"))
    elif only:
        for name in only:
            report.show_case(results[name])
    else:
        report.show_run(run)
        for warning in run.warnings:
            say(warning)


def history(
    dataset: Annotated[str | None, typer.Option(help="Only the runs on the cases of this name.")] = None,
    nightly: Annotated[bool, typer.Option("--nightly", help="Only the nightly runs.")] = False,
    most: Annotated[int, typer.Option("--limit", min=1, max=10_000, help="How many runs.")] = 20,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """List the runs with their scores, the oldest first."""
    from ticketplan.evaluation.history import recent

    with options.tenant_transaction(tenant) as transaction:
        runs = recent(transaction, dataset, ("nightly",) if nightly else ("full", "smoke", "nightly"), most)[::-1]
    metrics = list(dict.fromkeys(score.metric for run in reversed(runs) for score in run.scores))
    headers = "Run", "When (UTC)", "Kind", "Cases", *(name.replace("_", " ") for name in metrics), "Changed"
    with listing(as_json, *headers, empty="There are no such runs yet. Make one with `ticketplan eval`.") as add:
        for run in runs:
            scores = (run.score_of(metric) for metric in metrics)
            shares = [report.share(one.score) + " !" * bool(one.bad_nights) if one else "" for one in scores]
            about = run.number, f"{run.at:%Y-%m-%d %H:%M}", run.kind, run.dataset
            add(run.model_dump(mode="json", exclude={"results"}), *about, *shares, ", ".join(run.changed))
    if not as_json and any(score.bad_nights for run in runs for score in run.scores):
        show("! marks a bad night.", "dim")
