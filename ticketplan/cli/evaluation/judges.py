"""`ticketplan eval calibrate` and `recheck`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.evaluation import common, report
from ticketplan.cli.output import (
    command,
    complain,
    console,
    count,
    emit,
    excerpt,
    heading,
    paragraph,
    printable,
    say,
    show,
    table,
)
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.evaluation_setup import Workshop

_NO_JUDGE = "No judge is set. Name one in TICKETPLAN_JUDGE_BASE_URL and TICKETPLAN_JUDGE_MODEL."


def calibrate(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Labelled verdicts. By default, a model-labelled set.")
    ] = None,
    from_run: Annotated[
        int | None, typer.Option(metavar="RUN", help="Write this run's answers to FILE, for you to label.")
    ] = None,
    judge: common.Judges = None,
    jobs: common.Jobs = 4,
    no_cache: common.NoCache = False,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Measure how often each judge agrees with labelled verdicts."""
    from ticketplan.evaluation.calibration import SHIPPED, agreement, parse_labelled
    from ticketplan.policy_files import read_text

    with common.workshop(tenant) as shop:
        if from_run is not None:
            _write_to_label(shop, from_run, file, as_json)
            return
        labelled = parse_labelled(read_text(file or SHIPPED), str(file or SHIPPED), shop.metrics)
        names = [name for name in shop.metrics if any(one.verdicts.get(name) for _, one in labelled)]
        if not names:
            raise UsageError(f"{file} has no label yet. Write pass or fail after the metrics under 'verdicts'.")
        judges = shop.judges(shop.room(jobs, not no_cache), options.pairs(judge, "--judge", "METRIC=MODEL"), names)
        if not judges:
            raise UsageError(_NO_JUDGE)
        with common.progress() as progress:
            found = [
                agreement(name, shop.metrics[name], judges.get(name), labelled, progress(f"Judging {name}", 0))
                for name in names
            ]
    if as_json:
        emit(*found)
    else:
        _show(found)
        for name in judges:
            paragraph(f"Judging {name}: {report.spending_in_words(judges[name].spending)}", "dim")
    if file is None:
        say("These labels are model-written, and the cases are plain. Label your own with --from-run.")
    for error in dict.fromkeys(error for one in found for error in one["errors"]):
        complain(error)
    raise typer.Exit(1 if any(one["judge"] and one["agreement"] is None for one in found) else 0)


def _write_to_label(shop: "Workshop", number: int, file: Path | None, as_json: bool) -> None:
    from ticketplan.evaluation import history
    from ticketplan.evaluation.calibration import to_label
    from ticketplan.evaluation.case_edits import dumped

    if file is None or file.exists():
        raise UsageError("With --from-run, name a FILE that is not there yet.")
    with shop.here.database.transaction(shop.tenant) as transaction:
        document = to_label(history.load(transaction, number), shop.metrics)
    if not document["answers"]:
        raise UsageError(f"Run {number} holds no answers. Only the last {history.RUNS_WITH_ANSWERS} runs keep theirs.")
    common.write(file, dumped(document).encode())
    if as_json:
        emit({"file": str(file), "answers": len(document["answers"])})
    else:
        show(f"Wrote {count(len(document['answers']), 'answer')} to {file}.", "green")
        show(f"Write pass or fail under each 'verdicts', then: {command('eval', 'calibrate', str(file))}")


def _show(found: list[dict[str, Any]]) -> None:
    rows = table("Metric", "Judge", "Agreement (95%)", "Kappa", "False passes", "False fails", "Labels", "Not scored")
    for one in found:
        kappa = "" if one["kappa"] is None else f"{one['kappa']:.2f}"
        counts = (str(one[key]) for key in ("false_passes", "false_fails", "labelled", "not_scored"))
        agreed = report.share(one["agreement"], one["interval"])
        rows.add_row(one["metric"], printable(one["judge"] or "none"), agreed, kappa, *counts)
    console().print(rows)
    for one in found:
        if one["disagreements"]:
            heading(one["metric"], "bold")
        for case in one["disagreements"][:10]:
            label = "pass" if case["label"] else "fail"
            paragraph(
                f"{case['case']} is labelled {label}. The judge: {excerpt(case['reason'], 300)}", indent=2, lead="- "
            )
    show()


def recheck(
    dataset: Annotated[str | None, typer.Option(help="The name of the cases. By default, the newest run's.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Hold later verdicts against these new ones.")] = False,
    judge: common.Judges = None,
    jobs: common.Jobs = 4,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Judge the fixed old answers again. Exits with 1 if a judge now rules otherwise."""
    from ticketplan.evaluation import history
    from ticketplan.evaluation.anchors import Anchors

    with common.workshop(tenant, sets_up=False) as shop:
        with shop.here.database.transaction(shop.tenant) as transaction:
            name = dataset or history.load(transaction, None).dataset
        anchors = Anchors(shop.here.database, shop.tenant, name)
        if not anchors.by_metric:
            raise UsageError(f"No answers to {name} have been judged yet. Run `ticketplan eval` with a judge first.")
        judges = shop.judges(shop.room(jobs, False), options.pairs(judge, "--judge", "METRIC=MODEL"), anchors.by_metric)
        if not judges:
            raise UsageError(_NO_JUDGE)
        drifts = {key: anchors.recheck(key, shop.metrics[key], one, accept=accept) for key, one in judges.items()}
    for metric, drift in drifts.items():
        if drift and as_json:
            spending = judges[metric].spending.model_dump()
            emit({"metric": metric, "judge": judges[metric].name, "spending": spending} | drift.model_dump())
        elif drift:
            paragraph(report.drift_in_words(metric, drift), "red" if drift.changed or drift.errors else "green")
            paragraph(report.spending_in_words(judges[metric].spending), "dim", indent=2)
    raise typer.Exit(1 if any(one and (one.errors or (one.changed and not accept)) for one in drifts.values()) else 0)
