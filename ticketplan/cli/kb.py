"""`ticketplan kb`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, complain, count, emit, excerpt, listing, progress_bar, say, show, show_result
from ticketplan.domain.errors import UsageError
from ticketplan.domain.knowledge import DEFAULT_MIN_SCORE, MAX_QUERY_CHARACTERS, MOST_HITS, Query
from ticketplan.domain.sanitiser import clean_text
from ticketplan.planner.errors import unknown

if TYPE_CHECKING:
    from ticketplan.installation import Installation
    from ticketplan.knowledge import Imported

app = typer.Typer(no_args_is_help=True, help="The knowledge base, in which the `search` action looks.")


class By(StrEnum):
    FUSED = "fused"
    VECTOR = "vector"
    TEXT = "text"


@app.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Markdown, HTML, CSV or xlsx, or folders of them.")
    ],
    source: Annotated[str | None, typer.Option(help="A name for what is imported. By default, the path's own.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Even if the source came from another path before.")
    ] = False,
    public: Annotated[
        bool | None,
        typer.Option("--public/--internal", help="Whether customers may be told of it. By default, only the first is."),
    ] = None,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Import articles. Done again, it takes in edits, and removes the articles that are no longer there."""
    from ticketplan.importers.articles import read_articles
    from ticketplan.importers.vocabulary import ARTICLE_COLUMNS
    from ticketplan.knowledge import import_source

    names = [clean_text(source or path.resolve().name).strip()[:200] for path in paths]
    if len(set(names)) < len(names):
        raise UsageError(
            "Each path is a source with a name of its own. Import them one by one, each with its --source."
        )
    how, troubled = options.read_options(columns, encoding), False
    options.require_known("--column", "field", how.columns, ARTICLE_COLUMNS)
    with options.installation(may_migrate=True) as here:
        by_meaning = _prepare(here, tenant)
        for path, name in zip(paths, names, strict=True):
            with progress_bar() as bar:
                bar.add_task("Indexing", total=None)
                done = import_source(
                    here.database,
                    tenant,
                    here.settings.nlp,
                    name,
                    read_articles(path, how),
                    origin=clean_text(str(path.resolve())),
                    replace=replace,
                    public=public,
                    progress=lambda done, total: bar.update(bar.task_ids[0], completed=done, total=total),
                )
            if not (done.added or done.changed or done.unchanged or done.removed or done.problems):
                raise UsageError(f"{path} holds no article. Articles are Markdown, HTML, text, CSV or xlsx files.")
            _report(done, as_json)
            troubled |= bool(done.problems)
        if not by_meaning:
            say(_why_words_alone(here))
    raise typer.Exit(1 if troubled else 0)


