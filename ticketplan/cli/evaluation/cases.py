"""`ticketplan eval add` and `review`."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.evaluation import common
from ticketplan.cli.output import command, complain, count, emit, show, show_result
from ticketplan.domain.errors import UsageError
from ticketplan.domain.sanitiser import clean_text

if TYPE_CHECKING:
    from ticketplan.engine.context import Playbook
    from ticketplan.evaluation.recorder import Story
    from ticketplan.evaluation_setup import Workshop
    from ticketplan.importers.input_files import ReadOptions

_MOST_ADDED = 200


def add(
    ticket: Annotated[
        str | None, typer.Argument(metavar="TICKET", help="A ticket's id, or a file with complaints, such as a mail.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="A complaint's own words, in place of TICKET.")] = None,
    cases: common.CasesFile = None,
    policy: Annotated[Path | None, typer.Option(help="The policy that the cases are for.")] = None,
    source: options.TicketSource = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Turn a real ticket into an anonymised case, which waits for a person's ground truth."""
    from ticketplan.evaluation.case_edits import has_cases, with_cases
    from ticketplan.evaluation.dataset import parse_dataset
    from ticketplan.evaluation.recorder import Story, case_of
    from ticketplan.policy_files import read_text

    if (ticket is None) == (text is None):
        raise UsageError("Give either a TICKET or --text.")
    path = _own_file(cases, policy)
    problems: list[str] = []
    is_file = ticket is not None and os.path.isfile(ticket)  # noqa: PTH113 (Path's own raises for a long name)
    with common.workshop(tenant, sets_up=ticket is None or is_file) as shop:
        before = read_text(path) if path.exists() else ""
        if has_cases(before):
            parse_dataset(before, path, (), shop.metrics)
        playbook = shop.playbook(policy) if policy else shop.published()
        if ticket is None:
            stories = [
                Story("--text", messages=[("customer", words) for words in [clean_text(text or "").strip()] if words])
            ]
        elif is_file:
            stories = _of_file(Path(ticket), options.read_options(columns, encoding, source), problems)
        else:
            stories = [_of_ticket(shop, playbook, ticket, source)]
        after, ids = with_cases(before, [case_of(one, playbook) for one in stories], f"{datetime.now(UTC):%Y-%m-%d}")
        dataset = parse_dataset(after, path, (), shop.metrics)
    common.write(path, after.encode())
    for case in dataset.file.cases[-len(ids) :]:
        show_result(
            as_json,
            {"case": case.id, "file": str(path), "line": dataset.line(case)},
            f"{path}:{dataset.line(case)}: added the case {case.id}.",
            "green",
        )
    if not as_json:
        show("Read it for names and other traces that no pattern finds. Fill in its ground_truth and expect, then:")
        show(f"  {command('eval', 'review', *ids[:3], '--cases', str(path), '--by', 'YOUR-NAME')}")
    for problem in problems:
        complain(problem)
    raise typer.Exit(1 if problems else 0)


def _of_ticket(shop: "Workshop", playbook: "Playbook", subject: str, source: str | None) -> "Story":
    from ticketplan.audit.records.export import ticket_records
    from ticketplan.evaluation.recorder import story_of_ticket
    from ticketplan.store import terms, tickets

    with shop.here.database.transaction(shop.tenant, snapshot=True) as transaction:
        ticket = tickets.find(transaction, subject, source)
        requester = terms.read(transaction, [ticket]).requesters[0]
        return story_of_ticket(ticket, ticket_records(transaction, ticket.key), requester, playbook)


def _of_file(path: Path, how: "ReadOptions", problems: list[str]) -> "list[Story]":
    from ticketplan.evaluation.recorder import stories_of_events
    from ticketplan.importers.files import Rejected, read_file

    items = list(read_file(path, how))
    problems += [f"{item.where}: {item.reason}" for item in items if isinstance(item, Rejected)]
    stories = stories_of_events(item for item in items if not isinstance(item, Rejected))
    if not 0 < len(stories) <= _MOST_ADDED:
        found = f"{path} holds {count(len(stories), 'ticket')} with a customer's text"
        raise UsageError("\n".join([*problems, f"{found}. Give a file with 1 to {_MOST_ADDED}."]))
    return stories


def review(
    ids: Annotated[list[str] | None, typer.Argument(metavar="CASE...", help="The ids of the cases.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every case that has its ground truth.")] = False,
    by: Annotated[str | None, typer.Option(help="Who wrote their labels.")] = None,
    cases: common.CasesFile = None,
    policy: Annotated[Path | None, typer.Option(help="The policy that the cases are for.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Note in the file that these cases were checked today, against their articles as they now stand."""
    from ticketplan.evaluation.case_edits import with_reviews
    from ticketplan.evaluation.dataset import parse_dataset, split_hint
    from ticketplan.policy_files import read_text

    if bool(ids) == everything:
        raise UsageError("Name the cases, or give --all.")
    path, today, hints = _own_file(cases, policy), datetime.now(UTC).date(), {}
    with common.workshop(tenant, sets_up=False) as shop:
        dataset = parse_dataset(before := read_text(path), path, (), shop.metrics)
        by_id, library = {case.id: case for case in dataset.file.cases}, shop.library(dataset)
        options.require_known(str(path), "case", ids or (), by_id)
        for name in ids or [case.id for case in dataset.cases]:
            place = f"{path}:{dataset.line(case := by_id[name])}"
            if case.waits:
                raise UsageError(f"{place}: {name} still waits for its ground_truth. Fill that in first.")
            if not (by or case.labelled_by or dataset.file.labelled_by):
                raise UsageError(f"{place}: {name} does not say who wrote its labels. Add --by NAME.")
            articles = library.articles(split_hint(hint)[0] for hint in case.articles)
            for missing in [title for title, article in articles.items() if article is None]:
                raise UsageError(
                    f"{place}: there is no article {missing}. Name it as `kb search` shows it, or remove it."
                )
            hints[name] = [f"{title}@{article.version}" for title, article in articles.items() if article]
        parse_dataset(after := with_reviews(before, hints, today, by), path, (), shop.metrics)
    common.write(path, after.encode())
    if as_json:
        for name, articles_now in hints.items():
            emit({"case": name, "reviewed": today, "articles": articles_now})
    else:
        show(f"Noted in {path} that {count(len(hints), 'case was', 'cases were')} reviewed on {today}.", "green")


def _own_file(given: Path | None, policy: Path | None) -> Path:
    """With no policy named, that of this folder."""
    from ticketplan.evaluation.dataset import FILE_NAME
    from ticketplan.evaluation_setup import cases_file
    from ticketplan.policy_files import STARTERS, policy_file

    path = cases_file(given, None) if given else policy_file(policy or Path()).with_name(FILE_NAME)
    if not given and path.resolve().is_relative_to(STARTERS.resolve()):
        raise UsageError(f"{path} is part of Ticketplan. Name a file of your own with --cases.")
    return path
