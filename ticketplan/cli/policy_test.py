"""`ticketplan policy test`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, emit, heading, paragraph, show
from ticketplan.domain.errors import UsageError

if TYPE_CHECKING:
    from ticketplan.evaluation.scenarios.runner import Verdict
    from ticketplan.planner.policy.model import Policy


def run_scenarios(
    policy: options.PolicyOrStarter = None,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SCENARIO_FILE]...", help="Files or folders. The default is those beside the policy."),
    ] = None,
    named: options.PolicyNamed = None,
    only: Annotated[str, typer.Option(metavar="TEXT", help="Run only the scenarios with this in their name.")] = "",
    as_json: options.Json = False,
) -> None:
    """Play the policy's scenarios through the workers' own decision code. Needs no server and no model."""
    from ticketplan.evaluation.scenarios.loader import files_beside, files_in
    from ticketplan.policy_files import load_policy

    if named and policy:
        files = [policy, *(files or ())]
        policy = None
    file = options.chosen_policy(policy, named)
    loaded = load_policy(file)
    given = [one for path in files or () for one in (files_in(path) if path.is_dir() else [path])]
    found = given if files else files_beside(file)
    if not found:
        where = ", ".join(map(str, files)) if files else f"{file.with_name('scenarios.yaml')} or a scenarios folder"
        raise UsageError(f"There are no scenarios to run: none in {where}. `ticketplan policy init` writes examples.")
    results = []
    for verdict in verdicts(loaded, found, only):
        results.append(verdict)
        if as_json:
            emit(verdict.to_json())
        else:
            paragraph(
                verdict.scenario, None if verdict.passed else "red", lead="ok    " if verdict.passed else "FAIL  "
            )
    if not results:
        raise UsageError(f"No scenario has {only!r} in its name.")
    failed = [verdict for verdict in results if not verdict.passed]
    if not as_json:
        for verdict in failed:
            _show_failure(verdict)
        total = count(len(results), "scenario")
        heading(*((f"{len(failed)} of {total} failed.", "bold red") if failed else (f"{total} passed.", "bold green")))
    raise typer.Exit(1 if failed else 0)


def verdicts(policy: "Policy", files: Iterable[Path], only: str = "") -> Iterator["Verdict"]:
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.engine.context import Playbook
    from ticketplan.evaluation.scenarios.runner import judge
    from ticketplan.policy_files import load_scripts

    playbook = Playbook(policy, installed_kinds())
    for script in load_scripts(files, playbook):
        if only.casefold() in script.scenario.name.casefold():
            yield judge(script, playbook)


def _show_failure(verdict: "Verdict") -> None:
    show()
    show(f"{verdict.file}:{verdict.line}: {verdict.scenario}, turn {verdict.turn}", "bold red")
    if verdict.error:
        paragraph(verdict.error, indent=2)
    for mismatch in verdict.mismatches:
        paragraph(mismatch.key, "bold", indent=2)
        paragraph(mismatch.expected, "green", indent=4, lead="expected: ")
        paragraph(mismatch.actual, "red", indent=4, lead="actual:   ")
    paragraph("Why", "bold", indent=2)
    for line in verdict.why:
        paragraph(line, indent=4, lead="- ")
