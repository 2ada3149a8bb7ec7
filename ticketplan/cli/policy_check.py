"""`ticketplan policy check`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, emit, heading, item, paragraph

if TYPE_CHECKING:
    from ticketplan.planner.policy.model import Policy
    from ticketplan.planner.proofs.policy_check import Report


def check(
    policy: options.PolicyOrStarter = None,
    named: options.PolicyNamed = None,
    budget: Annotated[int | None, typer.Option(min=1, help="How much work the check may do.")] = None,
    as_json: options.Json = False,
) -> None:
    """Prove the rules, and find dead ends and unused actions. Needs no server and no model."""
    from ticketplan.actions.registry import edit_kinds, installed_kinds
    from ticketplan.planner.proofs import policy_check
    from ticketplan.policy_files import load_policy, policy_file, read_text
    from ticketplan.policy_warnings import errors_in, untranslated_in, warnings_about

    file = policy_file(options.chosen_policy(policy, named))
    loaded, text = load_policy(file), read_text(file)
    finders = (errors_in, warnings_about, untranslated_in)
    errors, warnings, untranslated = (list(map(str, find(loaded, text, str(file)))) for find in finders)
    report = policy_check.check(loaded, budget or policy_check.CHECK_BUDGET, edit_kinds(installed_kinds()))
    if as_json:
        emit(report.to_json() | {"errors": errors, "warnings": warnings, "untranslated": untranslated})
    else:
        _show_rules(loaded, report)
        _show_requests(report)
        _show_findings(report, budget or policy_check.CHECK_BUDGET)
        _show_bypasses(report)
        _show_problems("Untranslated", untranslated, "yellow")
        _show_problems("Warnings", warnings, "yellow")
        _show_problems("Errors", errors, "red")
    raise typer.Exit(0 if report.proved and not errors else 1)


def _show_rules(policy: "Policy", report: "Report") -> None:
    own = len(policy.rules) - sum(len(cluster.rules) for cluster in policy.compiled.values())
    rules = count(own if report.proved else len(policy.rules), "rule")
    if report.proved and policy.requests and not own:
        paragraph("Proved: no request is carried out without all that it needs.", "bold green")
    elif not policy.rules:
        paragraph("The policy has no rules, so there is nothing to prove.", "yellow")
    elif report.proved:
        size = f"{report.combinations:,}" if report.combinations < 10**15 else "all"
        paragraph(f"Proved: {rules} can never be broken, over {size} combinations of facts.", "bold green")
    elif report.violations:
        paragraph(f"Failed: {len(report.violations)} of {rules} can be broken.", "bold red")
    else:
        paragraph(f"Not proved: {len(report.not_proved)} of {rules}.", "bold red")
    for violation in report.violations:
        heading(f"The rule {violation.rule} can be broken.", "red")
        paragraph(violation.words, indent=2)
        paragraph(f"To rule that out, add to the needs of '{violation.action}'.", "dim", indent=2)
    for rule in report.not_proved:
        heading(f"The rule {rule} is too large to prove. It may or may not hold.", "red")
        paragraph("Name the rule's facts in the needs of its action, which settles it at once.", "dim", indent=2)


def _show_requests(report: "Report") -> None:
    if report.requests:
        heading(f"Requests ({len(report.requests)})", "bold")
    for promise in report.requests:
        item(promise.words, None if promise.proved else "red")
        for requirement in promise.request.require:
            paragraph(" ".join(requirement.that.split()), "dim", indent=6)


def _show_findings(report: "Report", budget: int) -> None:
    sections = {
        "Dead ends": [dead_end.words for dead_end in report.dead_ends],
        "Dead ends when data is missing": [dead_end.words for dead_end in report.missing_data],
        "Unused actions": [
            f"No plan uses '{name}', unless another action is barred." for name in report.unused_actions
        ],
        "Undecided actions": [
            f"No plan with '{name}' was found, but one may exist." for name in report.undecided_actions
        ],
    }
    for title, lines in sections.items():
        if lines:
            heading(f"{title} ({len(lines)})", "bold yellow")
        for line in lines:
            item(line)
    if not report.complete:
        advice = f"there may be more than are listed. A --budget above {budget} searches further."
        heading(f"The search for dead ends and unused actions was cut short: {advice}", "yellow")
    elif not any(sections.values()):
        heading("There are no dead ends, and every action is used.", "green")


def _show_bypasses(report: "Report") -> None:
    if report.approval_bypasses:
        heading(f"Corrections that only an approver may make ({len(report.approval_bypasses)})", "bold")
    for bypass in report.approval_bypasses:
        item(bypass.words)


def _show_problems(title: str, problems: list[str], colour: str) -> None:
    if problems:
        heading(f"{title} ({len(problems)})", f"bold {colour}")
    for problem in problems:
        item(problem)
