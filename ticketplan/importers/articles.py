"""Reads knowledge-base articles from Markdown, HTML and tables, in one file or in a folder."""

import html
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ticketplan.domain.errors import UsageError
from ticketplan.domain.knowledge import Article
from ticketplan.domain.sanitiser import clean_text
from ticketplan.importers.article_text import ArticlePage, markdown_as_html, read_page
from ticketplan.importers.audiences import why_withheld
from ticketplan.importers.file_formats import open_file
from ticketplan.importers.input_files import ReadOptions, Rejected, TextFile, is_decoded
from ticketplan.importers.tables import find_table, require_chosen
from ticketplan.importers.vocabulary import ARTICLE_COLUMNS

MAX_PAGE_BYTES = 5 * 1024 * 1024

_MARKDOWN, _HTML, _PLAIN = (".md", ".markdown", ".mdx"), (".html", ".htm", ".xhtml"), (".txt",)
_TABLES = (".csv", ".tsv", ".xlsx")
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(.{0,20000}?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)


class Broken(NamedTuple):
    """Something that could not be read. What was imported from its file before must stay."""

    file: str
    problem: str


def read_articles(path: Path, options: ReadOptions) -> Iterator[Article | Broken]:
    """Raises UsageError if there is nothing of the kind at `path`."""
    if not path.is_dir():
        if path.exists() and not _is_known(path):
            raise UsageError(f"{path} is not Markdown, HTML, text, CSV or xlsx; the ending of its name must say which")
        yield from _read_file(
            path, clean_text(path.name.partition("#")[0] if not path.exists() else path.name), options
        )
        return
    for file in sorted(path.rglob("*")):
        within = file.relative_to(path)
        # Hidden files, and the locks that Excel keeps beside an open workbook.
        if any(part.startswith((".", "~$")) for part in within.parts):
            continue
        if file.is_dir():
            if file.is_symlink():
                options.remark(f"{file}: left out, as it is a link to a folder; import that by itself")
            continue
        if not _is_known(file):
            if file.suffix.lower() in (".pdf", ".doc", ".docx", ".odt", ".rst", ".xls"):
                options.remark(f"{file}: left out; save it as Markdown, HTML or CSV")
            continue
        try:
            yield from _read_file(file, name := clean_text(within.as_posix()), options)
        except UsageError as error:
            yield Broken(name, str(error))


def _is_known(path: Path) -> bool:
    return path.suffix.lower() in (*_MARKDOWN, *_HTML, *_PLAIN, *_TABLES)


def _read_file(path: Path, name: str, options: ReadOptions) -> Iterator[Article | Broken]:
    suffix = path.suffix.lower()
    is_page = suffix in (*_MARKDOWN, *_HTML, *_PLAIN)
    if is_page and path.is_file() and (size := path.stat().st_size) > MAX_PAGE_BYTES:
        raise UsageError(f"{path} has {size:,} bytes, and the limit for one article is {MAX_PAGE_BYTES:,}; split it")
    if is_page and path.is_file() and not path.stat().st_size:
        options.remark(f"{path}: left out, as it has no text")
        return
    with open_file(path) as opened, opened.text(options.encoding, ARTICLE_COLUMNS, options.columns) as file:
        if not is_page:
            yield from _rows(file, name, options)
            return
        text = _whole(file)
    about, text = _front_matter(path, text)
    page = read_page(text if suffix in _HTML else markdown_as_html(text) if suffix in _MARKDOWN else _as_html(text))
    if not page.passages:
        options.remark(f"{path}: left out, as it has no text")
    elif why := why_withheld([*about.items(), *page.meta]):
        options.remark(f"{path}: left out, as it is not published ({why})")
    else:
        title = about.get("title") or page.title or re.sub(r"[-_]+", " ", path.stem).capitalize()
        yield _article(name, title, about.get("url") or page.url, page)


def _whole(file: TextFile) -> str:
    lines = list(file.lines())
    for line in lines:
        if line.cut or not is_decoded(line.text):
            raise UsageError(f"{file.where(line.number)}: {'too long a line' if line.cut else file.undecodable}")
    return "\n".join(line.text.rstrip("\r\n") for line in lines).replace("\xa0", " ")


def _front_matter(path: Path, text: str) -> tuple[dict[str, str], str]:
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        about = YAML(typ="base", pure=True).load(found[2]) if found[1] == "---" else tomllib.loads(found[2])
    except (YAMLError, tomllib.TOMLDecodeError, RecursionError):
        if path.suffix.lower() not in _MARKDOWN:
            return {}, text
        raise UsageError(f"{path}:1: the front matter is not valid YAML or TOML; put the title in quotes") from None
    if not isinstance(about, dict):
        return {}, text  # Two rules, with text between them.
    return dict(_flat(about)), text[found.end() :]


def _flat(about: dict[Any, Any], within: str = "") -> Iterator[tuple[str, str]]:
    """Site generators keep a page's own keys under `params`, `extra` or the like."""
    for key, value in about.items():
        if not isinstance(value, dict):
            items = value if isinstance(value, list) else [value]
            yield f"{within}{key}".lower(), ", ".join(str(one) for one in items if isinstance(one, str | int))
        elif within.count(".") < 2:
            yield from _flat(value, f"{within}{key}.")


def _rows(file: TextFile, name: str, options: ReadOptions) -> Iterator[Article | Broken]:
    table = find_table(file, ARTICLE_COLUMNS, options.columns)
    require_chosen(table, options.columns)
    if not {"title", "body"} <= table.columns.keys():
        raise table.unusable(
            "a title and a body are needed", "name them with --column title=HEADER --column body=HEADER"
        )
    seen: Counter[str] = Counter()
    for row in table.rows():
        if isinstance(row, Rejected):
            yield Broken(name, f"{row.where}: {row.reason}")
            continue
        cells = {field: row.cells[at] for field, at in table.columns.items()}
        page = read_page(cells["body"] if re.search(r"</\w+>|<br", cells["body"]) else _as_html(cells["body"]))
        if why := why_withheld([*zip(table.headers, row.cells, strict=True), *cells.items(), *page.meta]):
            options.remark(f"{file.where(row.line)}: left out, as it is not published ({why})")
            continue
        if not (cells["title"] and page.passages):
            missing = "body" if cells["title"] else "title"
            yield Broken(name, f"{file.where(row.line)}: the article has no {missing}; add it, or remove the row")
            continue
        seen[key := cells.get("id") or cells["title"]] += 1
        yield _article(f"{name}#{key}{f' ({seen[key]})' * (seen[key] > 1)}", cells["title"], cells.get("url"), page)


def _as_html(plain: str) -> str:
    return "<br>".join(html.escape(plain).splitlines())


def _article(name: str, title: str, url: str | None, page: ArticlePage) -> Article:
    # Only an address that a customer can open is worth naming as a source.
    address = (
        clean_text(url).strip() if url and re.fullmatch(r"\s*https?://\S{1,2000}\s*", url, re.IGNORECASE) else None
    )
    return Article(clean_text(name), " ".join(clean_text(title).split())[:300], address, page.text, page.passages)
