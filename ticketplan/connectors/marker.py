"""Puts a post's key into its text, so that the post can be found again and its echo recognised."""

import re
from urllib.parse import quote, unquote

# Only at the very end: one further up was quoted from somebody else's text.
_MARKER = re.compile(r"(?:<!-- ticketplan:([\w.~%-]+) -->|\(ref ticketplan:([\w.~%-]+)\))\Z", re.ASCII)


def hidden(key: str) -> str:
    """The last thing in a body of HTML or Markdown, where the helpdesk keeps comments."""
    return f"<!-- ticketplan:{_safe(key)} -->"


def visible(key: str) -> str:
    """The last line of a body, where the helpdesk keeps nothing that a reader does not see."""
    return f"(ref ticketplan:{_safe(key)})"


def take(text: str) -> tuple[str, str | None]:
    """The text without its marker, and the key. Call it only on what our own account wrote."""
    found = _MARKER.search(text.rstrip())
    if found is None:
        return text, None
    return text[: found.start()].rstrip(), unquote(found[1] or found[2])


def _safe(key: str) -> str:
    # Two hyphens would end an HTML comment, and underscores are emphasis.
    return quote(key, safe="").replace("--", "-%2D").replace("_", "%5F")
