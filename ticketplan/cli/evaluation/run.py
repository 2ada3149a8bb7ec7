"""`ticketplan eval run`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.evaluation import common, report
from ticketplan.cli.output import complain, emit, say, show
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.evaluation.cases import Case
    from ticketplan.evaluation.dataset import Dataset
    from ticketplan.evaluation.runs import Kind
    from ticketplan.evaluation_setup import Workshop


def run(
    dataset: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DATASET]", help="A file of cases. By default, cases.yaml beside the policy, or the starter's."
        ),
    ] = None,
    policy: options.PolicyPath = None,
    published: Annotated[bool, typer.Option("--published", help="Score the tenant's policy in force.")] = False,
    smoke: Annotated[
        bool, typer.Option("--smoke", help="The gate: ten cases, and status 1 if they fall short.")
    ] = False,
    nightly: Annotated[
        bool, typer.Option("--nightly", help="Count it as tonight's run. Without --policy it implies --published.")
    ] = False,
    least: Annotated[
        list[str] | None, typer.Option("--threshold", metavar="METRIC=SHARE", help="For the gate, such as 0.9.")
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(help="Write JUnit XML here. The gate's default is eval-junit.xml.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option("--case", help="Play only this case, and store nothing.")] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Show no reasons, which may quote a case. For logs.")] = False,
    judge: common.Judges = None,
    jobs: common.Jobs = 4,
    no_cache: common.NoCache = False,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Play each case with the real models and canned calls, and show the scores beside the previous run's."""
    from ticketplan.evaluation import gate
    from ticketplan.evaluation.judges.selection import own_model_warnings
    from ticketplan.evaluation.runner import Evaluation

    if (published and policy) or sum(map(bool, (nightly, smoke, only))) > 1:
        raise UsageError("Give only one of --policy and --published, and only one of --nightly, --smoke and --case.")
    if least and not smoke:
        raise UsageError("--threshold is for the gate. Add --smoke.")
    with common.workshop(tenant) as shop:
        playbook = shop.published() if published or (nightly and not policy) else shop.playbook(policy)
        cases, settings = shop.dataset(dataset, policy, [playbook]), shop.here.settings
        thresholds = dict.fromkeys(gate.ALWAYS_GATED, 1.0) | cases.file.thresholds | _thresholds(least, shop)
        chosen = _chosen(cases, only)
        models = options.pairs(judge, "--judge", "METRIC=MODEL")
        judges = shop.judges(shop.room(jobs, not no_cache), models, ["factuality"] if smoke else None)
        warnings = own_model_warnings(judges, (settings.llm_model, settings.llm_fallback_model))
        for warning in warnings:
            say(warning)
        agent = shop.agent(playbook, shop.library(cases, [playbook.policy]))
        with common.progress() as progress:
            progress("Learning the policy's examples", 0)
            agent.learn()
            kind: Kind = "smoke" if smoke else "nightly" if nightly else "full"
            parts = shop.here.database, shop.tenant, cases, agent, shop.metrics, judges
            done = Evaluation(*parts, kind, thresholds, warnings, progress).run(datetime.now(UTC), chosen)
    if junit := junit or (Path("eval-junit.xml") if smoke else None):
        common.write(junit, gate.junit(done, cases))
    if as_json:
        emit(*done.lines())
        for remark in report.remarks(done):
            say(remark)
    elif chosen:
        for result in done.results:
            report.show_case(result)
    else:
        report.show_run(done, reasons=not brief)
    if smoke:
        objections = list(filter(None, map(gate.objection, done.scores)))
        for objection in objections:
            complain(f"The gate is shut: {objection}")
        if not (objections or as_json):
            show(f"\nThe gate is open. JUnit XML is in {junit}.", "bold green")
        raise typer.Exit(1 if objections else 0)


def _thresholds(given: list[str] | None, shop: "Workshop") -> dict[str, float]:
    from ticketplan.evaluation.cases import share_of

    shares = {}
    for name, written in options.pairs(given, "--threshold", "METRIC=SHARE").items():
        options.require_known("--threshold", "metric", [name], shop.metrics)
        try:
            shares[name] = share_of(written)
        except ValueError as error:
            raise UsageError(f"--threshold {name} {error}.") from None
    return shares


def _chosen(dataset: "Dataset", ids: list[str] | None) -> "list[Case]":
    by_id = {case.id: case for case in dataset.cases}
    if waiting := [case.id for case in dataset.waiting if case.id in (ids or ())]:
        raise UsageError(f"{waiting[0]} waits for its ground_truth.")
    options.require_known("--case", "case", ids or (), by_id)
    return [by_id[name] for name in dict.fromkeys(ids or ())]
