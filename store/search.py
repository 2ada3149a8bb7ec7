"""Finds the articles that best answer a query: by meaning, by words, or by both."""

from store.articles import as_vector, has_vectors
from store.database import Transaction, as_keys
from tickets.knowledge import MAX_QUERY_CHARACTERS, Hit, Query, search_words

# Chosen on the four fifths of BANKING77 that the benchmark's queries are not from.
WORDS_SHARE = 0.5
WHOLE_ARTICLE_CHARACTERS = 1500
_CANDIDATES = 200


def search(transaction: Transaction, query: Query) -> list[Hit]:
    """The best first, each article once. Where there are no vectors to compare, words alone are searched for."""
    scope = {"sources": list(query.sources) or None, "most": _CANDIDATES}

    def by_words() -> dict[int, float]:
        words = list(dict.fromkeys(search_words(query.text[:MAX_QUERY_CHARACTERS])))
        return dict(transaction.rows("knowledge.by_words", words=words, **scope))

    worded = {} if query.by == "vector" else by_words()
    meant: dict[int, float] = {}
    if query.by != "text" and query.meaning and has_vectors(transaction):
        vector, also = (as_keys(map(str, numbers)) for numbers in (as_vector(query.meaning), worded))
        rows = transaction.rows("knowledge.by_meaning", vector=vector, model=query.meaning.model, also=also, **scope)
        meant = dict(rows)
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
    best: dict[object, int] = {}
    rows = transaction.rows("knowledge.articles_of", ids=as_keys(map(str, scores)))
    for passage, article in sorted(rows, key=lambda row: (-scores[row.id], row.id)):
        best.setdefault(article, passage)
    chosen = list(best.values())[:top]
    rows = transaction.rows("knowledge.hits", ids=as_keys(map(str, chosen)), whole=WHOLE_ARTICLE_CHARACTERS)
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
        for row in sorted(rows, key=lambda row: chosen.index(row.id))
    ]
