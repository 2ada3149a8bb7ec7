"""Keeps a tenant's articles, with their passages, words and vectors."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ticketplan.domain.keys import key_of
from ticketplan.domain.knowledge import Article, Hit, search_words
from ticketplan.domain.similarity import Embedding, signs
from ticketplan.store.database import Transaction, as_json, as_keys

MAX_PASSAGES = 100_000
OTHER_MODEL = "was imported without this embedding model, so only its words are searched. Import it again."
NOT_PUBLIC = (
    "is not public, so nothing that a customer can be told comes from it. `ticketplan kb publish` changes that."
)
NO_VECTORS = (
    "The database lacks pgvector 0.7 or later, so only words are searched for. Have an administrator run "
    "`CREATE EXTENSION vector`, then run `ticketplan migrate` and import the articles again."
)


class Kept(NamedTuple):
    version: str
    model: str | None


def has_vectors(transaction: Transaction) -> bool:
    """Whether the database has pgvector."""
    return bool(transaction.row("knowledge.has_vectors").there)


def kept(transaction: Transaction, source: str) -> dict[str, Kept]:
    """By name."""
    return {row.name: Kept(row.version, row.model) for row in transaction.rows("knowledge.of_source", source=source)}


def lock(transaction: Transaction) -> None:
    """Call it before any change, and `index_words` after the last."""
    transaction.rows("knowledge.lock")


def move(transaction: Transaction, source: str, origin: str) -> bool:
    """Note where the source is imported from. True if that was somewhere else."""
    return bool(transaction.rows("knowledge.move", source=source, origin=key_of(origin)))


def drop(transaction: Transaction, source: str, names: Iterable[str]) -> None:
    transaction.rows("knowledge.drop", ids=as_keys(key_of(source, name) for name in names))


def save(transaction: Transaction, source: str, articles: Sequence[Article], meanings: Sequence[Embedding]) -> None:
    """`meanings` has one for each passage of each article in turn, or none."""
    drop(transaction, source, (one.name for one in articles))
    by_key, model = {key_of(source, one.name): one for one in articles}, meanings[0].model if meanings else None
    rows = [
        {"id": key, "name": one.name, "version": one.version, "title": one.title, "url": one.url, "body": one.text}
        for key, one in by_key.items()
    ]
    transaction.rows("knowledge.add_articles", source=source, model=model, rows=as_json(rows))
    passages = [
        {"article_id": key, "seq": seq, "body": passage.text, "words": " ".join(search_words(indexed))}
        for key, one in by_key.items()
        for seq, (passage, indexed) in enumerate(zip(one.passages, one.to_index(), strict=True))
    ]
    ids = {row[:2]: row.id for row in transaction.rows("knowledge.add_passages", source=source, rows=as_json(passages))}
    if meanings:
        vectors = [
            {
                "id": ids[passage["article_id"], passage["seq"]],
                "meaning": as_vector(meaning),
                "signs": signs(meaning.vector),
            }
            for passage, meaning in zip(passages, meanings, strict=True)
        ]
        transaction.rows("knowledge.add_meanings", source=source, model=model, rows=as_json(vectors))


def index_words(transaction: Transaction) -> None:
    transaction.rows("knowledge.drop_terms")
    transaction.rows("knowledge.index_terms")


def are_current(transaction: Transaction, hits: Sequence[Hit]) -> bool:
    """And still public."""
    found = {key_of(hit.source, hit.article): hit.version for hit in hits}
    return dict(transaction.rows("knowledge.versions", ids=as_keys(found))) == found


def as_vector(meaning: Embedding) -> list[float]:
    length = math.hypot(*meaning.vector) or 1
    return [round(number / length, 5) for number in meaning.vector]


class Source(NamedTuple):
    source: str
    articles: int
    passages: int
    imported_at: datetime
    models: list[str | None]
    public: bool


def sources(transaction: Transaction) -> list[Source]:
    return transaction.typed(Source, "knowledge.sources")


def set_public(transaction: Transaction, source: str, *, public: bool) -> None:
    transaction.rows("knowledge.set_public", source=source, public=public)


def named(transaction: Transaction, names: list[str]) -> list[tuple[str, str, str, str | None, str]]:
    """For each name that an article goes by: that name, and the article's version, title, address and text."""
    return transaction.rows("knowledge.named", names=names)
