"""`ticketplan nlp train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, complain, console, count, emit, printable, say, show, table
from ticketplan.domain.errors import UsageError
from ticketplan.planner.policy.values import spell

if TYPE_CHECKING:
    from ticketplan.domain.extraction import TextFact
    from ticketplan.nlp.heads.assessment import Tally

_CONFUSIONS_SHOWN = 8
_SHARES = {
    "accuracy": "Read right",
    "accuracy_on_new": "… of the new examples",
    "coverage": "Right value is plausible",
    "sure": "Sure",
    "sure_but_wrong": "Sure but wrong",
}


def train(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Tickets with a column of labels for a fact, or for `request`."),
    ] = None,
    policy: options.PolicyPath = None,
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="FACT=COLUMN", help="If it is not named after the fact.")
    ] = None,
    corrections: Annotated[bool, typer.Option(help="Learn from the facts that people have corrected.")] = True,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the result to a new folder, or to the policy's own.")
    ] = None,
    tenant: options.Tenant = "default",
    title_column: options.TitleColumn = None,
    body_column: options.BodyColumn = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    dates: options.Dates = None,
    as_json: options.Json = False,
) -> None:
    """Add examples to a policy, and measure the embedded model before and after. Nothing goes live by it."""
    from ticketplan.domain.rulebook import Rulebook
    from ticketplan.nlp.heads.assessment import Assessor
    from ticketplan.nlp.local.cache import converted_model
    from ticketplan.planner.policy.model import Fact
    from ticketplan.policy_files import load_policy, policy_file
    from ticketplan.settings import load_settings
    from ticketplan.teaching import examples, policy_writer, requests

    loaded, config, chosen = load_policy(policy), load_settings().nlp, options.pairs(labels, "--label", "FACT=COLUMN")
    questions, of_requests = Rulebook(loaded).questions, requests.name_of_requests(loaded)
    before, facts, tasks = dict(questions.facts), {name: loaded.facts[name] for name in questions.facts}, {}
    if loaded.requests:
        before[of_requests], tasks[of_requests] = requests.as_fact(loaded), requests.AsRequests(loaded)
        facts[of_requests] = Fact.model_validate({"from": "text", "values": before[of_requests].values})
    if not before:
        raise UsageError(f"{policy_file(policy)} has no text fact and no request, so there is nothing to train.")
    options.require_known("--label", "text fact", chosen, before)
    if out:
        policy_writer.check_target(policy_file(policy), out)
    how = options.read_options(columns, encoding, None, dates, title=title_column, body=body_column)
    problems: list[str] = []
    new = [one for file in files or () for one in examples.from_export(file, how, facts, chosen, problems)]
    # Nobody corrects a request, so a policy with no text fact needs no server.
    if corrections and questions.facts:
        with options.tenant_transaction(tenant, snapshot=True) as transaction:
            new += examples.from_corrections(transaction, facts)
    for problem in problems:
        complain(problem)
    if long := sum(len(one.text) > examples.MAX_EXAMPLE_CHARACTERS for one in new):
        say(f"Left out: {count(long, 'text')} of over {examples.MAX_EXAMPLE_CHARACTERS:,} characters.")
    after = {name: examples.taught(fact, (one for one in new if one.fact == name)) for name, fact in before.items()}
    changed = {name: fact for name, fact in after.items() if fact != before[name]}
    if config.has_embedding_model:
        converted_model(config, say)
    assessor = Assessor(config)
    for name, fact in (changed or before).items():
        with console(errors=True).status(f"Training and measuring {printable(name)}"):
            report = _report(name, before[name], fact, *assessor.assess(before[name], fact, tasks.get(name)))
        if as_json:
            emit(report)
        else:
            _show(report)
    if not config.reads_embedded:
        say("These figures are the embedded model's. The endpoint, which reads here, is shown only a few examples.")
    if not changed:
        say("There are no new examples. Name a labelled file, or correct facts with `ticketplan ticket correct`.")
    elif out:
        taught = changed.pop(of_requests, None)
        written = str(policy_writer.write_policy(policy_file(policy), changed, out, taught))
        policy_writer.note_written(load_settings().home, Path(written))
        say(f"Wrote {written}. Read the new examples, then put it in force: {command('policy', 'publish', written)}")
    else:
        say("Nothing was written. Add --out DIR to keep the result.")
    raise typer.Exit(1 if problems else 0)


def _report(name: str, before: "TextFact", after: "TextFact", old: "Tally", new: "Tally") -> dict[str, Any]:
    def figures(fact: "TextFact", tally: "Tally") -> dict[str, Any]:
        parts = (tally.right, tally.new_right, tally.covered, tally.sure, tally.sure_but_wrong)
        wholes = (tally.held_out, tally.new, *[tally.held_out] * 3)
        shares = (round(part / whole, 4) if whole else None for part, whole in zip(parts, wholes, strict=True))
        confusions = [{"label": a, "read": b, "count": times} for (a, b), times in tally.confusions.most_common()]
        return {"examples": len(fact.examples), **dict(zip(_SHARES, shares, strict=True)), "confusions": confusions}

    added = len(set(after.examples) - set(before.examples))
    return {
        "fact": name,
        "added": added,
        "held_out": new.held_out,
        "before": figures(before, old),
        "after": figures(after, new),
    }


def _show(report: dict[str, Any]) -> None:

    sides = [report["before"], report["after"]][: 1 + bool(report["added"])]
    show(f"{report['fact']}: {count(report['added'], 'new example')}, {report['held_out']:,} held out in turn", "bold")
    rows = table("", *(["Before", "After"] if report["added"] else ["Now"]))
    rows.add_row("Examples", *(f"{side['examples']:,}" for side in sides))
    for key, words in _SHARES.items():
        if sides[0][key] is not None:
            rows.add_row(words, *(f"{side[key]:.1%}" for side in sides))
    counts = [{(one["label"], one["read"]): one["count"] for one in side["confusions"]} for side in sides]
    pairs = sorted(counts[0] | counts[-1], key=lambda pair: -sum(side.get(pair, 0) for side in counts))
    for pair in pairs[:_CONFUSIONS_SHOWN]:
        words = printable(f"{spell(pair[0])}, read as {spell(pair[1])}")
        rows.add_row(words, *(str(side.get(pair, 0)) for side in counts), style="dim")
    console().print(rows)
    show()
