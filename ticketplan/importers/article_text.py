"""Turns an article's Markdown or HTML into plain text, cut into passages that a model can take in whole."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree
from markdown_it import MarkdownIt

from ticketplan.domain.knowledge import Passage
from ticketplan.domain.sanitiser import clean_text
from ticketplan.text.markup import from_html

# In UTF-8 bytes, which is about 100 tokens in any script.
PASSAGE_BYTES = 480

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MARK = "\ue000"
_UNFIT = re.compile(f"[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff{_MARK}]")
_OUTSIDE = "not(ancestor::main or ancestor::article)"
# What a reader does not see, or sees struck out. A folded answer is seen with a click on its question.
_NOT_SAID = " | ".join(
    (
        "//head | //comment() | //template | //noscript | //del | //s | //strike | //nav | //*[@role='navigation']",
        f"//footer[{_OUTSIDE}] | //header[{_OUTSIDE} and not(.//h1)]",
        "//button[not(@aria-controls or @aria-expanded or ancestor::h2 or ancestor::h3 or ancestor::h4)]",
    )
)
_HIDDEN = "//*[@hidden or contains(translate(@style, ' ', ''), 'display:none')]"
# In Markdown, any other tag is a placeholder, as in "type <your name>".
_NO_TAG = re.compile(
    r"<(?!!--|/?(?:a|aside|b|blockquote|br|center|code|dd|del|details|div|dl|dt|em|figcaption|figure|h[1-6]|hr|i|iframe|img|kbd"
    r"|li|mark|ol|p|pre|s|script|section|small|span|strong|style|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul|video)[\s/>])",
    re.IGNORECASE,
)
_CUTS = (re.compile(r"(?<=\n)"), re.compile(r"(?<=[.!?] )|(?<=[。！？])"), re.compile(r"(?<= )"))


class ArticlePage(NamedTuple):
    title: str
    url: str | None
    text: str
    passages: tuple[Passage, ...]
    meta: list[tuple[str, str]]
    """The name and content of each meta tag."""


def markdown_as_html(markdown: str) -> str:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for rule in ("html_inline", "html_block"):
        parser.add_render_rule(rule, lambda _, tokens, at, *__: _NO_TAG.sub("&lt;", tokens[at].content))
    return str(parser.render(markdown))


def read_page(html: str) -> ArticlePage:
    """Without a site's menus and footer. A heading begins a new passage."""
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(f"{_UNFIT.sub('', clean_text(html))}<p></p>".encode(), parser)
    url = next(iter(root.xpath("//link[@rel='canonical']/@href")), None)
    title = _words(root.find(".//title"))
    meta = [(tag.get("name") or tag.get("property") or "", tag.get("content", "")) for tag in root.iter("meta")]
    folded = set(root.xpath("//@aria-controls"))
    hidden = [one for one in root.xpath(_HIDDEN) if one.get("id") not in folded and not _follows_a_question(one)]
    for element in (*root.xpath(_NOT_SAID), *hidden):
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
    return ArticlePage(
        title, url and str(url), "\n\n".join(filter(None, (part.strip() for part in parts))), passages, meta
    )


def _follows_a_question(element: Any) -> bool:
    before = element.getprevious()
    return before is not None and (before.tag == "button" or before.find("button") is not None)


def _words(element: Any) -> str:
    return "" if element is None else " ".join(_UNFIT.sub("", "".join(element.itertext())).split()).rstrip(" ¶#")


def _passages(heading: str, text: str) -> Iterator[Passage]:
    packed, first = "", True
    for piece in (*_pieces(text + "\n", 0), None):
        if packed.strip() and (piece is None or len((packed + piece).encode()) > PASSAGE_BYTES):
            yield Passage(heading, f"{heading}\n\n{packed.strip()}".strip() if first else packed.strip())
            packed, first = "", False
        packed = packed + (piece or "") if packed.strip() else piece or ""


def _pieces(text: str, level: int) -> Iterator[str]:
    """Lines, or of a long one its sentences, or of a long one its words."""
    if level == len(_CUTS):
        yield from (text[at : at + PASSAGE_BYTES // 3] for at in range(0, len(text), PASSAGE_BYTES // 3))
        return
    for piece in _CUTS[level].split(text):
        yield from [piece] if len(piece.encode()) <= PASSAGE_BYTES else _pieces(piece, level + 1)
