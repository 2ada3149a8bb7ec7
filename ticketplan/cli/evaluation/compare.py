"""`ticketplan eval compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.evaluation import common, report
from ticketplan.cli.output import count, emit, excerpt, first_few, heading, paragraph, say, show
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.contenders import Contender
    from ticketplan.evaluation.answers import Answer
    from ticketplan.evaluation.comparison import Bout
    from ticketplan.evaluation.dataset import Dataset
    from ticketplan.evaluation.library import Library
    from ticketplan.evaluation.runner import Progress
    from ticketplan.evaluation_setup import Workshop

_SIDE = "A policy's file or folder, published, starter, model:NAME, model:embedded, prompt:FILE or run:NUMBER."
_LISTED = 10


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help=_SIDE)],
    b: Annotated[str, typer.Argument(metavar="B", help="The same. Wins and losses are B's.")],
    cases: common.CasesFile = None,
    policy: Annotated[Path | None, typer.Option(help="The policy for a model: or prompt: side.")] = None,
    model: Annotated[str | None, typer.Option("--judge", metavar="MODEL", help="Another model to judge.")] = None,
    jobs: common.Jobs = 4,
    no_cache: common.NoCache = False,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Judge two policies, prompts or models against each other, case by case and in both orders."""
    from ticketplan.contenders import contender
    from ticketplan.evaluation import comparison
    from ticketplan.evaluation.dataset import FILE_NAME
    from ticketplan.evaluation.judges.config import judge_config
    from ticketplan.evaluation.judges.llm import LlmJudge
    from ticketplan.evaluation.judges.selection import own_model_warnings
    from ticketplan.policy_files import policy_file

    with common.workshop(tenant) as shop:
        sides = [contender(shop, written, policy) for written in (a, b)]
        playbooks = [side.playbook for side in sides if side.playbook]
        paths = [path for path in (policy, *(side.path for side in sides)) if path]
        with_cases = (path for path in paths if policy_file(path).with_name(FILE_NAME).is_file())
        dataset = shop.dataset(cases, next(with_cases, next(iter(paths), None)), playbooks * (len(playbooks) > 1))
        config = judge_config("compare", model)
        judge = LlmJudge(config, shop.room(jobs, not no_cache)) if config else None
        for warning in own_model_warnings({"compare": judge} if judge else {}, (side.nlp.llm_model for side in sides)):
            say(warning)
        library = shop.library(dataset, [playbook.policy for playbook in playbooks])
        with common.progress() as progress:
            of_a, of_b = (_answers(shop, side, dataset, library, progress) for side in sides)
            pairs = [(one, of_b[case]) for case, one in of_a.items() if case in of_b and _same_case(one, of_b[case])]
            if not pairs:
                raise UsageError(f"{a} and {b} have no case in common. Name the run's cases with --cases.")
            bouts = list(comparison.compare(pairs, shop.metrics, judge, progress("Judging", len(pairs))))
    tally = comparison.tally(bouts)
    if as_json:
        judged = {"judge": judge and judge.name, "spending": judge and judge.spending.model_dump()}
        emit({"a": a, "b": b} | tally | judged | {"cases": [bout.model_dump() for bout in bouts]})
        return
    _show(a, b, tally, bouts)
    if judge:
        paragraph(f"Judged by {judge.name}: {report.spending_in_words(judge.spending)}", "dim")
    else:
        paragraph("Judged by code alone. Set TICKETPLAN_JUDGE_BASE_URL and _MODEL to have the rest judged.", "dim")


def _answers(
    shop: "Workshop", side: "Contender", dataset: "Dataset", library: "Library", progress: "Progress"
) -> "dict[str, Answer]":
    if side.playbook is None:
        return {result.answer.case: result.answer for result in (side.run.results if side.run else ())}
    agent, answers = shop.agent(side.playbook, library, side.nlp), {}
    tick = progress(f"Playing the cases with {side.playbook.policy.name}", len(dataset.cases))
    agent.learn()
    for case in dataset.cases:
        answers[case.id] = agent.play(case).answer(dataset.file.refusals)
        tick()
    return answers


def _same_case(a: "Answer", b: "Answer") -> bool:
    """It may have been edited since a stored run."""
    return bool(a.error or b.error) or (a.from_customer, a.ground_truth) == (b.from_customer, b.ground_truth)


def _show(a: str, b: str, tally: dict[str, Any], bouts: "list[Bout]") -> None:
    show(f"A: {a}\nB: {b}")
    outcomes = [count(tally["wins"], "win"), count(tally["ties"], "tie"), count(tally["losses"], "loss", "losses")]
    outcomes += [f"{tally['not_scored']:,} not scored"] if tally["not_scored"] else []
    heading(f"B has {', '.join(outcomes)}.", "bold")
    if tally["win_share"] is not None:
        better = f"{tally['better'].upper()} is better" if tally["better"] else "these cases cannot tell them apart"
        paragraph(f"Where one was better, it was B in {report.share(tally['win_share'], tally['interval'])}: {better}.")
    if tally["order_mattered"]:
        paragraph(f"In {tally['order_mattered']:,} of the ties the verdict changed with the order.", "yellow")
    for outcome, title in (("loss", "B lost"), ("win", "B won"), (None, "Not scored")):
        if found := [bout for bout in bouts if bout.outcome == outcome]:
            heading(title, "bold")
        for bout in first_few(found, _LISTED):
            paragraph(f"{bout.case}: {excerpt(bout.reason, 300)}", indent=2, lead="- ")
    show()
