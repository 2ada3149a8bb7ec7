"""Finds the cases whose articles have changed since a person last looked at them."""

from collections.abc import Iterator

from ticketplan.evaluation.cases import Case
from ticketplan.evaluation.dataset import Dataset, split_hint
from ticketplan.evaluation.library import Library
from ticketplan.evaluation.runs import Result


def versions_at_review(dataset: Dataset, case: Case, library: Library, earlier: Result | None) -> dict[str, str]:
    """As `eval review` noted them. For a date that was written by hand, as the first run since then found them."""
    hints = dict(map(split_hint, dataset.own_articles(case)))
    now = {name: article.version for name, article in library.articles(hints).items() if article}
    remembered = earlier.reviewed_with if earlier and earlier.reviewed == case.reviewed else {}
    return {name: version for name in hints if (version := hints[name] or remembered.get(name) or now.get(name))}


def changes_since(case: Case, library: Library, reviewed_with: dict[str, str]) -> Iterator[str]:
    since = f"the review of {case.reviewed}" if case.reviewed else "the case was first run"
    for name, article in library.articles(split_hint(hint)[0] for hint in case.articles).items():
        if article is None:
            yield f"there is no article {name}"
        elif reviewed_with.get(name, article.version) != article.version:
            yield f"{name} has changed since {since}"
