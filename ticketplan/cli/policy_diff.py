"""`ticketplan policy diff`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.audit import log_lines
from ticketplan.cli.output import complain, count, emit, excerpt, heading, item, paragraph, say, show
from ticketplan.domain.keys import timestamp

if TYPE_CHECKING:
    from ticketplan.audit.diff.comparison import Comparison
    from ticketplan.audit.diff.summary import Group, Summary
    from ticketplan.planner.policy.model import Policy

_EXAMPLES = 3
_WAKES = {
    "approval": "whose approval becomes void, and is asked for again if it is still needed",
    "question": "on which a question waits",
    "timer": "for a new or changed timer, each when it is due",
    "sla": "for a new or changed SLA",
}


def diff(
    policy: options.PolicyGiven,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read an audit export instead of the database.")
    ] = None,
    unjudged: Annotated[
        bool, typer.Option("--unjudged", help="With --json, also print the decisions that cannot be judged.")
    ] = False,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Plan the recorded decisions again under a new policy, and show what would change. Calls no model."""
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.audit.diff.comparison import Diff
    from ticketplan.audit.diff.summary import summarise
    from ticketplan.planner.proofs.prover import prove
    from ticketplan.policy_files import load_policy

    new = load_policy(policy)
    if not prove(new).proved:
        say("Warning: this policy's rules are not proved, so it cannot be published. See `ticketplan policy check`.")
    speaking = {name for name, kind in installed_kinds().items() if kind.speaks_to_customer}
    comparing = Diff(new, lambda action: action.kind in speaking)
    with log_lines(export, tenant, with_text=False) as lines:
        comparisons = comparing.compare(lines)
        summary = summarise(_emitted(comparisons, unjudged) if as_json else comparisons)
    _show_request_changes(
        _in_force(tenant) if export is None else comparing.newest and comparing.newest[1], new, as_json
    )
    if as_json:
        _say_limits(summary, comparing.notes)
    else:
        _show(summary, list(comparing.notes))
    if export is None:
        _show_wakings(new, tenant, as_json)
    problems = comparing.problems
    for problem in problems.listed:
        complain(f"line {problem['line']}: {problem['problem']}")
    if problems.count:
        complain(f"{count(problems.count, 'line')} of the log could not be used. Run `ticketplan audit verify`.")
        raise typer.Exit(1)


def _in_force(tenant: str) -> "Policy":
    from ticketplan.store import policies

    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        return policies.load(transaction, policies.in_force(transaction).hash)


def _show_request_changes(old: "Policy | None", new: "Policy", as_json: bool) -> None:
    from ticketplan.audit.diff.request_changes import request_changes

    changes = list(request_changes(old, new)) if old else []
    if changes and not as_json:
        paragraph("Changes to requests", "bold cyan")
    for change in changes:
        (say if as_json else item)(change)
    if changes and not as_json:
        show("")


def _show_wakings(new: "Policy", tenant: str, as_json: bool) -> None:
    from ticketplan.store import policies, wakeups

    counts: Counter[str] = Counter()
    examples: dict[str, list[str]] = defaultdict(list)
    with options.tenant_transaction(tenant, snapshot=True) as transaction:
        for ticket, reason, at in wakeups.foreseen(transaction, policies.published(transaction), new):
            counts[reason] += 1
            examples[reason] += [excerpt(ticket.subject, 30)] * (counts[reason] <= _EXAMPLES)
            if as_json:
                unchanged = {"ticket": ticket.subject, "source": ticket.source, "before": [], "after": []}
                emit(unchanged | {"wakes": reason, "wakes_at": timestamp(at)})
    if counts and not as_json:
        heading(f"Publishing it would wake {count(counts.total(), 'ticket')}, up to 20 a second.", "bold cyan")
        for why, tickets in counts.items():
            named = ", ".join(examples[why] + ["…"] * (tickets > _EXAMPLES))
            item(f"{count(tickets, 'ticket')} {_WAKES[why]} ({named}).")


def _emitted(comparisons: Iterable["Comparison"], unjudged: bool) -> Iterator["Comparison"]:
    for comparison in comparisons:
        if comparison.changed or (unjudged and comparison.after is None):
            emit(comparison.to_json())
        yield comparison


def _say_limits(summary: "Summary", notes: Iterable[str]) -> None:
    if not summary.decisions:
        say("The log holds no decisions, so there is nothing to compare.")
    if summary.unjudged:
        say(f"{_unjudged(summary)} --unjudged prints them.")
    for line in (*(f"  {_reason(*entry)}" for entry in summary.unjudged.items()), *notes):
        say(line)


def _show(summary: "Summary", notes: list[str]) -> None:
    if not summary.decisions:
        paragraph("The log holds no decisions, so there is nothing to compare. `ticketplan run` makes some.", "yellow")
        return
    paragraph(f"Planned {count(summary.decisions, 'decision')} of {count(summary.tickets, 'ticket')} again.")
    if summary.changed_tickets:
        paragraph(f"{count(summary.changed_tickets, 'ticket')} would go differently.", "bold")
    elif summary.unjudged:
        paragraph("None of the decisions that can be judged would change.", "bold")
    else:
        paragraph("No decision would change.", "bold green")
    for headline, group in summary.in_words():
        heading(headline, "bold cyan")
        labels = [excerpt(example.ticket, 30) for example in group.examples]
        width = max(map(len, labels))
        for label, example in zip(labels, group.examples, strict=True):
            paragraph(example.before.words, "dim", indent=2, lead=f"{label:{width}}  before: ")
            paragraph((example.after or example.before).words, indent=2 + width, lead="  after:  ")
    if summary.unjudged:
        heading(_unjudged(summary), "bold yellow")
    for entry in sorted(summary.unjudged.items(), key=lambda entry: -entry[1].tickets):
        item(_reason(*entry))
    if notes:
        heading("Not compared")
    for note in notes:
        item(note)


def _unjudged(summary: "Summary") -> str:
    decisions, tickets = count(summary.unjudged_decisions, "decision"), count(summary.unjudged_tickets, "ticket")
    return f"{decisions} of {tickets} cannot be judged."


def _reason(reason: str, group: "Group") -> str:
    examples = [excerpt(one.ticket, 30) for one in group.examples] + ["…"] * (group.tickets > len(group.examples))
    return f"{count(group.tickets, 'ticket')}: {reason} ({', '.join(examples)})."
