"""Text as helpdesks send it, made plain. Markup goes; words, lists and the addresses of links stay."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from ticketplan.text.jira_markup import from_jira_markup
from ticketplan.text.layout import Layout
from ticketplan.text.quotes import without_quotes

__all__ = ["from_adf", "from_html", "from_jira_markup", "without_quotes"]

MAX_HTML_DEPTH = 200

_PIECE = re.compile(r".{1,2000}[^<]*", re.DOTALL)
_DOCUMENT_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_ADF_TAGS = {
    "paragraph": "p",
    "heading": "p",
    "blockquote": "blockquote",
    "codeBlock": "pre",
    "hardBreak": "br",
    "rule": "hr",
    "bulletList": "ul",
    "taskList": "ul",
    "decisionList": "ul",
    "orderedList": "ol",
    "listItem": "li",
    "taskItem": "li",
    "decisionItem": "li",
    "table": "table",
    "tableRow": "tr",
    "tableHeader": "td",
    "tableCell": "td",
} | dict.fromkeys(("blockCard", "embedCard", "expand", "nestedExpand", "media", "caption", "panel"), "div")


def from_html(html: str) -> str:
    """A blockquote's lines start with `>`, which is what `without_quotes` looks for."""
    from lxml.etree import HTMLParser

    layout = Layout()
    parser = HTMLParser(target=layout, encoding="utf-8", huge_tree=True)
    # Mail gateways add text after the end of the document, where the parser would drop it.
    for piece in _PIECE.finditer(_DOCUMENT_END.sub("", html.replace("\0", "")) + " "):
        if layout.depth > MAX_HTML_DEPTH:
            # The parser searches all open elements for each end tag. Starting afresh keeps that linear.
            parser.close()
        parser.feed(piece[0].encode(errors="replace"))
    parser.close()
    return layout.close()


def from_adf(document: Mapping[str, Any]) -> str:
    """Reads the Atlassian Document Format. A node of an unknown type still gives its text and its children."""
    layout = Layout()
    open_nodes: list[tuple[str, Iterator[Any]]] = [("span", iter([document]))]
    while open_nodes:
        parent, children = open_nodes[-1]
        for node in children:
            if isinstance(node, Mapping):
                tag = _start_adf(layout, node, in_cell=parent == "td")
                open_nodes.append((tag, iter(_listed(node.get("content")))))
                break
        else:
            layout.end(open_nodes.pop()[0])
    return layout.close()


def _start_adf(layout: Layout, node: Mapping[str, Any], in_cell: bool) -> str:
    kind, attributes = str(node.get("type")), _attributes(node)
    tag = _ADF_TAGS.get(kind, "span")
    if in_cell and tag == "p":
        tag = "span"
        layout.data(" ")
    links = [href for mark in _listed(node.get("marks")) if (href := _attributes(mark).get("href"))]
    tag = "a" if links else tag
    layout.start(tag, {"href": links[0] if links else "", "start": attributes.get("order", "")})
    text = node.get("text")
    first, *others = (text if isinstance(text, str) else _adf_label(kind, attributes)).split("\n")
    layout.data(first)
    for line in others:
        layout.start("br", {})
        layout.data(line)
    return tag


def _adf_label(kind: str, attributes: Mapping[str, str]) -> str:
    if kind == "date" and re.fullmatch(r"\d{1,14}", attributes.get("timestamp", "")):
        return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=int(attributes['timestamp'])):%Y-%m-%d}"
    if kind in ("media", "mediaInline"):
        name = attributes.get("alt") or attributes.get("url")
        return f"[attachment: {name}]" if name else "[attachment]"
    if kind == "inlineCard":
        return f" {attributes.get('url', '')} "
    if kind == "taskItem":
        return "[x] " if attributes.get("state") == "DONE" else "[ ] "
    return next((attributes[key] for key in ("text", "shortName", "url", "title") if attributes.get(key)), "")


def _attributes(node: object) -> dict[str, str]:
    found = node.get("attrs") if isinstance(node, Mapping) else None
    pairs = found.items() if isinstance(found, Mapping) else ()
    return {key: str(value) for key, value in pairs if isinstance(value, str | int)}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
