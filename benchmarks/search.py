"""The knowledge base on public data: recall by each method, whether an article is found at all, and speed."""

import html
import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import labelled
from benchmarks.rig.report import report, say
from tests.support import servers
from ticketplan.domain.knowledge import DEFAULT_MIN_SCORE, Article, Query
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.importers.article_text import read_page
from ticketplan.knowledge import import_source
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.embeddings import embeddings
from ticketplan.policy_files import load_policy
from ticketplan.store import tenants
from ticketplan.store.articles import as_vector
from ticketplan.store.database import Database
from ticketplan.store.migrator import migrate
from ticketplan.store.search import search

METHODS = ("text", "vector", "fused")
QUESTIONS_AN_ARTICLE = 5
PASSAGES = 20_000
TIMED = 300
NEAREST = """
SELECT (SELECT body FROM passages WHERE id = passage_id)
FROM (SELECT passage_id FROM meanings ORDER BY meaning <#> %s::real[]::vector LIMIT 5) near
"""


def article(name, title, paragraphs):
    page = read_page("".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in paragraphs))
    return Article(name, title, None, page.text, page.passages)


def one_an_intent(examples):
    """BANKING77 has no answers, so an article is an intent's name and a few questions that it would answer."""
    drawn = labelled.few(examples, QUESTIONS_AN_ARTICLE, seed=0)
    return [
        article(label, label.replace("_", " "), [one.text for one in drawn if one.label == label])
        for label in dict.fromkeys(one.label for one in drawn)
    ]


def many_passages(examples):
    """Of about 50 words, all from one trade, so that many passages share each word."""
    draw, texts = random.Random(0), [one.text for one in examples]
    passages = (" ".join(draw.sample(texts, 4))[:400] for _ in range(PASSAGES))
    return [article(str(number), f"Article {number}", [text]) for number, text in enumerate(passages)]


def find(database, tenant, text, meaning, by):
    with database.transaction(tenant, by_key=True) as transaction:
        return search(transaction, Query(text, meaning, by, 5))


def quality(database, config, held_out):
    texts, chatter = [one.text for one in held_out], labelled.chatter(500)
    asked, idle = (list(zip(some, embeddings(config, some), strict=True)) for some in (texts, chatter))
    for by in METHODS:
        results = [find(database, "small", *query, by) for query in asked]
        ranked = [(one.label, [hit.article for hit in hits]) for one, hits in zip(held_out, results, strict=True)]
        shares = {
            "recall_at_5": [label in names for label, names in ranked],
            "recall_at_1": [label in names[:1] for label, names in ranked],
            "found": list(map(is_found, results)),
            "found_for_chatter": [is_found(find(database, "small", *query, by)) for query in idle],
        }
        yield {"by": by} | {name: round(100 * statistics.mean(share), 1) for name, share in shares.items()}


def is_found(hits):
    return bool(hits) and hits[0].score >= DEFAULT_MIN_SCORE


def speed(database, config, texts):
    """A whole transaction as the application's role. The methods take turns, so that a slow moment hits all alike."""
    times = {name: [] for name in (*METHODS, "embedding")}
    for text in texts:
        began = time.perf_counter()
        [meaning] = embeddings(config, [text])
        times["embedding"].append(time.perf_counter() - began)
        for by in METHODS:
            began = time.perf_counter()
            assert find(database, "large", text, meaning, by) or by == "text"
            times[by].append(time.perf_counter() - began)
    cuts = {name: statistics.quantiles(seconds, n=20) for name, seconds in times.items()}
    return {name: {"p50_ms": round(1000 * cut[9], 1), "p95_ms": round(1000 * cut[18], 1)} for name, cut in cuts.items()}


def agreement(database, config, texts):
    """How many of the five nearest passages the scan by signs finds."""
    found = []
    for text, meaning in zip(texts, embeddings(config, texts), strict=True):
        with database.transaction("large") as transaction:
            exact = transaction.connection.execute(NEAREST, [as_vector(meaning)]).fetchall()
        hits = [hit.passage for hit in find(database, "large", text, meaning, "vector")]
        found += [body in hits for (body,) in exact]
    return {"by": "vector, of an exact scan", "recall_at_5": round(100 * statistics.mean(found), 1)}


def main():
    rest, held_out = labelled.banking()
    with (
        servers.postgres() as postgres,
        closing(Database(postgres.url)) as database,
        tempfile.TemporaryDirectory() as folder,
    ):
        migrate(postgres.url)
        config = NlpConfig(cache_dir=default_cache_dir(), state_dir=Path(folder))
        for tenant, articles in (("small", one_an_intent(rest)), ("large", many_passages(rest))):
            tenants.create(database, tenant, load_policy(None))
            say(f"Importing {sum(len(one.passages) for one in articles):,} passages")
            began = time.perf_counter()
            import_source(database, tenant, config, "bank", articles)
        imported, began = time.perf_counter() - began, time.perf_counter()
        import_source(database, "large", config, "bank", [article("0", "Edited", ["New text."]), *articles[1:]])
        imports = [
            {"by": "import", "seconds": round(imported)},
            {"by": "one edit", "seconds": round(time.perf_counter() - began, 1)},
        ]
        timed = speed(database, config, [one.text for one in held_out[:TIMED]])
        rows = [row | timed[row["by"]] for row in quality(database, config, held_out)]
        rows.append(agreement(database, config, [one.text for one in held_out[:100]]))
    report([*rows, {"by": "embedding the query"} | timed["embedding"], *imports])


if __name__ == "__main__":
    main()
