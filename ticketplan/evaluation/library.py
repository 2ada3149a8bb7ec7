"""The articles of a run: the tenant's knowledge base, or those that the file of cases names."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ticketplan.domain.knowledge import Hit, Query
from ticketplan.evaluation.answers import Source
from ticketplan.store import articles
from ticketplan.store.database import Database
from ticketplan.store.search import search


@dataclass
class Library:
    database: Database
    shelf: str
    """A tenant, or the name under which a file's articles are kept apart from the tenant's own."""
    _known: dict[str, Source | None] = field(default_factory=dict)

    def search(self, query: Query) -> list[Hit]:
        with self.database.transaction(self.shelf, by_key=True) as transaction:
            return search(transaction, query)

    def articles(self, names: Iterable[str]) -> dict[str, Source | None]:
        """By its name as `kb search` shows it, with or without `SOURCE/` before that, or by its title."""
        wanted = list(names)
        if missing := [name for name in wanted if name not in self._known]:
            with self.database.transaction(self.shelf) as transaction:
                rows = articles.named(transaction, missing)
            self._known |= dict.fromkeys(missing) | {row[0]: _source(*row) for row in rows}
        return {name: self._known[name] for name in wanted}


def _source(name: str, version: str, title: str, url: str | None, text: str) -> Source:
    return Source(name=name, version=version, title=title, url=url, text=text)
