"""Lays out HTML elements as plain text: paragraphs, lists, tables, quotes and links."""

import re
from collections.abc import Mapping

MAX_INDENT = 8
"""Deeper quotes and lists are not indented further, so that the text cannot outgrow its source."""

_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "blockquote", "table", "dl", "figure"})
_LINES = frozenset(
    {"div", "li", "ul", "ol", "tr", "dt", "dd", "hr", "address", "article", "aside", "caption", "center", "details"}
    | {"fieldset", "figcaption", "footer", "form", "header", "legend", "main", "nav", "option", "section", "summary"}
)
_UNSEEN = frozenset({"script", "style", "title", "xml"})
_SPACE = re.compile(r"[ \t\r\n\f]+")
_SCHEME = re.compile(r"^(?:https?://|ftp://|mailto:|tel:)", re.IGNORECASE)


class Layout:
    """A parser target in lxml's sense. It keeps no tree, so depth costs it nothing."""

    def __init__(self) -> None:
        self.depth = 0
        self._lines: list[str] = []
        self._words: list[str] = []
        self._gap = False
        self._bullet = self._between = ""
        self._quotes = self._verbatim = self._unseen = 0
        self._numbers: list[int | None] = []
        self._href = ""
        self._label: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        self._break_at(tag)
        self._count(tag, 1)
        if tag == "br":
            self._gap |= not self._words
            self._end_line()
        elif tag in ("ul", "ol"):
            first = attributes.get("start", "")[:9]
            self._numbers.append(None if tag == "ul" else int(first) if first.isdecimal() else 1)
        elif tag == "li":
            number = self._numbers[-1] if self._numbers else None
            self._bullet = "- " if number is None else f"{number}. "
            if number is not None:
                self._numbers[-1] = number + 1
        elif tag in ("td", "th"):
            self._between = " | "
        elif tag == "a":
            self._end_link()
            self._href = attributes.get("href", "").strip()
        elif tag == "img" and (described := attributes.get("alt", "").strip()):
            self.data(f"[image: {described}]")
        elif "@" in tag:
            # An address in angle brackets that its sender did not escape.
            self.data(f"<{tag}>")

    def end(self, tag: str) -> None:
        self.depth -= 1
        if tag == "a":
            self._end_link()
        self._break_at(tag)
        self._count(tag, -1)
        if tag in ("ul", "ol") and self._numbers:
            self._numbers.pop()
        elif tag == "li":
            self._bullet = ""

    def data(self, text: str) -> None:
        if self._unseen:
            return
        if self._href:
            self._label.append(text)
        if self._verbatim:
            *whole, rest = text.replace("\r\n", "\n").split("\n")
            for line in whole:
                self._words.append(line)
                self._end_line()
            self._words += [rest] if rest else []
            return
        text = _SPACE.sub(" ", text)
        if not self._words or self._between or self._words[-1].endswith(" "):
            text = text.lstrip(" ")
        if text:
            if self._words and self._between:
                text = self._between[self._words[-1].endswith(" ") :] + text
            self._between = ""
            self._words.append(text)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _count(self, tag: str, step: int) -> None:
        self._quotes += step * (tag == "blockquote")
        self._verbatim += step * (tag in ("pre", "textarea"))
        self._unseen += step * (tag in _UNSEEN)

    def _break_at(self, tag: str) -> None:
        if tag in _PARAGRAPHS or tag in _LINES:
            self._end_line()
            self._gap |= tag in _PARAGRAPHS and not self._numbers

    def _end_link(self) -> None:
        href, label = self._href, "".join(self._label).strip()
        self._href, self._label = "", []
        if _SCHEME.match(href) and _SCHEME.sub("", href).rstrip("/") not in label:
            self.data(f" ({href})" if label else href)

    def _end_line(self) -> None:
        line = "".join(self._words).replace("\xa0", " ").rstrip()
        self._gap |= bool(self._words) and not line
        self._words = []
        if not line:
            return
        if self._gap and self._lines:
            self._lines.append("")
        indent = "  " * min(len(self._numbers) - bool(self._bullet), MAX_INDENT)
        self._lines.append("> " * min(self._quotes, MAX_INDENT) + indent + self._bullet + line)
        self._gap, self._bullet = False, ""
