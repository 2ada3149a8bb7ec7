"""Splits JSON Lines, a JSON list or indented JSON objects into records, without loading the file."""

import re
from collections.abc import Iterator

from ticketplan.importers.input_files import MAX_RECORD_CHARS, TOO_LONG, Record, Rejected, TextFile, is_decoded

_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_REMARKS = ("#", "//", "```")
_OBJECT = re.compile(r"""\{\s*(["'}]|$)""")
_LIST = re.compile(r"\[\s*(\{|\]|$)")
_TOKEN = re.compile(r'\\[\\"]?|["{}\[\],]|[^\\"{}\[\],]+')


def starts_as_json(file: TextFile) -> bool:
    [first] = file.first_lines(1)
    return bool(_OBJECT.match(first) or _LIST.match(first))


def may_be_json(file: TextFile) -> bool:
    """True also where the first line is a broken one."""
    return file.path.suffix.lower() in _SUFFIXES or any(map(_OBJECT.match, file.first_lines(20)))


def read_records(file: TextFile, list_under: str | None = None) -> Iterator[Record | Rejected]:
    """In pages of an API, which are objects that start with the key `list_under`, the records are that list's."""
    first, second, *_ = [*file.first_lines(2), ""]
    goes_on = second.startswith('"') or (first.endswith((":", "[")) and not second.endswith("}"))
    indented = first.startswith("{") and not first.endswith("}") and goes_on
    if list_under and re.match(rf'\{{\s*"{list_under}"\s*:\s*\[', first + second):
        records = _by_brackets(file, _first_lists(_tokens(file)))
    else:
        records = _by_brackets(file, _tokens(file)) if indented or _LIST.match(first) else _by_lines(file)
    for record in records:
        if isinstance(record, Record) and record.text.startswith(_REMARKS) and "{" not in record.text:
            continue
        if isinstance(record, Record) and not is_decoded(record.text):
            yield file.rejected(record.line, file.undecodable, record.text)
        else:
            yield record


def _by_lines(file: TextFile) -> Iterator[Record | Rejected]:
    for line in file.lines():
        if line.cut:
            yield file.rejected(line.number, f"the line is {TOO_LONG}", line.text)
        elif (text := line.text.strip("\x1a").strip()) and not text.startswith(_REMARKS):
            yield Record(line.number, text[:-1] if text.endswith("},") else text)


def _by_brackets(file: TextFile, tokens: Iterator[tuple[int, str]]) -> Iterator[Record | Rejected]:
    """Only finds where each value ends. Parsing comes later, so a mistake inside one value spoils no other."""
    parts: list[str] = []
    size = depth = start = line = 0
    in_list = in_string = False

    def finished() -> Record | Rejected:
        nonlocal size
        text, too_long = "".join(parts).strip(), size > MAX_RECORD_CHARS
        parts.clear()
        size = 0
        return file.rejected(start, f"the value is {TOO_LONG}", text) if too_long else Record(start, text)

    for line, token in tokens:
        if not depth and not in_string:
            if token in (",", "]") or (token == "[" and not in_list):
                in_list = in_list if token == "," else token == "["
                if parts:
                    yield finished()
                continue
            if not parts and not token.strip("\x1a").strip():
                continue
            if parts and token == "{":
                yield finished()
        if not parts:
            start = line
        if size <= MAX_RECORD_CHARS:
            parts.append(token)
        size += len(token)
        if token == '"':
            in_string = not in_string
        elif in_string:
            # A string cannot span lines, so a lost quote does no harm beyond its own.
            in_string = not token.endswith(("\n", "\r"))
        elif token in ("{", "["):
            depth += 1
        elif token in ("}", "]") and depth:
            depth -= 1
            if not depth:
                yield finished()
    if parts:
        yield finished()
    elif in_list:
        yield file.rejected(line, "the list is not closed, so the file may have been cut short", "")


def _first_lists(tokens: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Of each object, only the tokens of its first list."""
    depth = values = 0
    in_string = False
    for line, token in tokens:
        if not in_string and token in ("{", "["):
            depth += 1
            values = 0 if depth == 1 else values + (depth == 2)
        if depth > 1 and values == 1:
            yield line, token
        if token == '"':
            in_string = not in_string
        elif not in_string and token in ("}", "]"):
            depth -= 1


def _tokens(file: TextFile) -> Iterator[tuple[int, str]]:
    line, held = 1, ""
    for piece in file.pieces():
        text, held = held + piece, ""
        for match in _TOKEN.finditer(text):
            if match[0] == "\\" and match.end() == len(text):
                held = "\\"  # what it escapes is in the next piece
            else:
                yield line, match[0]
        line += piece.endswith(("\n", "\r"))
