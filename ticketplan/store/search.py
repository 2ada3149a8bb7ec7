"""Finds the articles that best answer a query: by meaning, by words, or by both."""

from ticketplan.domain.knowledge import MAX_QUERY_CHARACTERS, Hit, Query, search_words
from ticketplan.domain.similarity import signs
from ticketplan.store.articles import as_vector, has_vectors
from ticketplan.store.database import Transaction, as_keys

# Chosen on the four fifths of BANKING77 that the benchmark's queries are not from.
WORDS_SHARE = 0.5
WHOLE_ARTICLE_CHARACTERS = 1500
_BY_WORDS = 100
_BY_SIGNS = 400


def search(transaction: Transaction, query: Query) -> list[Hit]:
    """The best first, each article once. Where there are no vectors to compare, words alone are searched for."""
    sources = list(query.sources) or None
    if not query.for_staff:
        public = [row.source for row in transaction.rows("knowledge.public")]
        if not (sources := [name for name in sources or public if name in public]):
            return []

    def by_words() -> dict[int, float]:
        words = list(dict.fromkeys(search_words(query.text[:MAX_QUERY_CHARACTERS])))
        return dict(transaction.rows("knowledge.by_words", words=words, sources=sources, most=_BY_WORDS))

    worded = {} if query.by == "vector" else by_words()
    meant: dict[int, float] = {}
    if query.by != "text" and query.meaning and has_vectors(transaction):
        vector, also = (as_keys(map(str, numbers)) for numbers in (as_vector(query.meaning), worded))
        about = {"vector": vector, "signs": signs(query.meaning.vector), "model": query.meaning.model}
        meant = dict(transaction.rows("knowledge.by_meaning", sources=sources, most=_BY_SIGNS, also=also, **about))
    if meant:
        scores = {one: _fused(meant.get(one, 0), worded.get(one, 0)) for one in meant | worded}
    else:
        scores = by_words() if query.by == "vector" else worded
    return _hits(transaction, scores, query.top)


def _fused(meaning: float, words: float) -> float:
    """Shared words only ever add, so a question in another language than the article's loses nothing.

    Ranks are not fused, since a rank cannot tell whether any article answers at all.
    """
    return meaning + (1 - meaning) * min(WORDS_SHARE * words, 1)


def _hits(transaction: Transaction, scores: dict[int, float], top: int) -> list[Hit]:
    best = as_keys(map(str, sorted(scores, key=lambda passage: (-scores[passage], passage))[: 30 * top]))
    rows = transaction.rows("knowledge.hits", ids=best, top=top, whole=WHOLE_ARTICLE_CHARACTERS)
    return [
        Hit(
            source=row.source,
            article=row.name,
            version=row.version,
            title=row.title,
            url=row.url,
            passage=row.passage,
            text=row.text,
            score=round(min(max(scores[row.id], 0), 1), 3),
        )
        for row in rows
    ]
