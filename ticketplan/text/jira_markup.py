"""Jira's wiki markup as plain text. No pattern reads past the next mark of its own kind, which keeps it linear."""

import re

from ticketplan.text.layout import MAX_INDENT

_FENCE = re.compile(r"\{(code|noformat)(?::[^{}\n]*)?\}")
_MACRO = re.compile(r"\{(?:color|panel|quote|anchor)(?::([^{}\n]*))?\}")
_BLOCK = re.compile(r"[ \t]*(?:h[1-6]\. +|bq\. +|(?P<bullets>[*#]+|-) +)")
_KEPT_WHOLE = re.compile(
    r"\{\{(?P<fixed>[^{}]+)\}\}"
    r"|\[(?P<link>[^\[\]]+)\]"
    r"|(?<!\w)!(?P<image>[^\s!|][^!|]{0,300}\.(?i:png|jpe?g|gif|svg|webp|bmp|heic))(?:\|[^!]*)?!"
    r"|(?P<url>https?://[^\s|]*[^\s|*_+])"
    r"|(?<![\w:\\])\\(?P<escaped>[-*_+{}\[\]|!#?^~])"
)
# Struck-out text keeps its dashes, since without them it would say the opposite.
_EMPHASIS = [
    re.compile(rf"(?<![\w{mark}]){mark}(?=\S)([^{mark}]+)(?<=\S){mark}(?![\w{mark}])") for mark in ("\\*", "_", "\\+")
]
_BRACED_MARK = re.compile(r"\{([*_+])\}")
_LINE_BREAK = re.compile(r"(?<!\S)\\\\(?!\S) ?|\\\\$")
_ADDRESS = re.compile(r"https?://|ftp://|mailto:|file:")
_HELD = "\0"


def from_jira_markup(markup: str) -> str:
    """Code and noformat blocks are kept letter for letter."""
    markup = markup.replace("\r\n", "\n").replace(_HELD, "")
    parts, position, inside = [], 0, None
    for fence in _FENCE.finditer(markup):
        if inside in (None, fence[1]):
            between = markup[position : fence.start()]
            parts.append(between if inside else _prose(between))
            position, inside = fence.end(), None if inside else fence[1]
    parts.append(markup[position:] if inside else _prose(markup[position:]))
    return "\n".join(part.strip("\n") for part in parts if part.strip()).strip()


def _prose(markup: str) -> str:
    return "\n".join(_line(line) for line in _MACRO.sub(_macro, markup).split("\n"))


def _macro(found: re.Match[str]) -> str:
    titles = [option[6:] for option in (found[1] or "").split("|") if option.startswith("title=")]
    return f"{titles[0]}\n" if titles else " " * found[0].startswith(("{quote", "{panel"))


def _line(line: str) -> str:
    lead = ""
    if block := _BLOCK.match(line):
        line = line[block.end() :]
        if block["bullets"]:
            lead = "  " * min(len(block["bullets"]) - 1, MAX_INDENT) + "- "
    held: list[str] = []

    def hold(found: re.Match[str]) -> str:
        held.append(_whole(found))
        return _HELD

    line = _KEPT_WHOLE.sub(hold, _BRACED_MARK.sub("", line)).strip()
    if line.startswith("|"):
        line = " | ".join(cell.strip() for cell in re.split(r"\|\|?", line.strip("|")))
    for emphasis in _EMPHASIS:
        line = emphasis.sub(r"\1", line)
    pieces = _LINE_BREAK.sub("\n", line).split(_HELD)
    return lead + "".join(piece + kept for piece, kept in zip(pieces, [*held, ""], strict=True))


def _whole(found: re.Match[str]) -> str:
    if found["image"]:
        return f"[image: {found['image']}]"
    if (link := found["link"]) is None:
        return found["fixed"] or found["url"] or found["escaped"]
    if link.startswith("~"):
        return "@" + link[1:].removeprefix("accountid:")
    if link.startswith("^"):
        return f"[attachment: {link[1:]}]"
    label, _, rest = str(link).partition("|")
    if not _ADDRESS.match(address := (rest.partition("|")[0] or label).strip()):
        return found[0]
    shown = address.removeprefix("mailto:")
    return shown if label.strip() in (address, shown, "") else f"{label.strip()} ({shown})"
