"""Turns an article's Markdown or HTML into plain text, cut into passages that a model can take in whole."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree
from markdown_it import MarkdownIt

from helpdesks.text import from_html
from tickets.cleaning import clean_text
from tickets.knowledge import Passage

# In UTF-8 bytes, which is about 100 tokens in any script.
PASSAGE_BYTES = 480

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MARK = "\ue000"
_UNFIT = re.compile(f"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff{_MARK}]")
_AROUND = (
    "//nav | //footer | //aside | //button | //template | //noscript | //head | //*[@hidden or @role='navigation'] "
    "| //header[not(.//h1)] | //comment()"
)
_CUTS = (re.compile(r"(?<=\n)"), re.compile(r"(?<=[.!?] )|(?<=[。！？])"), re.compile(r"(?<= )"))


class Page(NamedTuple):
    title: str
    url: str | None
    text: str
    passages: tuple[Passage, ...]


def markdown_as_html(markdown: str) -> str:
    return str(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def read_page(html: str) -> Page:
    """Without a site's menus and footer. A heading begins a new passage."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(f"{_UNFIT.sub('', clean_text(html))}<p></p>".encode(), parser)
    url = next(iter(root.xpath("//link[@rel='canonical']/@href")), None)
    title = _words(root.find(".//title"))
    for element in root.xpath(_AROUND):
        element.clear(keep_tail=True)
    alone = (found[0] for path in ("//main | //*[@role='main']", "//article") if len(found := root.xpath(path)) == 1)
    content = next(alone, root)
    if len(firsts := content.findall(".//h1") or root.findall(".//h1")) == 1 and _words(firsts[0]):
        title = _words(firsts[0])
        firsts[0].clear(keep_tail=True)
    for heading in list(content.iter(*_HEADINGS)):
        words = _words(heading)
        heading.clear(keep_tail=True)
        heading.text = f"{_MARK}{words}{_MARK}"
    parts = ["", *from_html(etree.tostring(content, method="html", encoding="unicode", with_tail=False)).split(_MARK)]
    sections = [(heading.strip(), text.strip()) for heading, text in zip(parts[::2], parts[1::2], strict=False)]
    passages = tuple(passage for section in sections for passage in _passages(*section))
    return Page(title, url and str(url), "\n\n".join(filter(None, (part.strip() for part in parts))), passages)


def _words(element: Any) -> str:
    return "" if element is None else " ".join(_UNFIT.sub("", "".join(element.itertext())).split()).rstrip(" ¶#")


def _passages(heading: str, text: str) -> Iterator[Passage]:
    packed, first = "", True
    for piece in (*_pieces(text + "\n", 0), None):
        if packed.strip() and (piece is None or len((packed + piece).encode()) > PASSAGE_BYTES):
            yield Passage(heading, f"{heading}\n\n{packed.strip()}".strip() if first else packed.strip())
            packed, first = "", False
        packed += piece or ""


def _pieces(text: str, level: int) -> Iterator[str]:
    """Lines, or of a long one its sentences, or of a long one its words."""
    if level == len(_CUTS):
        yield from (text[at : at + PASSAGE_BYTES // 3] for at in range(0, len(text), PASSAGE_BYTES // 3))
        return
    for piece in _CUTS[level].split(text):
        yield from [piece] if len(piece.encode()) <= PASSAGE_BYTES else _pieces(piece, level + 1)
