"""Brings a source's articles in the knowledge base in line with its files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ticketplan.domain.errors import UsageError
from ticketplan.domain.knowledge import Article
from ticketplan.importers.articles import Broken
from ticketplan.nlp.config import NlpConfig
from ticketplan.store import articles
from ticketplan.store.database import Database, Transaction

_PASSAGES_AT_ONCE = 256


@dataclass
class Imported:
    source: str
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    model: str | None = None
    """None if it can be searched by words alone."""
    public: bool = False


def import_source(
    database: Database,
    tenant: str,
    config: NlpConfig,
    source: str,
    read: Iterable[Article | Broken],
    *,
    origin: str = "",
    replace: bool = False,
    public: bool | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Imported:
    """All of it or none, so that no search sees half an import. `progress` hears of passages.

    Unless `public` says otherwise, a source stays as it was, and a new one is public only if it is the first.
    """
    from ticketplan.nlp.embeddings import embeddings

    found, broken = _sort(read)
    # Embedding takes its time, and holds no lock that a ticket's work needs.
    with database.transaction(tenant, patient=True) as transaction:
        articles.lock(transaction)
        model = config.embedding_name if config.has_embedding_model and articles.has_vectors(transaction) else None
        before, unread = articles.kept(transaction, source), tuple(f"{one.file}#" for one in broken)
        gone = [name for name in before if name not in found and not f"{name}#".startswith(unread)]
        differs = gone or any(one.version != before[name].version for name, one in found.items() if name in before)
        if articles.move(transaction, source, origin) and differs and not replace:
            raise UsageError(
                f"The source {source!r} was imported from another path, and has other articles. Give these a name of "
                "their own with --source, or add --replace to put them in the others' place."
            )
        sources = {row.source: row for row in articles.sources(transaction)}
        if public is None:
            public = sources[source].public if source in sources else not sources
        others = sum(row.passages for name, row in sources.items() if name != source)
        if others + sum(len(one.passages) for one in found.values()) > articles.MAX_PASSAGES:
            raise _too_many()
        new = [one for name, one in found.items() if before.get(name) != (one.version, model)]
        done, total = 0, sum(len(one.passages) for one in new)
        for batch in _batches(new):
            texts = [text for one in batch for text in one.to_index()]
            articles.save(transaction, source, batch, embeddings(config, texts) if model else [])
            progress(done := done + len(texts), total)
        if new or gone:
            articles.drop(transaction, source, gone)
            articles.index_words(transaction)
            articles.move(transaction, source, origin)
        articles.set_public(transaction, source, public=public)
    added = len(found.keys() - before.keys())
    return Imported(
        source, added, len(new) - added, len(found) - len(new), gone, [one.problem for one in broken], model, public
    )


def remove_source(database: Database, tenant: str, source: str) -> int:
    with database.transaction(tenant, patient=True) as transaction:
        names = _locked(transaction, source)
        articles.drop(transaction, source, names)
        articles.index_words(transaction)
    return len(names)


def set_public(database: Database, tenant: str, source: str, *, public: bool) -> None:
    with database.transaction(tenant, patient=True) as transaction:
        _locked(transaction, source)
        articles.set_public(transaction, source, public=public)


def _locked(transaction: Transaction, source: str) -> list[str]:
    """Gives the names of its articles."""
    from ticketplan.planner.errors import unknown

    articles.lock(transaction)
    if not (names := articles.kept(transaction, source)):
        raise UsageError(unknown("source", source, (row.source for row in articles.sources(transaction))))
    return list(names)


def _sort(read: Iterable[Article | Broken]) -> tuple[dict[str, Article], list[Broken]]:
    found, broken, passages = {}, [], 0
    for one in read:
        if isinstance(one, Broken):
            broken.append(one)
            continue
        found[one.name] = one
        if (passages := passages + len(one.passages)) > articles.MAX_PASSAGES:
            raise _too_many()
    return found, broken


def _too_many() -> UsageError:
    return UsageError(
        f"A tenant's knowledge base holds at most {articles.MAX_PASSAGES:,} passages. Import fewer articles."
    )


def _batches(new: Sequence[Article]) -> Iterator[list[Article]]:
    batch: list[Article] = []
    passages = 0
    for one in new:
        batch.append(one)
        passages += len(one.passages)
        if passages >= _PASSAGES_AT_ONCE or one is new[-1]:
            yield batch
            batch, passages = [], 0