def _report(done: "Imported", as_json: bool) -> None:
    for problem in done.problems:
        complain(problem)
    if done.problems:
        complain("Whatever was imported from those files before is still there.")
    if as_json:
        emit(asdict(done))
        return
    counts = (
        f"{done.added:,} added, {done.changed:,} changed, {len(done.removed):,} removed, {done.unchanged:,} unchanged"
    )
    show(f"{done.source}: {counts}.", "green")
    for name in done.removed[:20]:
        show(f"  Removed {name}")
    if not done.public:
        show(f"It is for staff only. To answer customers from it: {command('kb', 'publish', done.source)}", "yellow")


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question, as a customer would put it.")],
    by: Annotated[By, typer.Option(case_sensitive=False, help="By meaning, by words, or both.")] = By.FUSED,
    top: Annotated[int, typer.Option(min=1, max=MOST_HITS, help="How many articles.")] = 5,
    sources: Annotated[list[str] | None, typer.Option("--source", help="Look only here, public or not.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Show the articles that best answer a question, as the `search` action would find them."""
    from ticketplan.nlp.service import Reader
    from ticketplan.store import articles
    from ticketplan.store.search import search as find

    text = clean_text(" ".join(words)).strip()[:MAX_QUERY_CHARACTERS]
    if not text:
        raise UsageError("The query is empty. Write a question, as in `kb search how long does delivery take`.")
    with options.installation() as here:
        with here.database.transaction(here.tenant(tenant)) as transaction:
            known = {row.source: row for row in articles.sources(transaction)}
        if not known:
            say(f"There are no articles yet. Add some with `{command('kb', 'import', 'FOLDER')}`.")
            return
        for name in set(sources or ()) - known.keys():
            raise UsageError(unknown("source", name, known))
        meaning = Reader(here.settings.nlp).embed_query(text) if by != By.TEXT and _prepare(here, tenant) else None
        if by != By.TEXT and not meaning:
            say(_why_words_alone(here))
        for name in sources or known:
            if not known[name].public:
                say(f"{name} {articles.NOT_PUBLIC}")
            if meaning and known[name].models != [meaning.model]:
                say(f"{name} {articles.OTHER_MODEL}")
        with here.database.transaction(tenant, by_key=True) as transaction:
            hits = find(transaction, Query(text, meaning, by.value, top, sources or (), for_staff=bool(sources)))
    with listing(as_json, "Score", "Article", "Passage", empty="No article has any of those words.") as add:
        for hit in hits:
            cells = f"{hit.score:.2f}", f"{hit.title}\n{hit.url or hit.article}", excerpt(hit.passage, 240)
            add(hit.model_dump(), *cells, style=None if hit.score >= DEFAULT_MIN_SCORE else "dim")
    if not as_json and hits and hits[0].score < DEFAULT_MIN_SCORE:
        show(f"\nNone reaches {DEFAULT_MIN_SCORE}, from which on the `search` action counts an article as found.")


@app.command("list")
def list_sources(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Show what has been imported."""
    from ticketplan.store import articles

    with options.tenant_transaction(tenant) as transaction:
        found = articles.sources(transaction)
    headers = "Source", "For", "Articles", "Passages", "Last change", "Embedded with"
    with listing(as_json, *headers, empty="There are no articles yet.") as add:
        for row in found:
            add(
                row._asdict() | {"imported_at": row.imported_at.isoformat()},
                row.source,
                "customers" if row.public else "staff",
                f"{row.articles:,}",
                f"{row.passages:,}",
                f"{row.imported_at:%Y-%m-%d %H:%M}Z",
                ", ".join(model or "nothing" for model in row.models),
            )


@app.command()
def remove(source: str, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Remove a source, with all its articles."""
    from ticketplan.knowledge import remove_source

    with options.installation() as here:
        removed = remove_source(here.database, here.tenant(tenant), source)
    show_result(as_json, {"source": source, "removed": removed}, f"Removed {count(removed, 'article')}.")


@app.command()
def publish(source: str, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Declare a source public, so that customers can be answered from it."""
    _set_public(source, tenant, as_json, public=True)


@app.command()
def unpublish(source: str, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Keep a source for staff only."""
    _set_public(source, tenant, as_json, public=False)


def _set_public(source: str, tenant: str, as_json: bool, *, public: bool) -> None:
    from ticketplan.knowledge import set_public

    with options.installation() as here:
        set_public(here.database, here.tenant(tenant), source, public=public)
    show_result(
        as_json, {"source": source, "public": public}, f"{source} is {'public' if public else 'for staff only'}."
    )


def _prepare(here: "Installation", tenant: str) -> bool:
    """Whether meanings can be searched for."""
    from ticketplan.nlp.local.cache import converted_model
    from ticketplan.store.articles import has_vectors

    with here.database.transaction(here.tenant(tenant)) as transaction:
        possible = has_vectors(transaction) and here.settings.has_embedding_model
    if possible:
        converted_model(here.settings.nlp, say)
    return possible


def _why_words_alone(here: "Installation") -> str:
    from ticketplan.store.articles import NO_VECTORS

    return NO_VECTORS if here.settings.has_embedding_model else "With no embedding model, only words are searched for."
