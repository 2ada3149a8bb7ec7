"""Markdown made plain, and plain text kept from being read as Markdown or as a helpdesk's template."""

import re
from functools import cache
from typing import TYPE_CHECKING

from ticketplan.connectors.event_builders import MAX_BODY_CHARACTERS
from ticketplan.text.markup import from_html

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Only what would change the look, since some channels pass the source on as it is.
_SPECIAL = re.compile(r"[\\`*\[<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^ *(?=[#>]|[-=]+ *$)", re.MULTILINE)
_INSIDE_A_WORD = re.compile(r"(?<=\w)\*(?=\w)")
_PLACEHOLDER = re.compile(r"\{(?=[{%])")


def from_markdown(text: str) -> str:
    """Lists and quotes keep their marks, and 2*3*4 stays a product."""
    return from_html(_parser().render(_INSIDE_A_WORD.sub(r"\\*", text[: MAX_BODY_CHARACTERS + 1])))


def as_markdown(text: str) -> str:
    return _SPECIAL.sub(lambda found: f"\\{found[0]}" if found[0].strip() else f"{found[0]}\\", text)


def without_placeholders(text: str) -> str:
    """Helpdesks fill in {{ticket.comments}} and the like even in what the API sends. An unseen joiner stops that."""
    return _PLACEHOLDER.sub("{\u2060", text)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = ["backticks", "emphasis", "entity", "escape", "fence", "heading", "image", "link", "newline"]
    return MarkdownIt("zero", {"breaks": True}).enable(rules)
